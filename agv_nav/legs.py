"""A course as legs, each with the speed at which it may be left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from agv_core.geometry import Point, Pose, arc_round, bearing, wrap
from agv_core.ports import LANE_MARGIN, SHARPEST_ARC, Waypoint
from agv_core.vehicle import Vehicle
from agv_nav.motion import BRAKING_SHARE

LEEWAY = 0.4 * LANE_MARGIN  # m that steering may use; the rest of the margin is for localisation
SHORTEST_LEG = 1e-3  # m; anything shorter has no direction of its own
SHARPEST_BEND = 0.3  # rad taken without halting, however short the vehicle
CORNER_CUT_TIME = 0.2  # s: pursuit cuts a bend by about this x speed x angle
SLIGHTEST_ARC = 0.2  # rad
CHORDS = 6  # in an arc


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
    curvature: float = 0.0  # of the arc that it is a chord of, if any
    ends_on_waypoint: bool = True

    @classmethod
    def between(cls, start: Point, end: Point, speed: float, reverse: bool) -> "Leg":
        dx, dy = end[0] - start[0], end[1] - start[1]
        length = math.hypot(dx, dy)
        return cls(*end, dx / length, dy / length, length, speed, reverse)

    def locate(self, x: float, y: float) -> tuple[float, float]:
        """How far a point is short of the leg's end, and how far to its left."""
        dx, dy = x - self.x, y - self.y
        return -dx * self.cos - dy * self.sin, dy * self.cos - dx * self.sin

    @property
    def heading(self) -> float:
        return math.atan2(self.sin, self.cos)

    def pose_at(self, remaining: float) -> Pose:
        """Of a robot that follows it exactly, this far short of its end."""
        yaw = self.heading + self.curvature * (self.length / 2 - remaining)
        return Pose(self.x - remaining * self.cos, self.y - remaining * self.sin, yaw)


def plan_legs(waypoints: Sequence[Waypoint], vehicle: Vehicle, braking: float) -> list[Leg]:
    """The legs from the first waypoint on. Exit speeds let the robot keep every later limit, and halt."""
    straight = _lay(waypoints, vehicle.max_speed)
    legs = straight[:1]
    for corner, leg in enumerate(straight[1:], start=1):
        if speed := arc_speed(waypoints[corner - 1 : corner + 2], vehicle):
            legs[-1:] = _round(legs[-1], leg, waypoints[corner + 1].rounding, speed)
        else:
            legs.append(leg)
    # Midway through a bend the body is askew to both legs, and its corners stick out by a quarter length x the angle.
    sharpest = min(4 * LEEWAY / vehicle.length, SHARPEST_BEND)
    bends = 0.0  # this bend and those just after it, which the robot takes as one
    for after, leg in pairwise(reversed(legs)):
        bend = 0.0 if leg.curvature or after.curvature else abs(wrap(after.heading - leg.heading))
        if bend > sharpest or leg.reverse != after.reverse:
            bends = 0.0
            continue
        bends = bend + bends * max(1 - after.length / vehicle.length, 0.0)
        cornering = LEEWAY / (CORNER_CUT_TIME * bends) if bends else math.inf
        leg.exit_speed = min(after.speed, cornering, math.sqrt(after.exit_speed**2 + 2 * braking * after.length))
    return legs


def arc_speed(waypoints: Sequence[Waypoint], vehicle: Vehicle) -> float:
    """The speed on the arc round the middle one of three waypoints, or 0 if it is not to be rounded."""
    before, corner, after = waypoints
    if not after.rounding or corner.reverse or after.reverse or math.dist(before[:2], corner[:2]) < after.rounding:
        return 0.0
    bend = abs(wrap(bearing(corner[:2], after[:2]) - bearing(before[:2], corner[:2])))
    if not SLIGHTEST_ARC < bend <= SHARPEST_ARC:
        return 0.0
    radius = after.rounding / math.tan(bend / 2)
    # Steering needs some turn rate to spare, and the turn has to build up within the first part of the arc.
    building_up = math.sqrt(after.rounding / 2 * radius * vehicle.max_turn_accel)
    return min(
        corner.speed, after.speed, vehicle.max_speed, BRAKING_SHARE * vehicle.max_turn_rate * radius, building_up
    )


def _round(into: Leg, out: Leg, rounding: float, speed: float) -> list[Leg]:
    """Two legs, cut short, and the chords between them. The corner counts as passed at the last of those."""
    corner = into.x, into.y
    arc = arc_round((into.x - into.cos, into.y - into.sin), corner, (out.x, out.y), rounding, CHORDS)
    chords = [Leg.between(*ends, speed, reverse=False) for ends in pairwise(arc)]
    turn = wrap(out.heading - into.heading)
    for chord in chords:
        chord.curvature, chord.ends_on_waypoint = turn / CHORDS / chord.length, chord is chords[-1]
    shortened = replace(into, x=arc[0][0], y=arc[0][1], length=max(into.length - rounding, 0.0), ends_on_waypoint=False)
    return [shortened, *chords, replace(out, length=out.length - rounding)]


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
