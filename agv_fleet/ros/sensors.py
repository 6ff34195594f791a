"""A vehicle's sensor topics, fed to its navigator."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import Imu, LaserScan, Range
from std_msgs.msg import Bool, Float32

from agv_core.errors import InputError
from agv_core.sensors import Scan
from agv_fleet.logs.frames import mounted
from agv_fleet.ros import messages
from agv_fleet.ros.mounts import Mounts
from agv_fleet.ros.parameters import NavigationParameters
from agv_fleet.ros.runtime import SENSOR, Timebase
from agv_nav.navigator import Navigator

NO_MESSAGES = "no messages yet"


def needed_topics(parameters: NavigationParameters) -> dict[str, type]:
    """Those without which the robot does not move, and their types."""
    scans = () if parameters.sensing == "ideal" else parameters.scans
    return {"odom": Odometry} | dict.fromkeys(scans, LaserScan) | dict.fromkeys(parameters.sonars, Range)


class Sensors:
    """`on_beat` is given the stamp of each reading of the first scanner, or of the wheels where there is none."""

    def __init__(
        self,
        node: Node,
        time: Timebase,
        parameters: NavigationParameters,
        navigator: Navigator,
        on_beat: Callable[[float], None],
    ) -> None:
        self.odometry_frame = messages.ODOM
        self._node, self._time, self._navigator, self._on_beat = node, time, navigator, on_beat
        self._mounts = Mounts(node, parameters.base_frame)
        self._standstill = parameters.standstill
        self._needed = needed_topics(parameters)
        self._to_localise: list[Scan] = []
        self._beat_topic = "odom" if parameters.sensing == "ideal" else parameters.scans[0]
        self.problems = dict.fromkeys(self._needed, NO_MESSAGES)  # by topic
        self._subscribe(Imu, "imu", self._on_imu)
        node.create_subscription(Bool, "bumper", lambda pressed: navigator.on_bumper(pressed.data), SENSOR)
        node.create_subscription(Float32, "motor_current", lambda share: navigator.on_motor_current(share.data), SENSOR)
        feeds = {Odometry: self._on_odometry, LaserScan: self._on_scan, Range: self._on_range}
        for topic, kind in self._needed.items():
            self._subscribe(kind, topic, feeds[kind])

    @property
    def complete(self) -> bool:
        """The navigator watches a sensor from its first reading on, but cannot miss one that it has never heard."""
        return self._needed.keys().isdisjoint(self.problems)

    def localise(self) -> None:
        """On the scans that have come. Call it once the command has gone out, since SLAM can take many milliseconds."""
        scans, self._to_localise = self._to_localise, []
        for scan in scans:
            self._navigator.localise(scan)

    def _subscribe(self, kind: type, topic: str, feed: Callable[[str, Any, float], None]) -> None:
        self._node.create_subscription(kind, topic, partial(self._receive, topic, feed), SENSOR)

    def _receive(self, topic: str, feed: Callable[[str, Any, float], None], message: Any) -> None:
        stamp = self._time.of_stamp(messages.seconds(message.header.stamp))
        try:
            feed(topic, message, stamp)
            self.problems.pop(topic, None)
        except InputError as error:
            self.problems[topic] = str(error)
        if topic == self._beat_topic:
            self._on_beat(stamp)

    def _on_odometry(self, _topic: str, message: Odometry, stamp: float) -> None:
        self.odometry_frame = message.header.frame_id
        self._navigator.on_odometry(messages.read_odometry(message, stamp, self._standstill))

    def _on_imu(self, _topic: str, message: Imu, stamp: float) -> None:
        self._navigator.on_imu(messages.read_imu(message, stamp, self._mounts.of(message.header.frame_id)))

    def _on_scan(self, topic: str, message: LaserScan, stamp: float) -> None:
        if not (
            message.ranges and message.angle_increment and math.isfinite(message.angle_min + message.angle_increment)
        ):
            raise InputError("the scan has no beams, or no angles for them")
        mount = self._mounts.of_scanner(message.header.frame_id)
        if self._navigator.notice(scan := mounted(messages.read_scan(message, stamp, topic), mount)):
            self._to_localise.append(scan)

    def _on_range(self, topic: str, message: Range, stamp: float) -> None:
        self._navigator.on_range(messages.read_range(message, stamp, topic, self._mounts.of(message.header.frame_id)))
