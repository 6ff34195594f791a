"""The floor as the generator sees it: turned square to its walls, with the room round every cell."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from agv_core.geometry import Floats, Point, Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.ports import LANE_MARGIN
from agv_core.vehicle import Vehicle

Mask = NDArray[np.bool_]

FINEST = 0.05  # m a cell
MOST_CELLS = 8_000_000  # beyond which cells get coarser
MOST_WALL_POINTS = 30_000
SQUARE_ENOUGH = math.radians(0.4)


class Floor:
    """Points are in metres from the corner of the arrays, and arrays go by [y, x]."""

    def __init__(self, grid: OccupancyGrid, keepout: OccupancyGrid | None, vehicle: Vehicle) -> None:
        self.reach = vehicle.radius + LANE_MARGIN  # m of room in which to turn
        self.half_width = vehicle.width / 2 + LANE_MARGIN  # and in which to drive straight
        self.least_pitch = 2 * self.reach + 0.05  # between lanes, so that a robot turning on one leaves the other free
        self.pitch = 1.25 * self.least_pitch  # which leaves room to round corners as well

        is_free = grid.cells == FREE
        outline = ~is_free & ndimage.binary_dilation(is_free)
        # Not the whole outline: on a SLAM map, most of it is the edges of single beams through doors and windows.
        walls = _centres(grid, outline & (grid.cells == OCCUPIED) if (grid.cells == OCCUPIED).any() else outline)
        turn = Pose(yaw=grid.origin.yaw + _skew(grid.origin.inverse().transform(walls), grid.resolution))
        rim = _centres(grid, outline | (is_free & ~ndimage.binary_erosion(is_free)))
        extent = turn.inverse().transform(rim)
        low, high = extent.min(axis=0) - grid.resolution / 2, extent.max(axis=0) + grid.resolution / 2
        self.cell = max(min(FINEST, vehicle.width / 6), math.sqrt((high - low).prod() / MOST_CELLS))
        self.frame = turn.compose(Pose(*(low - self.cell).tolist()))
        self._shape = tuple(np.ceil((high - low)[::-1] / self.cell).astype(int) + 2)

        self.blocked = self._resample(grid, ~is_free, beyond=True)
        if keepout:
            self.blocked |= self._resample(keepout, keepout.cells == OCCUPIED, beyond=False)
        self.blocked[[0, -1]] = self.blocked[:, [0, -1]] = True
        # One cell is allowed for resampling, and for measuring to a cell's centre.
        self.room = ((ndimage.distance_transform_edt(~self.blocked) - 1) * self.cell).astype(np.float32)

    def keep_to_one_region(self, points: list[Point]) -> None:
        """Of the regions that the vehicle cannot drive between, the one with most of the points, or else most room."""
        regions, count = ndimage.label(self.room >= self.half_width, np.ones((3, 3)))
        sizes = np.bincount(regions[self.room >= self.reach], minlength=count + 1)
        sizes += regions.size * np.bincount(regions[self.cells_at(points)], minlength=count + 1)
        sizes[0] = 0
        self.room[(regions != sizes.argmax()) & (regions > 0)] = 0

    def cells_at(self, points: Floats | list[Point]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Their rows and columns. The edge of the floor stands in for all beyond it."""
        columns, rows = (np.reshape(points, (-1, 2)) / self.cell).astype(int).T
        return rows.clip(0, self._shape[0] - 1), columns.clip(0, self._shape[1] - 1)

    def centre(self, index: int) -> float:
        return (index + 0.5) * self.cell

    def room_at(self, point: Point) -> float:
        return float(self.room[self.cells_at([point])][0])

    def room_along(self, start: Point, end: Point) -> float:
        return float(
            self.room[self.cells_at(np.linspace(start, end, int(math.dist(start, end) / self.cell) + 2))].min()
        )

    def _resample(self, grid: OccupancyGrid, chosen: Mask, beyond: bool) -> Mask:
        corner = grid.origin.relative(self.frame.compose(Pose(self.cell / 2, self.cell / 2)))
        cos, sin = (self.cell / grid.resolution * value for value in (math.cos(corner.yaw), math.sin(corner.yaw)))
        offset = np.array([corner.y, corner.x]) / grid.resolution - 0.5
        cells = ndimage.affine_transform(
            chosen, [[cos, sin], [-sin, cos]], offset, self._shape, order=0, mode="grid-constant", cval=beyond
        )
        # Sampling alone could step over a thin wall, or a rack's leg.
        thin = _centres(grid, chosen & ~ndimage.binary_erosion(chosen))
        cells[self.cells_at(self.frame.inverse().transform(thin))] = True
        return cells


def _centres(grid: OccupancyGrid, chosen: Mask) -> Floats:
    return grid.origin.transform((np.argwhere(chosen)[:, ::-1] + 0.5) * grid.resolution)


def _skew(walls: Floats, resolution: float) -> float:
    """The turn, within 45 degrees either way, that lines most of the walls up with the axes."""
    if not len(walls):
        return 0.0
    rng = np.random.default_rng(0)
    walls = rng.permutation(walls)[:MOST_WALL_POINTS]
    walls += rng.uniform(-resolution / 2, resolution / 2, walls.shape)  # or the cells' own rows would win

    def sharpness(yaw: float, band: float) -> float:
        bands = (Pose(yaw=-yaw).transform(walls) // band).astype(int)
        return float(sum((np.bincount(axis - axis.min()) ** 2).sum() for axis in bands.T))

    rough = max(np.radians(np.arange(-45, 45)), key=lambda yaw: sharpness(yaw, max(0.3, resolution)))
    best = max(rough + np.radians(np.arange(-1, 1, 0.05)), key=lambda yaw: sharpness(yaw, max(0.1, resolution)))
    return float(best) if abs(best) > SQUARE_ENOUGH else 0.0


def spans(is_open: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For each open cell, how many more are open below it, and how many above."""
    rows = np.arange(len(is_open), dtype=np.int32)[:, None]
    below, above = (rows - np.maximum.accumulate(np.where(side, 0, rows)) - 1 for side in (is_open, is_open[::-1]))
    return below, above[::-1]
