"""Where a robot with no work waits."""

from collections.abc import Mapping

from agv_core.site import StationKind
from agv_swarm.fleet import Status
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.others import Others


class Parking:
    def __init__(self, robot: int, roadmap: Roadmap, others: Others) -> None:
        self._robot = robot
        self._roadmap = roadmap
        self._others = others
        stations = roadmap.site.stations.items()
        self._bays = sorted(
            roadmap.stations[name] for name, station in stations if station.kind is not StationKind.LOAD
        )

    def choose(self, frontier: int, present: int | None, fleet: Mapping[int, Status]) -> int | None:
        """The bay that it has already, while that stays free, or else the nearest free one."""
        wanted: dict[int, tuple[float, int]] = {}
        for robot, status in fleet.items():
            if robot != self._robot and status.parking in self._bays and robot in self._others.present:
                bid = self._bid(robot, self._others.present[robot].intent.frontier, status.parking)
                wanted[status.parking] = min(bid, wanted.get(status.parking, bid))

        def is_free(bay: int) -> bool:
            if bay in wanted and (bay != present or wanted[bay] < self._bid(self._robot, frontier, bay)):
                return False
            passing = (other for other in self._others.present.values() if other.path.end != bay or bay not in wanted)
            silent = self._others.silent.values()
            return bay == frontier or not (
                any(bay in other.path.swept for other in passing) or any(bay in other.path.blocked for other in silent)
            )

        if present is not None and is_free(present):
            return present
        return min(filter(is_free, self._bays), key=lambda bay: self._bid(self._robot, frontier, bay), default=None)

    def _bid(self, robot: int, frontier: int, bay: int) -> tuple[float, int]:
        return self._roadmap.times_to(bay)[frontier], robot
