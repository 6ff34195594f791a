"""The cells of a map that scans keep contradicting, and for how long they have."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_nav.mcl.field import Field, Table

Window = tuple[slice, slice]  # rows and columns

PERIOD = 20  # s, the unit of time in the tables
REACH = 10.0  # m from the scanner
TOLERANCE = 0.15  # m from a wall's face, within which a return is of that wall
UPHELD = 0.07  # m round such a return, within which no wall is in dispute
ONE_SURFACE = 0.25  # m between neighbouring returns, at most
HIT, PASS = 2, -1  # what a beam adds to the score of a cell that it ends in, and of one that it crosses
FIRM, FULL = 3, 12  # scores: enough to count, and the most that is kept


class Evidence(NamedTuple):
    """Tables of the map's shape."""

    scores: NDArray[np.int8]  # above 0 for a surface that the map lacks, below 0 for floor
    since: NDArray[np.uint16]  # the period in which the dispute began; the count wraps round
    ages: NDArray[np.uint8]  # periods from then to the latest scan that bore it out


class Disputes:
    def __init__(self, shape: tuple[int, ...], milestones: tuple[int, int]) -> None:
        """A dispute that reaches one of the milestones, in periods of age, is news."""
        self.evidence = Evidence(np.zeros(shape, np.int8), np.zeros(shape, np.uint16), np.zeros(shape, np.uint8))
        self._milestones = milestones
        self._news = _no_box()

    def observe(self, grid: OccupancyGrid, outline: Floats, now: float) -> None:
        """`outline` is the scanner and then its returns, in the grid's frame."""
        cell, distances = float(grid.resolution), Field.of(grid).distances
        period = int(now // PERIOD) & 0xFFFF
        _observe(grid.cells, distances, cell, outline / cell, *self.evidence, period, self._milestones, self._news)

    def settle(self, window: Window, changed: NDArray[np.bool_]) -> None:
        """These cells of the map have changed, so what was held against them is void."""
        self.evidence.scores[window][changed] = 0

    def take_news(self) -> Window | None:
        """A window round the news since the last call."""
        (bottom, left, top, right), self._news = self._news.tolist(), _no_box()
        return (slice(bottom, top + 1), slice(left, right + 1)) if bottom <= top else None


def _no_box() -> Ints:
    return np.array([2**31, 2**31, -1, -1])


@kernel
def _observe(
    cells: NDArray[np.int8],
    distances: Table,
    cell: float,
    outline: Floats,
    scores: NDArray[np.int8],
    since: NDArray[np.uint16],
    ages: NDArray[np.uint8],
    period: int,
    milestones: tuple[int, int],
    news: Ints,
) -> None:
    def inside(x: float, y: float) -> bool:
        return 0 <= x < cells.shape[1] and 0 <= y < cells.shape[0]

    def vote(row: int, column: int, weight: int) -> None:
        score = scores[row, column]
        if score * weight < 0:
            scores[row, column] = max(score + weight, 0) if score > 0 else 0
        elif cells[row, column] != (OCCUPIED if weight > 0 else FREE):
            if not score:
                since[row, column], ages[row, column] = period, 0
            scores[row, column] = min(max(score + weight, -FULL), FULL)
            if abs(score + weight) >= FIRM:
                before, ages[row, column] = ages[row, column], min((period - since[row, column]) & 0xFFFF, 255)
                for milestone in milestones:
                    if before < milestone <= ages[row, column] and (weight > 0 or cells[row, column] != UNKNOWN):
                        news[0], news[1] = min(news[0], row), min(news[1], column)
                        news[2], news[3] = max(news[2], row), max(news[3], column)

    eye_x, eye_y, around = outline[0, 0], outline[0, 1], math.ceil(UPHELD / cell)
    last_x = last_y = math.inf  # the latest return that is of no wall
    for beam in range(1, len(outline) if inside(eye_x, eye_y) else 0):
        dx, dy = outline[beam, 0] - eye_x, outline[beam, 1] - eye_y
        length = math.hypot(dx, dy)
        dx, dy = dx / length, dy / length
        x, y = outline[beam, 0] + dx / 2, outline[beam, 1] + dy / 2  # a cell's face, not its middle, is the surface
        for back in range(int(max(length - REACH / cell, 1)), int(length)):
            if inside(x - back * dx, y - back * dy):
                row, column = int(y - back * dy), int(x - back * dx)
                if (cells[row, column] != FREE or scores[row, column]) and (row, column) != (int(y), int(x)):
                    vote(row, column, PASS)
        if not inside(x, y):
            continue
        if abs(distances[int(y), int(x)]) < TOLERANCE:
            for row in range(max(int(y) - around, 0), min(int(y) + around + 1, cells.shape[0])):
                for column in range(max(int(x) - around, 0), min(int(x) + around + 1, cells.shape[1])):
                    if scores[row, column] < 0:
                        scores[row, column] = 0
        elif length * cell < REACH:
            gap = math.hypot(last_x - x, last_y - y)
            vote(int(y), int(x), HIT)
            for step in range(1, int(gap) if gap * cell < ONE_SURFACE else 0):
                vote(int(y + (last_y - y) * step / gap), int(x + (last_x - x) * step / gap), HIT)
            last_x, last_y = x, y
