"""A course as legs, each with the speed at which it may be left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from agv_core.geometry import Point, wrap
from agv_core.ports import LANE_MARGIN, Waypoint
from agv_core.vehicle import Vehicle

LEEWAY = 0.4 * LANE_MARGIN  # m that steering may use; the rest of the margin is for localisation
SHORTEST_LEG = 1e-3  # m; anything shorter has no direction of its own
SHARPEST_BEND = 0.3  # rad taken without halting, however short the vehicle
CORNER_CUT_TIME = 0.2  # s: pursuit cuts a bend by about this x speed x angle


@dataclass(slots=True)
class Leg:
    x: float  # where it ends
    y: float
    cos: float  # the direction of travel
    sin: float
    length: float
    speed: float  # m/s at most
    reverse: bool
    exit_speed: float = 0.0  # 0 where the robot halts

    @classmethod
    def between(cls, start: Point, end: Point, speed: float, reverse: bool) -> "Leg":
        dx, dy = end[0] - start[0], end[1] - start[1]
        length = math.hypot(dx, dy)
        return cls(*end, dx / length, dy / length, length, speed, reverse)

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """How far a point is short of the leg's end, and how far to its left."""
        dx, dy = x - self.x, y - self.y
        return -dx * self.cos - dy * self.sin, dy * self.cos - dx * self.sin

    def bend_to(self, other: "Leg") -> float:
        return abs(wrap(math.atan2(other.sin, other.cos) - math.atan2(self.sin, self.cos)))


def plan_legs(waypoints: Sequence[Waypoint], vehicle: Vehicle, braking: float) -> list[Leg]:
    """One leg for each waypoint after the first. Exit speeds let the robot keep every later limit, and halt."""
    legs = _lay(waypoints, vehicle.max_speed)
    # Midway through a bend the body is askew to both legs, and its corners stick out by a quarter length x the angle.
    sharpest = min(4 * LEEWAY / vehicle.length, SHARPEST_BEND)
    bends = 0.0  # this bend and those just after it, which the robot takes as one
    for after, leg in pairwise(reversed(legs)):
        bend = leg.bend_to(after)
        if bend > sharpest or leg.reverse != after.reverse:
            bends = 0.0
            continue
        bends = bend + bends * max(1 - after.length / vehicle.length, 0.0)
        cornering = LEEWAY / (CORNER_CUT_TIME * bends) if bends else math.inf
        leg.exit_speed = min(after.speed, cornering, math.sqrt(after.exit_speed**2 + 2 * braking * after.length))
    return legs


def _lay(waypoints: Sequence[Waypoint], max_speed: float) -> list[Leg]:
    legs: list[Leg] = []
    for start, end in pairwise(waypoints):
        speed = min(end.speed, max_speed)
        if math.dist(start[:2], end[:2]) >= SHORTEST_LEG:
            legs.append(Leg.between(start[:2], end[:2], speed, end.reverse))
        elif legs:
            legs.append(Leg(end.x, end.y, legs[-1].cos, legs[-1].sin, 0.0, speed, legs[-1].reverse))
        else:
            legs.append(Leg(end.x, end.y, 1.0, 0.0, 0.0, speed, end.reverse))
    return legs
