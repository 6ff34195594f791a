"""The occupancy grid, laid out as in ROS's nav_msgs/OccupancyGrid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from agv_core.geometry import Floats, Pose

FREE = 0
OCCUPIED = 100
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    cells: NDArray[np.int8]  # [row, column]; columns run along the origin's x axis, rows along its y axis
    resolution: float  # m a cell
    origin: Pose  # the outer corner of cell (0, 0), in the map's frame. It may be turned.

    @property
    def size(self) -> tuple[float, float]:
        """Metres along the origin's x and y axes."""
        rows, columns = self.cells.shape
        return columns * self.resolution, rows * self.resolution

    @cached_property
    def walls(self) -> Floats:
        """The centres of the occupied cells, in the map's frame."""
        return self.origin.transform((np.argwhere(self.cells == OCCUPIED)[:, ::-1] + 0.5) * self.resolution)

    def is_like(self, other: "OccupancyGrid") -> bool:
        """The same map, but for the digits that a file or a message drops."""
        gaps = self.resolution - other.resolution, *self.origin.relative(other.origin)
        return max(map(abs, gaps)) < 1e-6 and np.array_equal(self.cells, other.cells)

    def covers(self, points: Floats) -> NDArray[np.bool_]:
        """Whether each point is on the map."""
        local = self.origin.inverse().transform(points)
        return np.asarray(((local >= 0) & (local <= self.size)).all(axis=1))

    def at(self, points: Floats) -> NDArray[np.int8]:
        """The cell under each point. Off the map, it is unknown."""
        columns, rows = (self.origin.inverse().transform(points) / self.resolution).astype(int).T
        height, width = self.cells.shape
        return np.where(self.covers(points), self.cells[rows.clip(0, height - 1), columns.clip(0, width - 1)], UNKNOWN)

    def clearance(self, points: Floats) -> Floats:
        """The distance from each point to the centre of the nearest occupied cell."""
        return self._wall_tree.query(points)[0]

    @cached_property
    def _wall_tree(self) -> "scipy.spatial.cKDTree":
        return scipy.spatial.cKDTree(self.walls)  # imported only now: it takes longer than reading most files
