"""A scenario: a site, a fleet, the orders that it gets, and what goes wrong."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from agv_core.errors import InputError
from agv_core.geometry import Point, Pose
from agv_core.order import Order
from agv_core.site import Site
from agv_core.vehicle import Size, Vehicle
from agv_swarm.roadmap import Roadmap, compile_roadmap
from agv_swarm.sensing.sensor import RADIUS


class Sensing(StrEnum):
    LIDAR = "lidar"
    SLAM = "slam"
    IDEAL = "ideal"


class Release(NamedTuple):
    time: float
    order: Order


class Publication(NamedTuple):
    at: float
    site: Site


class RadioModel(NamedTuple):
    range: float = math.inf  # m
    loss: float = 0.0  # the chance that one receiver misses one frame
    delay: float = 0.0  # s


class PresenceSensor(NamedTuple):
    at: Point
    radius: float = RADIUS  # m


class CallButton(NamedTuple):
    at: Point
    order: Order  # each press raises one like it
    presses: tuple[float, ...] = ()  # when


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
    vehicles: dict[str, Vehicle] = field(default_factory=dict)  # of the robots that have another
    charges: dict[str, float] = field(default_factory=dict)  # of the batteries that do not start full
    publish: tuple[Publication, ...] = ()  # later versions of the site, in order of time
    sensors: dict[str, PresenceSensor] = field(default_factory=dict)
    buttons: dict[str, CallButton] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sizes = {vehicle.size for vehicle in (self.vehicle, *self.vehicles.values())}
        if len(sizes) > 1 and not self.site.largest_vehicle:
            largest = Size(max(size.length for size in sizes), max(size.width for size in sizes))
            object.__setattr__(self, "site", replace(self.site, largest_vehicle=largest))
            later = (Publication(at, replace(site, largest_vehicle=largest)) for at, site in self.publish)
            object.__setattr__(self, "publish", tuple(later))

    @cached_property
    def roadmaps(self) -> dict[Vehicle, Roadmap]:
        """Raises `InputError` for a vehicle that does not fit the site, or the station where it starts."""
        vehicles = dict.fromkeys((self.vehicle, *self.vehicles.values()))
        roadmaps = {vehicle: compile_roadmap(self.site, vehicle) for vehicle in vehicles}
        for name, vehicle in self.fleet().items():
            if not roadmaps[vehicle].open_places[roadmaps[vehicle].stations[start := self.robots[name]]]:
                raise InputError(f"{name!r} starts at {start!r}, and no lane that is open to it leads there and back")
        return roadmaps

    @property
    def roadmap(self) -> Roadmap:
        return self.roadmaps[self.vehicle]

    @property
    def fixed_nodes(self) -> set[str]:
        return {*self.relays, *self.sensors, *self.buttons}

    def fleet(self) -> dict[str, Vehicle]:
        return {name: self.vehicles.get(name, self.vehicle) for name in self.robots}

    def starting_poses(self) -> dict[str, Pose]:
        return {name: self.site.starting_pose(station) for name, station in self.robots.items()}
