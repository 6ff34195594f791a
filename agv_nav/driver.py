"""What the navigator asks of whichever stage decides where to go: the lane follower, the planner or docking."""

import math
from typing import NamedTuple, Protocol

from agv_core.geometry import Floats, Pose, Twist


class Situation(NamedTuple):
    now: float
    period: float  # s for which the next command will be held
    pose: Pose  # in the map's frame
    twist: Twist  # as the wheels measure it
    points: Floats  # what the sensors show, in the robot's frame


class Way(NamedTuple):
    """Where the robot's centre is about to go, up to its next halt."""

    path: Floats  # rows of (x, y) in the map's frame
    reverse: bool = False
    verge: float = 0.35  # m to either side in which things matter. Racks and passing robots beyond it cost no speed.
    settled: int | None = None  # how many rows of the path avoidance looks along, if the rest is only a plan


class Advice(NamedTuple):
    """What avoidance makes of the way."""

    speed: float = math.inf  # m/s at most
    swerve: float = 0.0  # from -1, as far right of the way as there is room for, to 1, left
    clear: float = math.inf  # m that the robot can go before it meets something that stands in the way
    ease: float | None = None  # the wheels' mean acceleration: 1 on an open floor, -1 at worst; none without rules


UNHINDERED = Advice()


class Driver(Protocol):
    held: bool  # it would go on, but for something that it sees

    @property
    def way(self) -> Way | None:
        """As of the latest plan. None when there is nowhere to go."""

    def plan(self, situation: Situation) -> None:
        """Take stock, before each step."""

    def step(self, situation: Situation, advice: Advice) -> Twist: ...

    def room_behind(self, pose: Pose) -> float:
        """How far the robot may back off. Infinite where it is not confined to a lane, and so may turn too."""
