"""Straight lines along one axis of the floor, chosen greedily. Where those of the two axes cross, they make a network.

A line is worth most beside a wall or a rack, since that packs the most lanes into an aisle and passes the loads.
Open floor gets a wider mesh.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from agv_core.geometry import Point
from agv_layout.generate.floor import Floor, Mask, spans

COMFORT = 0.35  # m of room beyond what turning takes, where there is that much
TOLERANCE = 0.2  # m off the ideal place, at which a lane has lost most of its worth
# What a metre of lane is worth, where it is 1 in the ideal place beside a wall.
OPEN_FLOOR = 0.4
NARROWS = 5.0  # where there is no room to turn, only the middle will do
WORTHWHILE = 0.25


class Line(NamedTuple):
    axis: int  # 0 along x, 1 along y
    across: float
    low: float
    high: float

    def at(self, along: float) -> Point:
        return (self.across, along) if self.axis else (along, self.across)


def lay_lines(floor: Floor, axis: int, reserved: Mask, stations: Sequence[Point], mesh: float) -> list[Line]:
    """Lines go through the stations first. None enters the reserved cells, and they are `mesh` m apart in the open."""
    rows = _Rows(floor, axis, reserved, mesh)
    return [*rows.through([point[::-1] if axis else point for point in stations]), *rows.the_rest()]


class _Run(NamedTuple):
    row: int
    first: int
    end: int


class _Rows:
    """The floor, transposed if need be, so that lines run along the rows."""

    def __init__(self, floor: Floor, axis: int, reserved: Mask, mesh: float) -> None:
        room, reserved = (np.ascontiguousarray(cells.T if axis else cells) for cells in (floor.room, reserved))
        self._floor, self._axis = floor, axis
        self._pitch, self._mesh = math.ceil(floor.least_pitch / floor.cell), math.ceil(mesh / floor.cell)
        self._turnable = (room >= floor.reach) & ~reserved
        best_beside = ndimage.maximum_filter1d(room, 2 * round((floor.reach - floor.half_width) / floor.cell) + 5, 0)
        narrows = (room >= floor.half_width) & (best_beside < floor.reach) & ~reserved
        self._is_free = self._turnable | narrows
        self._worth = np.where(narrows, NARROWS * _closeness(3 * (best_beside - room)), self._beside_walls())
        self._is_unserved = self._turnable.copy()

    def through(self, stations: list[Point]) -> Iterator[Line]:
        """The longest first, and those with several stations before those."""
        cells = [(int(across / self._floor.cell), int(along / self._floor.cell)) for along, across in stations]
        runs = [self._run_through(*cell) for cell in cells]
        shared = Counter(runs)
        order = sorted((-shared[run] * (run.end - run.first), i) for i, run in enumerate(runs) if run)
        for _, i in order:
            if run := self._run_through(*cells[i]):
                yield self._take(run)._replace(across=stations[i][1])

    def the_rest(self) -> Iterator[Line]:
        whole_rows = (_Run(row, 0, self._is_free.shape[1]) for row in range(len(self._is_free)))
        queue = sorted((-self._value(run), run) for row in whole_rows for run in self._runs(row))
        while queue:
            rank, run = heapq.heappop(queue)
            # Taking a line only ever lowers the value of others, so one that has kept its value is the best.
            for part in self._runs(run):
                if (value := self._value(part)) < WORTHWHILE * (part.end - part.first):
                    continue
                if value >= -rank:
                    yield self._take(part)
                else:
                    heapq.heappush(queue, (-value, part))

    def _beside_walls(self) -> NDArray[np.float32]:
        floor = self._floor
        below, above = (side.astype(np.float32) * np.float32(floor.cell) for side in spans(self._turnable))
        width = below + above
        for_a_pair = np.maximum((width - floor.least_pitch) / 4, (width - floor.pitch) / 2).clip(max=COMFORT)
        ideal = np.where(width < floor.least_pitch + 2 * floor.cell, width / 2, for_a_pair)
        return _closeness(np.minimum(below, above) - ideal)

    def _runs(self, within: _Run) -> Iterator[_Run]:
        """The free stretches, cut back to where a robot can turn."""
        row, start, stop = within
        edges = start + np.flatnonzero(np.diff(self._is_free[row, start:stop], prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            turns = np.flatnonzero(self._turnable[row, first:end])
            if len(turns) and turns[-1] - turns[0] >= self._pitch:
                yield _Run(row, first + int(turns[0]), first + int(turns[-1]) + 1)

    def _run_through(self, row: int, column: int) -> _Run | None:
        return next(
            (run for run in self._runs(_Run(row, 0, self._is_free.shape[1])) if run.first <= column < run.end), None
        )

    def _value(self, run: _Run) -> float:
        cells = run.row, slice(run.first, run.end)
        return float(self._worth[cells].sum() + OPEN_FLOOR * np.count_nonzero(self._is_unserved[cells]))

    def _take(self, run: _Run) -> Line:
        for cells, rows in ((self._is_free, self._pitch), (self._is_unserved, self._mesh)):
            cells[max(run.row - rows + 1, 0) : run.row + rows, run.first : run.end] = False
        return Line(self._axis, *map(self._floor.centre, (run.row, run.first, run.end - 1)))


def _closeness(error: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.exp(-np.square(error / TOLERANCE).clip(max=30), dtype=np.float32)
