"""The ports between swarm, drive and load handler, as topics of JSON in std_msgs/String.

No standard message holds a course or a transfer, and one of our own would need ament_cmake and a build.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.ports import Course, DriveStatus, HandlerStatus, Placement, Transfer
from agv_fleet.plain import from_json, to_json
from agv_fleet.ros.runtime import EVENTS, STATE

T = TypeVar("T")


@dataclass(frozen=True)
class Port(Generic[T]):
    topic: str
    kind: type[T]
    qos: QoSProfile

    def of(self, robot: str) -> "Port[T]":
        """As seen from outside the robot's namespace."""
        return Port(f"/{robot}/{self.topic}", self.kind, self.qos)

    def sender(self, node: Node) -> Callable[[T], None]:
        publisher = node.create_publisher(String, self.topic, self.qos)
        return lambda value: publisher.publish(String(data=to_json(value)))

    def listen(self, node: Node, callback: Callable[[T], object]) -> None:
        """A message that is malformed, or that the callback refuses with `InputError`, is logged and dropped."""

        def receive(message: String) -> None:
            try:
                callback(from_json(self.kind, message.data))
            except InputError as error:
                node.get_logger().error(f"ignored a message on {self.topic}: {error}", throttle_duration_sec=1)

        node.create_subscription(String, self.topic, receive, self.qos)


class OrderNews(NamedTuple):
    id: str
    state: str
    note: str = ""
    robot: str = ""


class OtherRobot(NamedTuple):
    name: str
    x: float
    y: float


COURSE = Port("drive/course", Course, STATE)
DRIVE_STATUS = Port("drive/status", DriveStatus, STATE)
PLACEMENT = Port("drive/placement", Placement, STATE)
TRANSFER: Port[Transfer | None] = Port("handler/transfer", Transfer | None, STATE)  # type: ignore[arg-type]
HANDLER_STATUS = Port("handler/status", HandlerStatus, STATE)
OTHER_ROBOTS = Port("maps/other_robots", tuple[OtherRobot, ...], STATE)
NEW_ORDER = Port("orders/new", Order, EVENTS)
ORDER_NEWS = Port("orders/news", OrderNews, EVENTS)
