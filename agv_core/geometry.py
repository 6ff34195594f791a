"""Poses and velocities in the plane. Metres, seconds and radians; angles run anticlockwise."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Point = tuple[float, float]


def wrap(angle: float) -> float:
    """The same angle, between -pi and pi."""
    return (angle + math.pi) % math.tau - math.pi


def bearing(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def arc_round(before: Point, corner: Point, after: Point, rounding: float, chords: int) -> list[Point]:
    """Points along the arc that leaves one line `rounding` short of a corner, and joins the other as far beyond it."""
    heading = bearing(before, corner)
    turn = wrap(bearing(corner, after) - heading)
    chord = 2 * rounding / math.tan(turn / 2) * math.sin(turn / chords / 2)
    points = [(corner[0] - rounding * math.cos(heading), corner[1] - rounding * math.sin(heading))]
    for step in range(chords):
        direction = heading + turn * (step + 0.5) / chords
        points.append((points[-1][0] + chord * math.cos(direction), points[-1][1] + chord * math.sin(direction)))
    return points


class Pose(NamedTuple):
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y

    def compose(self, local: Pose) -> Pose:
        """A pose given in this one's frame, in the parent frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * local.x - sin * local.y, self.y + sin * local.x + cos * local.y, wrap(self.yaw + local.yaw)
        )

    def relative(self, other: Pose) -> Pose:
        """Another pose, as seen from this one. Undoes `compose`."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        dx, dy = other.x - self.x, other.y - self.y
        return Pose(cos * dx + sin * dy, cos * dy - sin * dx, wrap(other.yaw - self.yaw))

    def inverse(self) -> Pose:
        return self.relative(Pose())

    def transform(self, points: Floats) -> Floats:
        """Rows of (x, y) given in this pose's frame, in the parent frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return points @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y)


class Twist(NamedTuple):
    """The velocity of a differential drive."""

    speed: float = 0.0
    turn_rate: float = 0.0
