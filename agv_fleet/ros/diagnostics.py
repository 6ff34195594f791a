"""A node's line on /diagnostics."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from agv_comms.mesh import Mesh
from agv_fleet.ros.messages import header
from agv_fleet.ros.runtime import EVENTS, Timebase, every_real

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
PERIOD = 1.0  # s


class Health(NamedTuple):
    level: bytes
    summary: str
    values: Mapping[str, object]


def mesh_values(mesh: Mesh) -> dict[str, object]:
    table = mesh.neighbours.table
    live = sorted((one.name, one.quality) for peer, one in table.items() if mesh.neighbours.is_live(peer))
    return {
        "neighbours": " ".join(name for name, _ in live),
        "link quality": " ".join(f"{quality:.0%}" for _, quality in live),
        **{f"frames dropped as {reason}": count for reason, count in mesh.dropped.items()},
    }


class Diagnostics:
    """Publishes the node's health, and logs each change of it."""

    def __init__(self, node: Node, time: Timebase, health: Callable[[], Health]) -> None:
        self._node, self._time, self._health = node, time, health
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", EVENTS)
        self._logged = ""
        every_real(node, PERIOD, self._publish)

    def _publish(self) -> None:
        level, summary, values = self._health()
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=summary,
            hardware_id=self._node.get_namespace().strip("/"),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._publisher.publish(DiagnosticArray(header=header(self._time.stamp()), status=[status]))
        if summary != self._logged:
            self._node.get_logger().info(summary)
            self._logged = summary
