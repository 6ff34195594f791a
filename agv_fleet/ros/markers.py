"""The site, and the fleet as one peer knows it, for RViz."""

from collections.abc import Iterable
from typing import Any

from geometry_msgs import msg as geometry
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from agv_core.geometry import Pose
from agv_core.site import Site
from agv_fleet.ros import messages
from agv_fleet.ros.runtime import LATCHED, STATE, Timebase
from agv_swarm.fleet import Activity
from agv_swarm.robot import RobotPeer

PERIOD = 0.5  # s
FORGET_AFTER = 10.0  # s of silence
GREY, AMBER, BLUE, RED = (0.5, 0.5, 0.5), (0.9, 0.6, 0.1), (0.15, 0.45, 0.85), (0.85, 0.15, 0.15)


class Markers:
    def __init__(self, node: Node, time: Timebase, peer: RobotPeer) -> None:
        self._time, self._peer, self._vehicle = time, peer, peer.roadmap.vehicle
        self._fleet = node.create_publisher(MarkerArray, "markers/fleet", STATE)
        self._site = node.create_publisher(MarkerArray, "markers/site", LATCHED)
        self._shown: Site | None = None
        self._publish()
        time.every(PERIOD, self._publish)

    def _publish(self) -> None:
        if (site := self._peer.roadmap.site) is not self._shown:
            self._shown = site
            self._site.publish(_numbered([Marker(action=Marker.DELETEALL), *_site_markers(site)]))
        if self._fleet.get_subscription_count():
            self._fleet.publish(_numbered(self._fleet_markers()))

    def _fleet_markers(self) -> Iterable[Marker]:
        size, lifetime = (self._vehicle.length, self._vehicle.width, 0.3), Duration(seconds=2 * PERIOD).to_msg()
        for status, heard_at in self._peer.fleet.values():
            if self._time.now() - heard_at < FORGET_AFTER:
                colour = RED if status.activity is Activity.STUCK else BLUE
                label = f"{status.name}\n{status.activity.name.lower()}"
                yield _marker("robots", Marker.CUBE, status.pose, size, colour, lifetime=lifetime)
                yield _label("names", label, status.pose, colour, lifetime=lifetime)


def _site_markers(site: Site) -> Iterable[Marker]:
    ends = [site.nodes[end] for lane in site.lanes for end in (lane.start, lane.end)]
    points = [geometry.Point(x=float(x), y=float(y)) for x, y in ends]
    yield _marker("lanes", Marker.LINE_LIST, Pose(), (0.04, 0.0, 0.0), GREY, points=points)
    for name, station in site.stations.items():
        yield _label("stations", name, Pose(*site.nodes[station.node]), AMBER)


def _label(group: str, text: str, pose: Pose, colour: tuple[float, ...], **fields: Any) -> Marker:
    marker = _marker(group, Marker.TEXT_VIEW_FACING, pose, (0.0, 0.0, 0.35), colour, text=text, **fields)
    marker.pose.position.z = 0.8
    return marker


def _marker(
    group: str, kind: int, pose: Pose, size: tuple[float, ...], colour: tuple[float, ...], **fields: Any
) -> Marker:
    return Marker(
        header=messages.header(0.0, messages.MAP),
        ns=group,
        type=kind,
        pose=messages.pose_message(pose),
        scale=geometry.Vector3(**dict(zip("xyz", map(float, size), strict=True))),
        color=ColorRGBA(**dict(zip("rgb", colour, strict=True)), a=1.0),
        **fields,
    )


def _numbered(markers: Iterable[Marker]) -> MarkerArray:
    array = MarkerArray(markers=list(markers))
    for number, marker in enumerate(array.markers):
        marker.id = number
    return array
