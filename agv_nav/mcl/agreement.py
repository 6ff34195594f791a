"""How well a scan agrees with the map at a pose, in a way that tells being lost from being crowded."""

import math

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_nav.mcl.field import Field, Table
from agv_nav.raycast import RayCaster

ON_WALL = 0.1  # m
THROUGH_WALL = 0.3  # m
CLUTTER_WEIGHT = 0.25  # of a return that ends short of a wall, against one that has passed through a wall
LEAD = 0.04  # of agreement, below which a difference is chance


def outdoes(agreement: float, other: float, factor: float) -> bool:
    """Whether the other pose leaves this many times as much of the scan unexplained."""
    return 1 - other >= factor * (1 - agreement) + LEAD


class Agreement:
    """People and pallets only ever shorten a beam. A beam that passes through a wall means a wrong pose, or map."""

    def __init__(self, grid: OccupancyGrid) -> None:
        self._origin, self._field, self._walls = grid.origin, Field.of(grid), RayCaster.of(grid)

    def at(self, pose: Pose, mount: Pose, points: Floats) -> float:
        """From 0 to 1. The pose is in the grid's frame; the scanner's mount and its returns are in the robot's."""
        directions, ranges = _beams(points, float(mount.x), float(mount.y))
        scanner = self._origin.compose(pose.compose(Pose(mount.x, mount.y)))
        expected = self._walls.cast(scanner, directions, math.inf)
        return _score(self._field.distances, self._field.resolution, *pose, points, ranges - expected)


@kernel
def _beams(points: Floats, x: float, y: float) -> tuple[Floats, Floats]:
    directions, ranges = np.empty_like(points), np.empty(len(points))
    for i in range(len(points)):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        ranges[i] = math.sqrt(dx * dx + dy * dy)
        directions[i, 0], directions[i, 1] = dx / ranges[i], dy / ranges[i]
    return directions, ranges


@kernel
def _score(distances: Table, cell: float, x: float, y: float, yaw: float, points: Floats, overshoots: Floats) -> float:
    cos, sin = math.cos(yaw), math.sin(yaw)
    matched, against = 0.0, 0.0
    for i in range(len(points)):
        column = (x + cos * points[i, 0] - sin * points[i, 1]) / cell
        row = (y + sin * points[i, 0] + cos * points[i, 1]) / cell
        inside = 0 <= column < distances.shape[1] and 0 <= row < distances.shape[0]
        if abs(overshoots[i]) < ON_WALL or (inside and abs(distances[int(row), int(column)]) < max(ON_WALL, cell)):
            matched += 1
        else:
            against += 1.0 if overshoots[i] > THROUGH_WALL else CLUTTER_WEIGHT
    return matched / (matched + against)
