"""A map, as the tables that localisation looks things up in. Poses here are in the grid's own frame."""

import copy
import math
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, map_coordinates

from agv_core.geometry import Floats, Ints
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid

Table = NDArray[np.float32]
Costs = NDArray[np.uint8]

FAR = 2.0  # m from a wall, beyond which all places are alike
STRAY = 0.05  # the likelihood of a return far from any wall, relative to one on a wall
COST_UNIT = -np.log(STRAY) / 255  # of negative log-likelihood
TRACKING_BLUR = 0.1  # m
SEARCH_BLUR = 0.4  # m
BLURS = TRACKING_BLUR, SEARCH_BLUR
PATCH = 20  # times `FAR`, a side. A large map is done in patches, since the transform takes 40 bytes a cell.


class Field:
    """`tracking` and `searching` are likelihood fields (Thrun et al., Probabilistic Robotics, 6.4), with their cells'
    size. Those cells are bytes, and as coarse as the blur allows, to stay in the cache.
    """

    def __init__(self, grid: OccupancyGrid) -> None:
        self.resolution = float(grid.resolution)
        self._strides = [max(int(blur / 1.5 / self.resolution), 1) for blur in BLURS]
        self._unit = math.lcm(*self._strides)  # patches begin at multiples of this, where all tables' cells do
        self._far = self._rounded_up(FAR / self.resolution + 1)
        shape = np.array(grid.cells.shape)
        self.distances: Table = np.empty(shape, np.float32)
        self.tracking, self.searching = (
            (np.empty(-(-shape // stride), np.uint8), stride * self.resolution) for stride in self._strides
        )
        self.free_cells = np.flatnonzero(grid.cells == FREE).astype(np.int32)
        side = self._rounded_up(PATCH * self._far)
        for corner in product(*(range(0, size, side) for size in shape)):
            self._draw(grid, np.add(corner, [[0], [side]]))

    @classmethod
    def of(cls, grid: OccupancyGrid) -> "Field":
        """The one that all users of this grid share."""
        if grid not in _fields:
            _fields[grid] = cls(grid)
        return _fields[grid]

    def copy_for(self, grid: OccupancyGrid) -> "Field":
        """Becomes the field of a like grid. `redraw` it wherever that differs."""
        field = _fields[grid] = copy.copy(self)
        field.distances, field.tracking, field.searching = copy.deepcopy(
            (self.distances, self.tracking, self.searching)
        )
        return field

    def redraw(self, grid: OccupancyGrid, window: tuple[slice, slice]) -> None:
        """Walls have changed in these rows and columns, which tells as much as `FAR` away."""
        starts = [span.start // self._unit * self._unit for span in window]
        self._draw(grid, self._widened(np.array([starts, [self._rounded_up(span.stop) for span in window]])))

    def clearance(self, points: Floats) -> Floats:
        """From each point to the nearest wall's face. What lies off the map is taken to be on its edge."""
        return np.abs(map_coordinates(self.distances, points.T[::-1] / self.resolution - 0.5, order=1, mode="nearest"))

    def _draw(self, grid: OccupancyGrid, corners: Ints) -> None:
        """Fill in the tables between two corners, from the walls there and within `FAR` of there."""
        around = self._widened(corners)
        distances = _signed_distances(grid.cells[_between(around)] == OCCUPIED, self.resolution)
        self.distances[_between(corners)] = distances = distances[_between(corners - around[0])]
        for (costs, _), blur, stride in zip((self.tracking, self.searching), BLURS, self._strides, strict=True):
            costs[_between(corners // stride)] = _costs(np.abs(distances), stride, max(blur, self.resolution))

    def _widened(self, corners: Ints) -> Ints:
        return np.add(corners, [[-self._far], [self._far]]).clip(0)

    def _rounded_up(self, cells: float) -> int:
        return math.ceil(cells / self._unit) * self._unit


_fields: WeakKeyDictionary[OccupancyGrid, Field] = WeakKeyDictionary()


def _signed_distances(walls: NDArray[np.bool_], resolution: float) -> Table:
    """From each cell's centre to the face of the nearest wall; negative inside one."""
    if not walls.any():
        return np.full(walls.shape, FAR, np.float32)
    cells = np.where(walls, 0.5 - distance_transform_edt(walls), distance_transform_edt(~walls) - 0.5)
    return (cells * resolution).clip(-FAR, FAR).astype(np.float32)


def _costs(distances: Table, stride: int, blur: float) -> Costs:
    """Of a return in each square of `stride` cells a side."""
    rows, columns = (np.arange(0, size, stride) for size in distances.shape)
    sums = np.add.reduceat(np.add.reduceat(distances, rows, 0), columns, 1)
    counts = np.outer(np.diff(rows, append=len(distances)), np.diff(columns, append=distances.shape[1]))
    likelihood = STRAY + (1 - STRAY) * np.exp(-0.5 * (sums / counts / blur) ** 2)
    return np.rint(-np.log(likelihood) / COST_UNIT).astype(np.uint8)


def _between(corners: Ints) -> tuple[slice, ...]:
    return tuple(map(slice, *corners.tolist()))
