"""Surfels: small patches of surface, which are what scans are matched by and maps are made of."""

import math

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats
from agv_nav.slam.views import Outline

# Rows of (x, y, normal x, normal y). The normal faces the scanner, which tells the two sides of a wall apart. It is
# zero where the surface has no direction, as on a post or in clutter.
Surfels = NDArray[np.float32]

SPACING = 0.08  # m of surface averaged into one surfel, so that what is near does not outvote what is far
PATCH = 0.2  # m to each side that a normal is fitted over
MAX_GAP = 1.5  # m between neighbouring returns that may still be on one wall
ROUGHNESS = 0.03  # m RMS off its line, at most, for a patch to count as flat
FLATNESS = 0.25  # and at most this share of its RMS length


@kernel
def extract(outline: Outline) -> Surfels:
    """The surfaces that a scan shows, in the robot's frame."""
    eye_x, eye_y, points = outline[0, 0], outline[0, 1], outline[1:]
    surfels = np.empty((len(points), 4), np.float32)
    count = first = 0
    while first < len(points):
        last = _run_end(points, first, 1, SPACING)
        x, y = _centre(points, first, last)
        normal_x, normal_y = _normal(points, (first + last) // 2)
        facing = math.copysign(1.0, normal_x * (eye_x - x) + normal_y * (eye_y - y))
        surfels[count, 0], surfels[count, 1] = x, y
        surfels[count, 2], surfels[count, 3] = facing * normal_x, facing * normal_y
        count += 1
        first = last + 1
    return surfels[:count].copy()


@kernel
def _normal(points: Floats, middle: int) -> tuple[float, float]:
    """Fit a line round a point. At an edge or a corner, where that fails, fit one to either side of it."""
    first, last = _patch_end(points, middle, -1), _patch_end(points, middle, 1)
    for start, end in (
        (first, last),
        (_patch_end(points, first, -1), middle),
        (middle, _patch_end(points, last, 1)),
    ):
        normal_x, normal_y = _fit_line(points, start, end)
        if normal_x or normal_y:
            break
    return normal_x, normal_y


@kernel
def _fit_line(points: Floats, first: int, last: int) -> tuple[float, float]:
    """The unit normal of a run of points, or zero if they are not on a line."""
    count = last - first + 1
    x, y = _centre(points, first, last)
    xx = xy = yy = 0.0
    for index in range(first, last + 1):
        dx, dy = points[index, 0] - x, points[index, 1] - y
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    excess = math.hypot(xx - yy, 2 * xy)
    along, across = (xx + yy + excess) / 2, (xx + yy - excess) / 2
    if count < 3 or across > (count - 2) * ROUGHNESS**2 or across >= along * FLATNESS**2:
        return 0.0, 0.0
    direction = math.atan2(2 * xy, xx - yy) / 2
    return -math.sin(direction), math.cos(direction)


@kernel
def _patch_end(points: Floats, start: int, step: int) -> int:
    """Far off or at a glancing angle, returns lie further apart than a patch is wide: take one neighbour anyway."""
    end = _run_end(points, start, step, PATCH)
    return start + step if end == start and _within(points, start, start + step, MAX_GAP) else end


@kernel
def _run_end(points: Floats, start: int, step: int, reach: float) -> int:
    end = start
    while _within(points, start, end + step, reach):
        end += step
    return end


@kernel
def _within(points: Floats, one: int, other: int, reach: float) -> bool:
    if not 0 <= other < len(points):
        return False
    return (points[other, 0] - points[one, 0]) ** 2 + (points[other, 1] - points[one, 1]) ** 2 <= reach**2


@kernel
def _centre(points: Floats, first: int, last: int) -> tuple[float, float]:
    x = y = 0.0
    for index in range(first, last + 1):
        x, y = x + points[index, 0], y + points[index, 1]
    return x / (last - first + 1), y / (last - first + 1)


@kernel
def placed(surfels: Surfels, index: int, x: float, y: float, cos: float, sin: float) -> tuple[float, ...]:
    """One surfel, seen from a pose, in that pose's parent frame."""
    ahead, left, normal_ahead, normal_left = surfels[index, 0], surfels[index, 1], surfels[index, 2], surfels[index, 3]
    return (
        x + cos * ahead - sin * left,
        y + sin * ahead + cos * left,
        cos * normal_ahead - sin * normal_left,
        sin * normal_ahead + cos * normal_left,
    )
