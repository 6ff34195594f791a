"""The /mesh topic, in a ROS context and a domain of its own."""

import os
from array import array
from collections.abc import Iterable
from itertools import islice

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import UInt8MultiArray

TOPIC = "/mesh"
BACKLOG = 1000  # frames
QOS = QoSProfile(depth=BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT)


class MeshTopic:
    """It reaches as far as the process's environment lets DDS reach."""

    def __init__(self, domain: int) -> None:
        context = Context()
        rclpy.init(args=[], context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
        self._node = Node(
            f"mesh_{os.urandom(4).hex()}",
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._publisher = self._node.create_publisher(UInt8MultiArray, TOPIC, QOS)
        self._subscription = self._node.create_subscription(UInt8MultiArray, TOPIC, lambda _frame: None, QOS)

    def receive(self) -> list[bytes]:
        """The frames that have come since the last call. Never waits."""
        with (inbox := self._subscription.handle):  # as rclpy's wait_for_message does; an executor takes one at a time
            taken = iter(lambda: inbox.take_message(UInt8MultiArray, False), None)
            return [bytes(frame.data) for frame, _info in islice(taken, BACKLOG)]

    def send(self, frames: Iterable[bytes]) -> None:
        for frame in frames:
            self._publisher.publish(UInt8MultiArray(data=array("B", frame)))

    def close(self) -> None:
        self._node.destroy_node()
        self._node.context.shutdown()
        self._node.context.destroy()
