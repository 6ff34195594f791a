"""What a plan costs, and local search on it.

A plan is a table with a row for each robot: the orders that it serves, in turn, and then `END` to fill the row.
"""

from typing import NamedTuple

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Ints

END = -1


class Problem(NamedTuple):
    """In whole tenths of a second, so that every peer ranks plans alike."""

    # [before, order]: the time from finishing one thing to finishing that order next. Rows are the robots, as they
    # are now, and then the orders.
    steps: Ints
    weights: Ints  # what each order's waiting costs


@kernel
def row_length(row: Ints) -> int:
    length = 0
    while row[length] != END:
        length += 1
    return length


@kernel
def row_cost(problem: Problem, robot: int, row: Ints) -> int:
    """The weighted sum of the times at which a robot delivers its orders."""
    robots = len(problem.steps) - len(problem.weights)
    cost = clock = 0
    before = robot
    for order in row:
        if order == END:
            break
        clock += problem.steps[before, order]
        cost += problem.weights[order] * clock
        before = robots + order
    return cost


@kernel
def plan_cost(problem: Problem, plan: Ints) -> int:
    cost = 0
    for robot in range(len(plan)):
        cost += row_cost(problem, robot, plan[robot])
    return cost


@kernel
def insert_best(problem: Problem, plan: Ints, order: int) -> None:
    """Put an order where it adds least cost."""
    robots = len(plan)
    least, best_robot, best_slot = np.iinfo(np.int64).max, 0, 0
    for robot in range(robots):
        row = plan[robot]
        length = row_length(row)
        weight_behind = 0
        for later in row[:length]:
            weight_behind += problem.weights[later]
        clock, before = 0, robot
        for slot in range(length + 1):
            added = problem.weights[order] * (clock + problem.steps[before, order])
            if slot < length:
                after = row[slot]
                detour = (
                    problem.steps[before, order] + problem.steps[robots + order, after] - problem.steps[before, after]
                )
                added += weight_behind * detour
                clock += problem.steps[before, after]
                before, weight_behind = robots + after, weight_behind - problem.weights[after]
            if added < least:
                least, best_robot, best_slot = added, robot, slot
    row = plan[best_robot]
    for slot in range(row_length(row), best_slot, -1):
        row[slot] = row[slot - 1]
    row[best_slot] = order


@kernel
def improve(problem: Problem, plan: Ints, passes: int) -> None:
    cost = plan_cost(problem, plan)
    for _ in range(passes):
        _move_orders(problem, plan)
        _trade_tails(problem, plan)
        cost, before = plan_cost(problem, plan), cost
        if cost == before:
            break


@kernel
def _move_orders(problem: Problem, plan: Ints) -> None:
    for robot in range(len(plan)):
        row = plan[robot]
        for slot in range(row_length(row)):
            order = row[slot]
            if order != END:
                for later in range(slot, row_length(row)):
                    row[later] = row[later + 1]
                insert_best(problem, plan, order)


@kernel
def _trade_tails(problem: Problem, plan: Ints) -> None:
    """Let two robots swap all their orders from some slot on, or just the ones in that slot."""
    for one in range(len(plan)):
        for slot in range(len(problem.weights)):
            if plan[one, slot] == END:
                break
            for other in range(len(plan)):
                if other != one and (slot == 0 or plan[other, slot - 1] != END):
                    longest = max(row_length(plan[one]), row_length(plan[other]))
                    _try_swap(problem, plan, one, other, slot, longest)
                    if plan[one, slot] != END and plan[other, slot] != END:
                        _try_swap(problem, plan, one, other, slot, slot + 1)


@kernel
def _try_swap(problem: Problem, plan: Ints, one: int, other: int, start: int, end: int) -> None:
    before = row_cost(problem, one, plan[one]) + row_cost(problem, other, plan[other])
    _swap(plan[one], plan[other], start, end)
    if row_cost(problem, one, plan[one]) + row_cost(problem, other, plan[other]) >= before:
        _swap(plan[one], plan[other], start, end)


@kernel
def _swap(one: Ints, other: Ints, start: int, end: int) -> None:
    for slot in range(start, end):
        one[slot], other[slot] = other[slot], one[slot]
