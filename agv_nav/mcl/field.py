"""A map, as the tables that localisation looks things up in. Poses here are in the grid's own frame."""

import copy
import math
from dataclasses import replace
from typing import Any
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


class Field:
    def __init__(self, grid: OccupancyGrid) -> None:
        self.resolution = float(grid.resolution)
        self.distances = _signed_distances(grid.cells == OCCUPIED, self.resolution)
        self.tracking = self._likelihood_field(TRACKING_BLUR)
        self.searching = self._likelihood_field(SEARCH_BLUR)
        self.free_cells = np.flatnonzero(grid.cells == FREE)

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
        """Walls have changed in these rows and columns. That tells `FAR` off, where walls as far again also count."""
        strides = [round(cell / self.resolution) for cell in (self.resolution, self.tracking[1], self.searching[1])]
        unit = math.lcm(*strides)
        far = math.ceil((FAR / self.resolution + 1) / unit) * unit
        corners = np.array([[span.start // unit for span in window], [-(-span.stop // unit) for span in window]]) * unit
        inner, outer = ((corners + margin * np.array([[-1], [1]])).clip(0) for margin in (far, 2 * far))
        part = Field(replace(grid, cells=grid.cells[_between(outer)]))
        for ours, theirs, stride in zip(self._tables(), part._tables(), strides, strict=True):
            ours[_between(inner // stride)] = theirs[_between((inner - outer[0]) // stride)]

    def _tables(self) -> list[NDArray[Any]]:
        return [self.distances, self.tracking[0], self.searching[0]]

    def clearance(self, points: Floats) -> Floats:
        """From each point to the nearest wall's face. What lies off the map is taken to be on its edge."""
        return np.abs(map_coordinates(self.distances, points.T[::-1] / self.resolution - 0.5, order=1, mode="nearest"))

    def _likelihood_field(self, blur: float) -> tuple[Costs, float]:
        """The cost of a return in each cell (Thrun et al., Probabilistic Robotics, 6.4), and the cells' size.

        Cells are bytes, and as coarse as the blur allows, to stay in the cache.
        """
        stride = max(int(blur / 1.5 / self.resolution), 1)
        rows, columns = (np.arange(0, size, stride) for size in self.distances.shape)
        sums = np.add.reduceat(np.add.reduceat(np.abs(self.distances), rows, 0), columns, 1)
        counts = np.outer(np.diff(rows, append=len(self.distances)), np.diff(columns, append=self.distances.shape[1]))
        likelihood = STRAY + (1 - STRAY) * np.exp(-0.5 * (sums / counts / max(blur, self.resolution)) ** 2)
        return np.rint(-np.log(likelihood) / COST_UNIT).astype(np.uint8), stride * self.resolution


_fields: WeakKeyDictionary[OccupancyGrid, Field] = WeakKeyDictionary()


def _signed_distances(walls: NDArray[np.bool_], resolution: float) -> Table:
    """From each cell's centre to the face of the nearest wall; negative inside one."""
    if not walls.any():
        return np.full(walls.shape, FAR, np.float32)
    cells = np.where(walls, 0.5 - distance_transform_edt(walls), distance_transform_edt(~walls) - 0.5)
    return np.minimum(cells * resolution, FAR).astype(np.float32)


def _between(corners: Ints) -> tuple[slice, ...]:
    return tuple(map(slice, *corners.tolist()))
