"""One robot's colony: its trails and its best plan, carried over from round to round as robots and orders change."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agv_comms.frames import MAX_BODY_BYTES
from agv_comms.wire import WireError
from agv_core.compiled import kernel
from agv_core.geometry import Ints
from agv_swarm.allocation.ants import TRAILS, forage, lay
from agv_swarm.allocation.plans import END, Problem, Records, complete, merge

TAG = np.dtype("<u4")
ROOM = MAX_BODY_BYTES - 10  # for the three fields of a plan


@dataclass(frozen=True)
class ColonySettings:
    effort: int = 200_000  # a round at most, as `forage` counts it
    effort_an_order: int = 6_000
    full_effort_up_to: int = 24  # robots; more share the same effort out
    faintest_trail: float = 0.1  # of the strongest, so that no choice is ever ruled out. At 1, trails say nothing.
    evaporation: float = 0.3  # a round
    least_effort: float = (
        0.1  # of the above, to which it falls while no order comes or goes and nothing better is found
    )


class Plan(NamedTuple):
    """Rows of a plan as they are stored and sent, with tags for robots and orders."""

    robots: bytes = b""
    lengths: bytes = b""  # of each one's row
    orders: bytes = b""

    def check(self) -> None:
        if (len(self.robots), len(self.orders)) != (TAG.itemsize * len(self.lengths), TAG.itemsize * sum(self.lengths)):
            raise WireError("a plan's rows do not add up")

    def first_of(self, robot: int) -> int | None:
        """The tag of the order that it gives a robot first."""
        rows = np.flatnonzero(np.frombuffer(self.robots, TAG) == robot)
        if not len(rows) or not self.lengths[rows[0]]:
            return None
        return int(np.frombuffer(self.orders, TAG)[sum(self.lengths[: rows[0]])])


class Colony:
    def __init__(self, rng: np.random.Generator, settings: ColonySettings) -> None:
        self._rng = rng
        self._settings = settings
        self._trails = np.full(TRAILS, settings.faintest_trail, float)
        self._best = Plan()
        self._keenness = 1.0
        self._searched = b""  # the tags of the last round's orders

    def update(self, problem: Problem, heard: Iterable[Plan]) -> Ints:
        """Bring the best plan up to date, and take in what is better in other colonies' plans."""
        table = _overlay(problem, np.full((len(problem.robots), problem.depth + 1), END), self._best)
        for plan in heard:
            theirs = _overlay(problem, table, plan)
            lay(problem, self._trails, theirs, self._settings.evaporation / 4)
            merge(problem, table, theirs)
        self._best = write(problem, table, np.arange(len(table)))
        return table

    def search(self, problem: Problem, table: Ints, home: int) -> Ints | None:
        """One round of the ants, from what `update` returned. Returns a better table, if they find one."""
        settings, better = self._settings, table.copy()
        np.maximum(self._trails * (1 - settings.evaporation), settings.faintest_trail, out=self._trails)
        lay(problem, self._trails, table, settings.evaporation)
        if (orders := problem.orders["tag"].tobytes()) != self._searched:
            self._searched, self._keenness = orders, 1.0
        share = self._keenness * min(settings.full_effort_up_to / len(problem.robots), 1)
        effort = share * min(settings.effort, settings.effort_an_order * len(problem.orders))
        if not forage(problem, self._trails, better, home, round(effort), self._rng):
            self._keenness = max(self._keenness / 2, settings.least_effort)
            return None
        self._best, self._keenness = write(problem, better, np.arange(len(better))), 1.0
        return better


def write(problem: Problem, table: Ints, robots: Ints, room: float = np.inf) -> Plan:
    """Those robots' rows that are not empty, as many as fit in so many bytes."""
    robots = robots[table[robots, 0] != END]
    lengths = (table[robots] != END).sum(axis=1)
    count = np.searchsorted(np.cumsum(TAG.itemsize * (lengths + 1) + 1), room, "right")
    rows = table[robots[:count]]
    return Plan(
        problem.robots["tag"][robots[:count]].astype(TAG).tobytes(),
        lengths[:count].astype(np.uint8).tobytes(),
        problem.orders["tag"][rows[rows != END]].astype(TAG).tobytes(),
    )


def _overlay(problem: Problem, table: Ints, plan: Plan) -> Ints:
    """A table with the plan's rows in place of its own, less what has gone, and with what is missing put in."""
    robots, orders = np.frombuffer(plan.robots, TAG), np.frombuffer(plan.orders, TAG)
    overlaid = _replace_rows(problem, table, robots, np.frombuffer(plan.lengths, np.uint8), orders)
    complete(problem, overlaid)
    return overlaid


@kernel
def _replace_rows(
    problem: Problem, table: Ints, robots: NDArray[np.uint32], lengths: NDArray[np.uint8], orders: NDArray[np.uint32]
) -> Ints:
    result, filled = np.full(table.shape, END), np.zeros(len(table), np.int64)
    is_named, is_taken = np.zeros(len(table), np.bool_), np.zeros(len(problem.orders), np.bool_)
    end = 0
    for row in range(len(robots)):
        robot, start, end = _find(problem.robots, robots[row]), end, end + lengths[row]
        if robot != END:
            is_named[robot] = True
            for place in range(start, end):
                _append(result, filled, is_taken, robot, _find(problem.orders, orders[place]))
    for robot in range(len(table)):
        for slot in range(0 if is_named[robot] else problem.depth):
            _append(result, filled, is_taken, robot, table[robot, slot])
    return result


@kernel
def _append(table: Ints, filled: Ints, is_taken: NDArray[np.bool_], robot: int, order: int) -> None:
    if order != END and not is_taken[order] and filled[robot] < table.shape[1] - 1:
        table[robot, filled[robot]], is_taken[order] = order, True
        filled[robot] += 1


@kernel
def _find(records: Records, tag: int) -> int:
    low, high = 0, len(records)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if records[middle]["tag"] < tag else (low, middle)
    return low if low < len(records) and records[low]["tag"] == tag else END
