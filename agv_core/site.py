"""A site: a map, the lanes drawn on it, and the stations along them."""

import math
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from agv_core.geometry import Point, Pose, bearing
from agv_core.grid import OccupancyGrid
from agv_core.vehicle import Size


class Lane(NamedTuple):
    start: str
    end: str
    one_way: bool = False
    max_speed: float = math.inf  # m/s
    zone: str | None = None  # the lanes of one zone take one robot at a time between them
    needs: tuple[str, ...] = ()  # only a vehicle with all these capabilities drives it


class StationKind(StrEnum):
    LOAD = "load"
    PARKING = "parking"
    CHARGER = "charger"


class Station(NamedTuple):
    node: str
    kind: StationKind = StationKind.LOAD
    heading: float | None = None  # rad that a robot faces there; none: as it arrives


@dataclass(frozen=True, eq=False)
class Site:
    grid: OccupancyGrid
    nodes: dict[str, Point]
    lanes: tuple[Lane, ...]
    stations: dict[str, Station]
    file: Path | None = None  # where it was read from, for messages
    keepout: OccupancyGrid | None = None  # no lane may cross its occupied cells
    largest_vehicle: Size | None = None  # where vehicles differ in size: the greatest length and the greatest width

    def point_of(self, station: str) -> Point:
        return self.nodes[self.stations[station].node]

    def starting_pose(self, station: str) -> Pose:
        """At the station, facing along the first lane that leaves it."""
        node = self.stations[station].node
        ahead = next(
            lane.end if lane.start == node else lane.start
            for lane in self.lanes
            if lane.start == node or (lane.end == node and not lane.one_way)
        )
        return Pose(*self.nodes[node], bearing(self.nodes[node], self.nodes[ahead]))
