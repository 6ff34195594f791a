"""How well a scan agrees with the map at a pose, in a way that tells being lost from being crowded."""

import math

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_nav.mcl.field import Field, Table
from agv_nav.raycast import RayCaster

ON_WALL = 0.1  # m
ON_MOVED_WALL = 0.5  # m
THROUGH_WALL = 0.3  # m
CLUTTER_WEIGHT = 0.25  # of a return that ends short of a wall, against one that has passed through a wall
SQUARELY_ON_WALL = 0.05  # m
WITNESS_RATIO = 8  # to one: the returns that only a new pose explains, against those that only the old one does
LEAD = 0.04  # of agreement, below which a difference is chance


def outdoes(agreement: float, other: float, factor: float) -> bool:
    """Whether the other pose leaves this many times as much of the scan unexplained."""
    return 1 - other >= factor * (1 - agreement) + LEAD


class Agreement:
    """People and pallets only ever shorten a beam. A beam that passes through a wall means a wrong pose, or map."""

    def __init__(self, grid: OccupancyGrid) -> None:
        self._origin, self._field, self._walls = grid.origin, Field.of(grid), RayCaster.of(grid)

    def at(self, pose: Pose, mount: Pose, points: Floats, on_wall: float = ON_WALL) -> float:
        """From 0 to 1. The pose is in the grid's frame; the scanner's mount and its returns are in the robot's."""
        directions, ranges = _stray_beams(
            self._field.distances, self._field.resolution, on_wall, *pose, points, float(mount.x), float(mount.y)
        )
        if not len(ranges):
            return 1.0
        scanner = self._origin.compose(pose.compose(Pose(mount.x, mount.y)))
        return _score(len(points), ranges - self._walls.cast(scanner, directions, math.inf))

    def supersedes(self, pose: Pose, other: Pose, points: Floats) -> bool:
        """Whether a pose explains more than the other, and next to nothing speaks for the other alone.

        A pose that follows a moved rack may explain most of a scan, but it gives up the pillars and the far walls.
        """
        ours, theirs = (self._field.clearance(at.transform(points)) < SQUARELY_ON_WALL for at in (pose, other))
        return bool(np.sum(ours & ~theirs) > WITNESS_RATIO * np.sum(theirs & ~ours))


@kernel
def _stray_beams(
    distances: Table,
    cell: float,
    on_wall: float,
    x: float,
    y: float,
    yaw: float,
    points: Floats,
    mount_x: float,
    mount_y: float,
) -> tuple[Floats, Floats]:
    """The directions and ranges of the returns that lie on no wall. Only these are worth casting a ray for."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    directions, ranges, count = np.empty_like(points), np.empty(len(points)), 0
    for ahead, left in points:
        column, row = (x + cos * ahead - sin * left) / cell, (y + sin * ahead + cos * left) / cell
        inside = 0 <= column < distances.shape[1] and 0 <= row < distances.shape[0]
        if not inside or abs(distances[int(row), int(column)]) >= max(on_wall, cell):
            dx, dy = ahead - mount_x, left - mount_y
            ranges[count] = math.sqrt(dx * dx + dy * dy)
            directions[count, 0], directions[count, 1] = dx / ranges[count], dy / ranges[count]
            count += 1
    return directions[:count], ranges[:count]


@kernel
def _score(returns: int, overshoots: Floats) -> float:
    matched, against = returns, 0.0
    for overshoot in overshoots:
        if abs(overshoot) >= ON_WALL:
            matched -= 1
            against += 1.0 if overshoot > THROUGH_WALL else CLUTTER_WEIGHT
    return matched / (matched + against)
