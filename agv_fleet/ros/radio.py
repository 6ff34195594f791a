"""The /mesh topic, in a ROS context and a domain of its own: the one part of a robot that the network can reach."""

import os
import time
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

from agv_core.errors import InputError

TOPIC = "/mesh"
BACKLOG = 1000  # frames
QOS = QoSProfile(depth=BACKLOG, reliability=ReliabilityPolicy.BEST_EFFORT)
ALONE_FOR = 10.0  # s with no other peer in DDS's view, after which the radio is opened afresh


class Radio:
    def __init__(self, local: Node, domain: int, on_network: bool) -> None:
        if domain == local.context.get_domain_id():
            cause = "must differ from ROS_DOMAIN_ID, or the vehicle's own topics would reach the network"
            raise InputError(cause, place="parameter 'mesh_domain'")
        self._domain, self._on_network = domain, on_network
        self._open()

    def receive(self) -> list[bytes]:
        """The frames that have come since the last call. Never waits."""
        self._reopen_if_alone()
        with (inbox := self._subscription.handle):  # as rclpy's wait_for_message does. An executor takes one at a time.
            taken = iter(lambda: inbox.take_message(UInt8MultiArray, False), None)
            return [bytes(frame.data) for frame, _info in islice(taken, BACKLOG)]

    def send(self, frames: Iterable[bytes]) -> None:
        for frame in frames:
            self._publisher.publish(UInt8MultiArray(data=array("B", frame)))

    def close(self) -> None:
        self._node.destroy_node()
        self._node.context.shutdown()
        self._node.context.destroy()

    def _open(self) -> None:
        # A context reads these when it is made, and there is no other way to set them. The local one is made by now.
        if self._on_network:
            os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
        context = Context()
        rclpy.init(args=[], context=context, domain_id=self._domain, signal_handler_options=SignalHandlerOptions.NO)
        self._node = Node(
            f"mesh_{os.urandom(4).hex()}",
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._publisher = self._node.create_publisher(UInt8MultiArray, TOPIC, QOS)
        self._subscription = self._node.create_subscription(UInt8MultiArray, TOPIC, lambda _frame: None, QOS)
        self._had_company = time.monotonic()

    def _reopen_if_alone(self) -> None:
        """DDS learns the host's addresses only as it starts, so it is deaf on a link that came up or changed since."""
        if not self._on_network or self._publisher.get_subscription_count() > 1:
            self._had_company = time.monotonic()
        elif time.monotonic() - self._had_company > ALONE_FOR:
            self.close()
            self._open()
