"""One robot's colony: its trails and its best plan, carried over from round to round as robots and orders change."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Ints
from agv_swarm.allocation.ants import EVAPORATION, FAINTEST, PASSES, evaporate, forage, lay
from agv_swarm.allocation.plans import END, Problem, improve, insert_best, plan_cost

WORK = 400_000  # choices that a round's ants may weigh between them
MOST_ANTS = 8


class Share(NamedTuple):
    robot: int
    orders: tuple[int, ...]


Plan = tuple[Share, ...]


class Colony:
    def __init__(self, rng: np.random.Generator) -> None:
        self.best: Plan = ()
        self._rng = rng
        self._robots: Sequence[int] = ()
        self._orders: Sequence[int] = ()
        self._trails: Floats = np.empty((0, 0))

    def search(self, problem: Problem, robots: Sequence[int], orders: Sequence[int], heard: Iterable[Plan]) -> Plan:
        """One round. `robots` and `orders` name the problem's rows, and `heard` are other colonies' best plans."""
        self._carry_trails_over(robots, orders)
        tables = [self._table(problem, plan) for plan in {self.best, *heard}]
        best = min(tables, key=lambda table: (plan_cost(problem, table), table.tolist())).copy()
        improve(problem, best, PASSES)
        ants = min(WORK // (len(robots) * len(orders) ** 2) + 1, len(orders) - 1, MOST_ANTS)
        best = forage(problem, self._trails, best, ants, self._rng)

        evaporate(self._trails)
        lay(self._trails, best, EVAPORATION)
        for table in tables:
            lay(self._trails, table, EVAPORATION / len(tables))
        rows = ([orders[order] for order in row if order != END] for row in best.tolist())
        self.best = tuple(Share(robot, tuple(row)) for robot, row in zip(robots, rows, strict=True) if row)
        return self.best

    def _table(self, problem: Problem, plan: Plan) -> Ints:
        """A plan that may be out of date, less what has gone, and with what is new put in where it costs least."""
        table = np.full((len(self._robots), len(self._orders) + 1), END)
        missing = {order: column for column, order in enumerate(self._orders)}
        shares = dict(plan)
        for row, robot in zip(table, self._robots, strict=True):
            if robot in shares:
                kept = [missing.pop(order) for order in shares[robot] if order in missing]
                row[: len(kept)] = kept
        for column in missing.values():
            insert_best(problem, table, column)
        return table

    def _carry_trails_over(self, robots: Sequence[int], orders: Sequence[int]) -> None:
        if (robots, orders) == (self._robots, self._orders):
            return
        # Position -1 finds the row and column of faint trails that the padding adds, for whatever is new.
        columns = _positions(orders, self._orders)
        rows = np.concatenate(
            [_positions(robots, self._robots), np.where(columns < 0, -1, columns + len(self._robots))]
        )
        self._trails = np.pad(self._trails, (0, 1), constant_values=FAINTEST)[np.ix_(rows, columns)]
        self._robots, self._orders = robots, orders


def _positions(names: Sequence[int], among: Sequence[int]) -> Ints:
    positions = {name: position for position, name in enumerate(among)}
    return np.array([positions.get(name, -1) for name in names])
