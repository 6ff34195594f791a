"""Where rays meet the walls of a map."""

import math
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_cdt

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_core.grid import OCCUPIED, OccupancyGrid

PAST_THE_EDGE = 1e-6  # cells; puts a ray's tip in the next cell


class RayCaster:
    def __init__(self, grid: OccupancyGrid) -> None:
        self._origin, self._resolution = grid.origin, float(grid.resolution)
        steps = distance_transform_cdt(grid.cells != OCCUPIED, metric="chessboard")  # -1 on a map without walls
        self._leaps = np.where(steps < 0, 255, np.minimum(steps, 255)).astype(np.uint8)

    @classmethod
    def of(cls, grid: OccupancyGrid) -> "RayCaster":
        """The one that all users of this grid share."""
        if grid not in _casters:
            _casters[grid] = cls(grid)
        return _casters[grid]

    def cast(self, pose: Pose, directions: Floats, reach: float) -> Floats:
        """The range to a wall along each unit vector of the pose's frame; infinite if there is none within reach."""
        x, y, yaw = self._origin.relative(pose)
        return _cast(self._leaps, self._resolution, x, y, yaw, directions, reach)


_casters: WeakKeyDictionary[OccupancyGrid, RayCaster] = WeakKeyDictionary()


@kernel
def beams_at(angle: float, step: float, ranges: Floats) -> Floats:
    """The ranges of the beam at this angle from the first, and of its neighbours. None in the blind sector."""
    beam = int((angle / step + 0.5) % (math.tau / abs(step)))
    return ranges[max(beam - 1, 0) : beam + 2] if 0 <= beam < len(ranges) else ranges[:0]


@kernel
def _cast(
    leaps: NDArray[np.uint8], resolution: float, x: float, y: float, yaw: float, directions: Floats, reach: float
) -> Floats:
    """Each ray leaps to the edge of the largest empty square round its tip.

    The rays take turns, because one ray's look-ups wait for each other and different rays' do not.
    """
    rows, columns = leaps.shape
    x, y, reach = x / resolution, y / resolution, reach / resolution
    dx = math.cos(yaw) * directions[:, 0] - math.sin(yaw) * directions[:, 1]
    dy = math.sin(yaw) * directions[:, 0] + math.cos(yaw) * directions[:, 1]
    per_x, per_y = 1 / np.abs(dx), 1 / np.abs(dy)
    travelled = np.zeros(len(directions))
    flying = np.arange(len(directions))
    count = len(flying)
    while count:
        still_flying = 0
        for ray in flying[:count]:
            tip_x, tip_y = x + travelled[ray] * dx[ray], y + travelled[ray] * dy[ray]
            if not (0 <= tip_x < columns and 0 <= tip_y < rows and travelled[ray] < reach):
                travelled[ray] = math.inf
                continue
            column, row = int(tip_x), int(tip_y)
            leap = leaps[row, column]
            across = leap - 0.5 + math.copysign(1.0, dx[ray]) * (column + 0.5 - tip_x)
            along = leap - 0.5 + math.copysign(1.0, dy[ray]) * (row + 0.5 - tip_y)
            stride = min((across + PAST_THE_EDGE) * per_x[ray], (along + PAST_THE_EDGE) * per_y[ray])
            travelled[ray] += stride if leap else 0.0
            flying[still_flying] = ray
            still_flying += leap > 0
        count = still_flying
    return travelled * resolution
