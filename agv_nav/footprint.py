"""The vehicle's rectangle, for compiled code."""

import math

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats

FINEST_SWEEP = 0.005  # m that a corner moves between two checks, at least


@kernel
def gap_to_body(x: float, y: float, half_length: float, half_width: float) -> float:
    """The distance from a point in the robot's frame to its body; 0 inside it."""
    along, across = max(abs(x) - half_length, 0.0), max(abs(y) - half_width, 0.0)
    return math.sqrt(along * along + across * across)


@kernel
def seen_from(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """An offset, in a frame that is turned by the angle with this cosine and sine."""
    return cos * x + sin * y, cos * y - sin * x


@kernel
def clear_time(
    points: Floats, speed: float, turn_rate: float, half_length: float, half_width: float, margin: float, horizon: float
) -> float:
    """How long a velocity can be held, up to the horizon, before the body closes to within the margin of a point.

    A point that is within the margin already counts only if it comes nearer, so the way out is always open.
    """
    corner_speed = abs(speed) + abs(turn_rate) * math.hypot(half_length, half_width)
    near = _within_reach(points, half_length, half_width, margin, corner_speed * horizon)
    time = 0.0
    while len(near):
        turn = turn_rate * time
        cos, sin = math.cos(turn), math.sin(turn)
        x, y = (speed * sin / turn_rate, speed * (1 - cos) / turn_rate) if abs(turn) > 1e-6 else (speed * time, 0.0)
        slack = math.inf
        for i in range(len(near)):
            ahead, left = seen_from(near[i, 0] - x, near[i, 1] - y, cos, sin)
            slack = min(slack, gap_to_body(ahead, left, half_length, half_width) - near[i, 2])
        if slack < 0:
            return max(time - FINEST_SWEEP / corner_speed, 0.0)
        time += max(slack, FINEST_SWEEP) / corner_speed  # nothing can be reached sooner
        if not time < horizon + FINEST_SWEEP / corner_speed:
            break
    return horizon


@kernel
def _within_reach(points: Floats, half_length: float, half_width: float, margin: float, reach: float) -> Floats:
    """Rows of (x, y, the least gap allowed)."""
    near, count = np.empty((len(points), 3)), 0
    for i in range(len(points)):
        gap = gap_to_body(points[i, 0], points[i, 1], half_length, half_width)
        if 0 < gap < reach + margin:
            near[count, 0], near[count, 1], near[count, 2] = points[i, 0], points[i, 1], min(margin, gap - 1e-9)
            count += 1
    return near[:count]
