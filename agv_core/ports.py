"""The narrow ports between the swarm and a vehicle: driving, load handling, and the battery.

They carry state, not events: each side repeats its latest value, so one that is lost or doubled does no harm.
"""

import math
from enum import IntEnum, StrEnum
from typing import NamedTuple

from agv_core.geometry import Point, Pose

LANE_MARGIN = 0.1  # m round the footprint that claimed space allows, for localisation and tracking error together
SHARPEST_ARC = 1.6  # rad, just over a right angle; at a sharper corner, `Waypoint.rounding` does not hold
DOCKED_WITHIN = 0.01  # m
DOCKED_ANGLE = math.radians(1)


class Waypoint(NamedTuple):
    x: float
    y: float
    speed: float  # m/s at most, on the leg that ends here
    reverse: bool = False  # drive that leg backwards
    # There is room to turn into that leg on an arc, from this many metres before its start. A drive that does so counts
    # the corner as reached at the arc's end. It may always halt and turn on the spot instead.
    rounding: float = 0.0
    # Dock here, facing this way, if it is the course's last. It counts as reached only once that is confirmed. For
    # another try the drive may go back along this leg. If the leg has no length, there is room to turn on the spot.
    heading: float | None = None


class Course(NamedTuple):
    """Drive straight from each waypoint to the next, and no further than the last.

    Waypoints are numbered on from `first`. The first is behind the robot, or under it, and only shows where its leg
    starts. The next course usually drops waypoints that are behind, adds some ahead, and keeps their numbers. One
    that numbers its first waypoint beyond the drive's `reached` is a fresh start.
    """

    first: int = 0
    waypoints: tuple[Waypoint, ...] = ()  # none: halt

    @property
    def last(self) -> int:
        return self.first + len(self.waypoints) - 1


class Level(IntEnum):
    """What the robot last relied on to keep out of trouble. Each level catches what those before it miss."""

    NORMAL = 0
    SONAR = 1  # the scanner is dead
    BUMPER = 2
    STALL = 3
    SPIN = 4


class DriveStatus(NamedTuple):
    pose: Pose
    speed: float  # m/s, negative in reverse, and exactly 0 at a standstill
    reached: int  # the number of the latest waypoint passed; the last one counts once the robot has halted on it
    blocked: bool = False  # something that the sensors see keeps it from going on
    lost: bool = False  # the pose is not to be trusted, or not known yet
    sees: bool = True  # it has sensors that stop it short of obstacles
    level: Level = Level.NORMAL
    stuck: bool = False  # its escapes or its tries at docking are used up
    obstacles: tuple[Point, ...] = ()  # while it is blocked: what it sees or has hit close by, in the map's frame
    movers: tuple[Point, ...] = ()  # where it has just seen something move: people, or other robots


class Placement(NamedTuple):
    """An operator says where the standing robot is. The drive takes each `number` once."""

    number: int
    pose: Pose


class Action(StrEnum):
    PICK = "pick"
    DROP = "drop"


class Transfer(NamedTuple):
    """Move a load on or off the vehicle, once, however often this is repeated."""

    action: Action
    order: str
    station: str
    attempt: int = 0  # tells a pick that an operator has had tried again from the one that has just failed


class HandlerStatus(NamedTuple):
    loaded: bool  # from the load sensor
    finished: Transfer | None = None  # the latest transfer to end. `loaded` tells whether it worked.


class BatteryStatus(NamedTuple):
    """A vehicle charges by itself whenever it stands at a charger."""

    charge: float  # 0 to 1; NaN if it is not known
