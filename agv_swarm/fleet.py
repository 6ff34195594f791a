"""What each robot last told the whole fleet about itself."""

from enum import IntEnum
from typing import NamedTuple

from agv_comms.wire import WireError
from agv_core.geometry import Pose
from agv_core.order import Order
from agv_core.ports import Level
from agv_core.vehicle import Size, Vehicle
from agv_swarm.editions.progress import Progress
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.access import Mask
from agv_swarm.traffic.intent import Intent


class Activity(IntEnum):
    IDLE = 0
    FETCHING = 1
    HANDLING = 2
    DELIVERING = 3
    STUCK = 4
    LEFT = 5  # shut down in good order


class Abilities(NamedTuple):
    """What the others need to know of a robot's vehicle, to plan for it."""

    speed: int  # mm/s
    payload: int | None = None  # kg; none: any
    capabilities: tuple[str, ...] = ()
    length: int = 0  # um, so that a peer finds the same lanes open to it as it does itself
    width: int = 0

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Abilities":
        payload = None if vehicle.payload is None else int(vehicle.payload)
        size = (round(1e6 * extent) for extent in vehicle.size)
        return cls(round(1000 * vehicle.max_speed), payload, tuple(sorted(vehicle.capabilities)), *size)

    def suit(self, order: Order) -> bool:
        can_lift = self.payload is None or order.weight <= self.payload
        return can_lift and all(need in self.capabilities for need in order.needs)

    def places(self, roadmap: Roadmap) -> Mask:
        """Those that are open to the vehicle."""
        return roadmap.access.open_to(Size(self.length / 1e6, self.width / 1e6), self.capabilities)

    def reach(self, order: Order, roadmap: Roadmap) -> bool:
        """Whether lanes that are open to the vehicle lead to both its stations."""
        is_open = self.places(roadmap)
        return bool(is_open[roadmap.stations[order.pickup]] and is_open[roadmap.stations[order.dropoff]])


class Availability(NamedTuple):
    """Where and when a robot is free for an order that it has not been awarded yet."""

    stop: int
    delay: int  # tenths of a second from now
    target: int | None  # the `tag` of the order that it is heading for
    is_busy: bool  # until then, with an order that it has been awarded
    abilities: Abilities
    endurance: int | None = None  # tenths of a second from now for which its battery lasts; none: for ever

    def check(self) -> None:
        numbers = (
            self.stop,
            self.delay,
            self.target or 0,
            self.endurance or 0,
            self.abilities.speed - 1,
            *self.abilities[3:],
        )
        if min(numbers) < 0 or max(numbers) >= 2**32:
            raise WireError("a robot's availability is out of range")


class Status(NamedTuple):
    name: str
    beacon: int  # the number of its next beacon, which dates the intent
    x: int  # mm
    y: int  # mm
    yaw: int  # mrad
    activity: Activity
    order: str | None  # the one that it is serving or heading for
    trouble: str | None
    availability: Availability | None  # none: it takes no orders
    parking: int | None  # the stop where it means to rest
    intent: Intent | None
    charge: int | None = None  # % of its battery, if it has one
    level: Level = Level.NORMAL  # of its drive's degradation
    edition: Progress | None = None  # with the latest published site, if any
    commands: int = 0  # the digest of those that it holds
    is_lost: bool = False

    @property
    def pose(self) -> Pose:
        return Pose(self.x / 1000, self.y / 1000, self.yaw / 1000)

    def fits(self, roadmap: Roadmap) -> bool:
        intent = self.intent
        is_same = intent is not None and intent.roadmap == roadmap.digest and 0 <= intent.frontier < len(roadmap.stops)
        return is_same and (self.availability is None or self.availability.stop < len(roadmap.stops))


class Member(NamedTuple):
    status: Status
    heard_at: float
