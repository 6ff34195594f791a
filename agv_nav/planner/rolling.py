"""A square of floor round the robot that remembers what the scanners saw, until they see it gone."""

import math

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Point, Pose
from agv_core.sensors import Scan
from agv_nav.raycast import beams_at

CELLS = 224  # along a side
SLACK = 16  # cells that the robot may stray from the middle before the grid rolls


class RollingGrid:
    def __init__(self, cell: float) -> None:
        self.cell = cell
        self.corner = np.zeros(2)  # of cell (0, 0), in the map's frame
        self._occupied = np.zeros((CELLS, CELLS), np.bool_)

    @property
    def reach(self) -> float:
        """From the robot to the nearest edge, at least."""
        return (CELLS / 2 - SLACK) * self.cell

    def add(self, scan: Scan, pose: Pose) -> None:
        self._roll_to(pose.point)
        x, y, yaw = pose.compose(scan.mount)
        ranges = np.where(scan.ranges > scan.min_range, np.minimum(scan.ranges, scan.max_range), 0.0) / self.cell
        column, row = ((x, y) - self.corner) / self.cell
        _clear(self._occupied, column, row, yaw + scan.first_angle, float(scan.angle_step), ranges)
        fill(self._occupied, (pose.transform(scan.points) - self.corner) / self.cell)

    def occupied(self, pose: Pose, points: Floats) -> NDArray[np.bool_]:
        """What is remembered, and these points of the robot's frame too."""
        self._roll_to(pose.point)
        occupied = self._occupied.copy()
        fill(occupied, (pose.transform(points) - self.corner) / self.cell)
        return occupied

    def _roll_to(self, point: Point) -> None:
        shift = np.rint((point - self.corner) / self.cell - CELLS / 2)
        if np.abs(shift).max() > SLACK:
            kept = np.argwhere(self._occupied)[:, ::-1] + 0.5 - shift
            self._occupied[:] = False
            fill(self._occupied, np.ascontiguousarray(kept))
            self.corner = self.corner + shift * self.cell


@kernel
def fill(occupied: NDArray[np.bool_], places: Floats) -> None:
    """Occupy the cells at these rows of (column, row), where they lie on the grid."""
    for column, row in places:
        if 0 <= column < occupied.shape[1] and 0 <= row < occupied.shape[0]:
            occupied[int(row), int(column)] = True


@kernel
def _clear(occupied: NDArray[np.bool_], x: float, y: float, first_angle: float, step: float, ranges: Floats) -> None:
    """Free the cells that the beams round them have all passed. Walking the beams would miss cells between them."""
    for row, column in np.argwhere(occupied):
        dx, dy = column + 0.5 - x, row + 0.5 - y
        beams = beams_at(math.atan2(dy, dx) - first_angle, step, ranges)
        if len(beams) and beams.min() > math.hypot(dx, dy) + 1:
            occupied[row, column] = False
