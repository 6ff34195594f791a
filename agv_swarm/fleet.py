"""What each robot last told the whole fleet about itself."""

from enum import IntEnum
from typing import NamedTuple

from agv_core.geometry import Pose
from agv_swarm.traffic.intent import Intent


class Activity(IntEnum):
    IDLE = 0
    FETCHING = 1
    HANDLING = 2
    DELIVERING = 3
    STUCK = 4
    LEFT = 5  # shut down in good order


class Availability(NamedTuple):
    """Where and when a robot is free for an order that it has not been awarded yet."""

    stop: int
    delay: int  # tenths of a second from now
    target: int | None  # the `tag` of the order that it is heading for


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

    @property
    def pose(self) -> Pose:
        return Pose(self.x / 1000, self.y / 1000, self.yaw / 1000)


class Member(NamedTuple):
    status: Status
    heard_at: float
