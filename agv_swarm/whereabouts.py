"""What a robot's map needs to know of the fleet."""

from agv_core.geometry import Point
from agv_swarm.peer import BasePeer

REPORT_PERIOD = 0.5  # s


def whereabouts(peer: BasePeer) -> dict[str, Point]:
    """Where each other robot last said that it was. One that has fallen silent most likely stands there still."""
    return {it.status.name: it.status.pose.point for robot, it in peer.fleet.items() if robot != peer.identity.id}
