"""Which of many shapes come near each other. Each is a rectangle, or a line with a radius, given as four corners."""

import math

import numpy as np
import shapely

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints


def near_pairs(corners: Floats, radii: Floats, gap: float) -> tuple[Ints, Ints]:
    """Each pair both ways round, and each shape with itself. Corners run anticlockwise."""
    reach = radii[:, None] + gap / 2
    boxes = shapely.box(*(corners.min(axis=1) - reach).T, *(corners.max(axis=1) + reach).T)
    first, second = shapely.STRtree(boxes).query(boxes)
    first, second = first[first <= second], second[first <= second]
    is_near = _distances(corners, first, second) <= radii[first] + radii[second] + gap
    return np.concatenate([first[is_near], second[is_near]]), np.concatenate([second[is_near], first[is_near]])


@kernel
def _distances(corners: Floats, first: Ints, second: Ints) -> Floats:
    distances = np.zeros(len(first))
    for pair in range(len(first)):
        one, other = corners[first[pair]], corners[second[pair]]
        nearest, is_apart = _look_across(one, other)
        nearest_back, is_apart_back = _look_across(other, one)
        if is_apart or is_apart_back or not (_is_long(one) or _is_long(other)):
            distances[pair] = min(nearest, nearest_back)
    return distances


@kernel
def _is_long(shape: Floats) -> bool:
    return shape[0, 0] != shape[2, 0] or shape[0, 1] != shape[2, 1]


@kernel
def _look_across(shape: Floats, other: Floats) -> tuple[float, bool]:
    """The least distance from a side to one of the other's corners, and whether all those lie beyond some side."""
    nearest, is_apart = math.inf, False
    for side in range(4):
        x, y = shape[side, 0], shape[side, 1]
        dx, dy = shape[(side + 1) % 4, 0] - x, shape[(side + 1) % 4, 1] - y
        square = dx * dx + dy * dy
        is_outside = is_ahead = square > 0
        for corner in range(4):
            px, py = other[corner, 0] - x, other[corner, 1] - y
            share = (px * dx + py * dy) / square if square > 0 else 0.0
            is_outside &= dx * py < dy * px
            is_ahead &= share > 1  # which is what parts two lines that run on from each other
            share = min(max(share, 0.0), 1.0)
            nearest = min(nearest, (px - share * dx) ** 2 + (py - share * dy) ** 2)
        is_apart |= is_outside or is_ahead
    return math.sqrt(nearest), is_apart
