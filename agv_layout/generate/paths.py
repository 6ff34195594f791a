"""Lanes at any angle, for where the straight lines do not reach: a slanting corridor, or doors that do not line up."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Point
from agv_layout.generate.floor import Floor
from agv_layout.generate.lines import COMFORT

FIRST_SEARCH = 3.0  # m round the start; it doubles until there is a way
CRAMPED = 10.0  # what a metre costs on top, for each metre of room that it lacks


def find_path(floor: Floor, sources: Floats, targets: Floats, is_local: bool = False) -> list[Point] | None:
    """The corners of a short way from one of the sources to one of the targets, with room to turn at each."""
    if not (len(sources) and len(targets)):
        return None
    starts, goals = (np.column_stack(floor.cells_at(points)) for points in (sources, targets))
    margin = round(FIRST_SEARCH / floor.cell)
    nearest = starts[cKDTree(goals).query(starts)[0].argmin()]
    while True:
        low, high = (nearest - margin).clip(0), np.minimum(nearest + margin + 1, floor.room.shape)
        if (
            cells := _search(floor, floor.room[low[0] : high[0], low[1] : high[1]], starts - low, goals - low)
        ) is not None:
            return _straighten(
                floor, [(floor.centre(column), floor.centre(row)) for row, column in (cells + low).tolist()]
            )
        if is_local or margin > max(floor.room.shape):
            return None
        margin *= 2


def _search(floor: Floor, room: np.ndarray, starts: np.ndarray, goals: np.ndarray) -> np.ndarray | None:
    cells = np.argwhere(room >= floor.half_width)
    numbers = np.full(np.add(room.shape, 2), -1)  # with a border, for looking past the edge
    numbers[*(cells + 1).T] = np.arange(len(cells))
    first, last = (np.setdiff1d(numbers[*(ends + 1).clip(0, np.add(room.shape, 1)).T], -1) for ends in (starts, goals))
    if not (len(first) and len(last)):
        return None
    costs = 1 + CRAMPED * (floor.reach + COMFORT - room[*cells.T]).clip(0)
    steps = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    beside = np.array([numbers[*(cells + 1 + step).T] for step in steps])
    step, tails = np.nonzero(beside >= 0)
    weights = costs[tails] * np.hypot(*steps.T)[step]
    links = sparse.csr_matrix((weights, (tails, beside[step, tails])), (len(cells), len(cells)))
    totals, previous, _ = csgraph.dijkstra(links, False, first, return_predecessors=True, min_only=True)
    path = [last[totals[last].argmin()]]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return cells[path[::-1]] if np.isfinite(totals[path[0]]) else None


def _straighten(floor: Floor, path: Sequence[Point]) -> list[Point] | None:
    """Each leg goes as far as it can without coming much nearer to a wall than the path did."""
    rooms = floor.room[floor.cells_at(list(path))]
    can_turn = [*np.flatnonzero(rooms[:-1] >= floor.reach).tolist(), len(path) - 1]
    corners = [0]
    while (here := corners[-1]) < len(path) - 1:
        least = np.minimum.accumulate(rooms[here:]).clip(max=floor.reach + COMFORT / 2) - 2 * floor.cell
        least = least.clip(floor.half_width - floor.cell / 2)
        ahead = (end for end in reversed(can_turn) if end > here)
        end = next((end for end in ahead if floor.room_along(path[here], path[end]) >= least[end - here]), None)
        if end is None:
            return None
        corners.append(end)
    return [path[corner] for corner in corners]
