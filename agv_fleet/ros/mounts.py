"""Where the sensors sit on the vehicle, from static TF."""

from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from agv_core.errors import InputError
from agv_core.geometry import Floats
from agv_fleet.logs.frames import Frames, frame_name, is_level
from agv_fleet.ros.runtime import STATIC_TF


class Mounts:
    """tf2_ros's listener would also parse all of /tf, in Python, for transforms that never change."""

    def __init__(self, node: Node, base: str) -> None:
        self._base = base
        self._frames = Frames()
        self._found: dict[str, Floats] = {}
        node.create_subscription(TFMessage, "/tf_static", self._learn, STATIC_TF)

    def of(self, frame: str) -> Floats:
        """The frame as seen from the base, as a 4 x 4 matrix."""
        if frame not in self._found:
            if (mount := self._frames.between(self._base, frame_name(frame))) is None:
                raise InputError(f"no static transform from {self._base} to {frame!r}")
            self._found[frame] = mount
        return self._found[frame]

    def of_scanner(self, frame: str) -> Floats:
        if not is_level(mount := self.of(frame)):
            raise InputError(f"the scanner at {frame!r} is not level")
        return mount

    def _learn(self, message: TFMessage) -> None:
        for link in message.transforms:
            self._frames.add(frame_name(link.header.frame_id), frame_name(link.child_frame_id), link.transform)
