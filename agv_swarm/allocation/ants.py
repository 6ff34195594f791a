"""The ant colony: a MAX-MIN ant system (Stuetzle and Hoos, 2000) with local search.

A trail is laid on "this order comes straight after that one", or "first, for that robot": the cells of `Problem.steps`.
"""

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_swarm.allocation.plans import END, Problem, improve, plan_cost

FAINTEST = 0.02  # of the strongest trail, so that no choice is ever ruled out
EVAPORATION = 0.1  # a round
PASSES = 3  # of local search on each ant's plan
PATIENCE = 30  # tenths of a second: an order that would end this much later than the earliest is far less tempting


@kernel
def forage(problem: Problem, trails: Floats, best: Ints, ants: int, rng: np.random.Generator) -> Ints:
    """Let some ants each build a plan, and return the cheapest of those and `best`."""
    least = plan_cost(problem, best)
    plan = np.empty_like(best)
    for _ in range(ants):
        _walk(problem, trails, plan, rng)
        improve(problem, plan, PASSES)
        cost = plan_cost(problem, plan)
        if cost < least:
            least, best = cost, plan.copy()
    return best


@kernel
def lay(trails: Floats, plan: Ints, amount: float) -> None:
    for robot in range(len(plan)):
        before = robot
        for order in plan[robot]:
            if order == END:
                break
            trails[before, order] = min(trails[before, order] + amount, 1.0)
            before = len(plan) + order


def evaporate(trails: Floats) -> None:
    np.maximum(trails * (1 - EVAPORATION), FAINTEST, out=trails)


@kernel
def _walk(problem: Problem, trails: Floats, plan: Ints, rng: np.random.Generator) -> None:
    """Append one order at a time to some robot's row, favouring strong trails and early deliveries."""
    robots, orders = len(plan), len(problem.weights)
    plan[:] = END
    clocks, lengths, tails = np.zeros(robots, np.int64), np.zeros(robots, np.int64), np.arange(robots)
    waiting = np.arange(orders)
    appeal = np.empty((orders, robots))
    for left in range(orders, 0, -1):
        for i in range(left):
            for robot in range(robots):
                appeal[i, robot] = clocks[robot] + problem.steps[tails[robot], waiting[i]]
        earliest, total = appeal[:left].min(), 0.0
        for i in range(left):
            for robot in range(robots):
                lateness = 1 + (appeal[i, robot] - earliest) / PATIENCE
                total += trails[tails[robot], waiting[i]] * problem.weights[waiting[i]] / lateness**4
                appeal[i, robot] = total
        i, robot = divmod(int(np.searchsorted(appeal[:left].ravel(), rng.random() * total)), robots)
        order, waiting[i] = waiting[i], waiting[left - 1]
        clocks[robot] += problem.steps[tails[robot], order]
        plan[robot, lengths[robot]] = order
        lengths[robot] += 1
        tails[robot] = robots + order
