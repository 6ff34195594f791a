"""The cheapest path over a grid, for a body of a given size."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Point
from agv_core.grid import FREE, OccupancyGrid
from agv_core.vehicle import Vehicle
from agv_nav.safety import MARGIN

COMFORT = 0.35  # m beyond the turning circle, from where on more room is worth no detour
SNUG_COST = 2.0  # extra, for each metre at the edge of the turning circle
SQUEEZE_COST = 12.0  # extra, for each metre where the body only just fits, and cannot turn
CHANGE_COST = 1.15  # factor away from the previous path, or the robot dithers between two that are alike
FAMILIAR = 4  # cells to each side of the previous path
SMOOTHING = 2.5  # cells
NO_PATH = np.empty((0, 2))


def find_path(
    occupied: NDArray[np.bool_],
    cell: float,
    start: Point,
    goal: Point,
    tolerance: float,
    vehicle: Vehicle,
    previous: Floats = NO_PATH,
) -> Floats | None:
    """Rows of (x, y) from the start to near the goal or, if that is off the grid, to the best place to leave it.

    All are in metres from the grid's corner.
    """
    clearance = distance_transform_edt(~occupied) * cell if occupied.any() else np.full(occupied.shape, 1e3)
    fits, turns = vehicle.width / 2 + MARGIN, vehicle.radius + MARGIN
    (start_x, start_y), (goal_x, goal_y) = np.divide([start, goal], cell) - 0.5
    tolls = _tolls(clearance, fits, turns, previous / cell)
    cells = _a_star(clearance, tolls, fits, round(start_x), round(start_y), goal_x, goal_y, max(tolerance / cell, 0.75))
    if not len(cells):
        return None
    path = np.vstack([start, (cells[1:] + 0.5) * cell])
    # Mirrored through its ends, the path keeps them when it is smoothed.
    padded = np.pad(path, ((len(path), len(path)), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, SMOOTHING, axis=0, mode="nearest")[len(path) : -len(path)]


def find_route(grid: OccupancyGrid, start: Point, goal: Point, vehicle: Vehicle) -> Floats | None:
    """Through the free cells of a whole map, coarsely. In the map's frame."""
    stride = max(int(vehicle.width / 5 / grid.resolution), 1)
    blocked = grid.cells != FREE
    for axis in (0, 1):
        blocked = np.logical_or.reduceat(blocked, np.arange(0, blocked.shape[axis], stride), axis)
    ends = grid.origin.inverse().transform(np.array([start, goal]))
    if (ends < 0).any() or (ends >= grid.size).any():
        return None
    path = find_path(blocked, stride * grid.resolution, tuple(ends[0]), tuple(ends[1]), vehicle.radius, vehicle)
    return None if path is None else grid.origin.transform(path)


@kernel
def _a_star(
    clearance: Floats, tolls: Floats, fits: float, x: int, y: int, goal_x: float, goal_y: float, tolerance: float
) -> Floats:
    """Rows of (column, row); none if there is no way. From a cell that is too tight, any step to more room is open."""
    rows, columns = clearance.shape
    goal_outside = not (0 <= goal_x + 0.5 < columns and 0 <= goal_y + 0.5 < rows)
    costs, parents = np.full((rows, columns), np.inf), np.full(rows * columns, -1)
    done = np.zeros((rows, columns), np.bool_)
    costs[y, x] = 0.0
    frontier = [(0.0, y * columns + x)]
    while frontier:
        index = heapq.heappop(frontier)[1]
        y, x = divmod(index, columns)
        if done[y, x]:
            continue
        done[y, x] = True
        at_edge = x in (0, columns - 1) or y in (0, rows - 1)
        if math.hypot(goal_x - x, goal_y - y) <= tolerance or (goal_outside and at_edge):
            return _trace_back(parents, index, columns)
        for row in range(max(y - 1, 0), min(y + 2, rows)):
            for column in range(max(x - 1, 0), min(x + 2, columns)):
                room = clearance[row, column]
                if done[row, column] or (room < fits and room <= clearance[y, x]):
                    continue
                cost = costs[y, x] + (math.sqrt(2) if row != y and column != x else 1.0) * tolls[row, column]
                if cost < costs[row, column]:
                    costs[row, column], parents[row * columns + column] = cost, index
                    to_go = math.sqrt((goal_x - column) ** 2 + (goal_y - row) ** 2)
                    heapq.heappush(frontier, (cost + to_go, row * columns + column))
    return np.empty((0, 2))


@kernel
def _tolls(clearance: Floats, fits: float, turns: float, previous: Floats) -> Floats:
    """The cost of crossing each cell; 1 at best."""
    factors = np.full(clearance.shape, CHANGE_COST if len(previous) else 1.0)
    for x, y in previous:
        column, row = max(int(x), FAMILIAR), max(int(y), FAMILIAR)
        factors[row - FAMILIAR : row + FAMILIAR + 1, column - FAMILIAR : column + FAMILIAR + 1] = 1.0
    snug = np.maximum(1 - (clearance - turns) / COMFORT, 0.0)
    return factors * (
        1 + SNUG_COST * snug * snug + SQUEEZE_COST * np.maximum((turns - clearance) / (turns - fits), 0.0)
    )


@kernel
def _trace_back(parents: NDArray[np.int64], index: int, columns: int) -> Floats:
    trail = [index]
    while parents[trail[-1]] >= 0:
        trail.append(parents[trail[-1]])
    cells = np.empty((len(trail), 2))
    for i, index in enumerate(trail[::-1]):
        cells[i, 1], cells[i, 0] = divmod(index, columns)
    return cells
