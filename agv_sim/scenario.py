"""A scenario: a site, a fleet, the orders that it gets, and what goes wrong."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from agv_core.geometry import Point, Pose
from agv_core.order import Order
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap import Roadmap, compile_roadmap


class Sensing(StrEnum):
    LIDAR = "lidar"
    SLAM = "slam"
    IDEAL = "ideal"


class Release(NamedTuple):
    time: float
    order: Order


class RadioModel(NamedTuple):
    range: float = math.inf  # m
    loss: float = 0.0  # the chance that one receiver misses one frame
    delay: float = 0.0  # s


class Fault(NamedTuple):
    at: float
    lasts: float = math.inf
    power_off: tuple[str, ...] = ()
    partition: tuple[str, ...] = ()
    obstacle: tuple[float, float, float] | None = None  # x, y, radius
    remove: tuple[str, ...] = ()  # switched off and taken away for good

    def is_active(self, now: float) -> bool:
        return self.at <= now < self.at + self.lasts


@dataclass(frozen=True)
class Scenario:
    site: Site
    vehicle: Vehicle
    robots: dict[str, str]  # the station at which each starts
    orders: tuple[Release, ...]  # in order of time
    duration: float
    sensing: Sensing = Sensing.LIDAR
    radio: RadioModel = field(default_factory=RadioModel)
    relays: dict[str, Point] = field(default_factory=dict)
    people: int = 0
    faults: tuple[Fault, ...] = ()
    vehicles: dict[str, Vehicle] = field(default_factory=dict)  # of the robots that have another, of the same size
    charges: dict[str, float] = field(default_factory=dict)  # of the batteries that do not start full

    @cached_property
    def roadmap(self) -> Roadmap:
        return compile_roadmap(self.site, self.vehicle)

    def fleet(self) -> dict[str, Vehicle]:
        return {name: self.vehicles.get(name, self.vehicle) for name in self.robots}

    def starting_poses(self) -> dict[str, Pose]:
        return {name: self.site.starting_pose(station) for name, station in self.robots.items()}
