from itertools import combinations_with_replacement, pairwise, permutations

import numpy as np
import pytest

from agv_swarm.allocation.colony import Colony, Share
from agv_swarm.allocation.plans import Problem


def random_problem(seed, robots, orders):
    rng = np.random.default_rng(seed)
    starts, pickups, dropoffs = (rng.integers(0, 500, (count, 2)) for count in (robots, orders, orders))
    to_pickup = abs(np.vstack([starts, dropoffs])[:, None] - pickups).sum(axis=2)
    return Problem(to_pickup + abs(pickups - dropoffs).sum(axis=1), rng.integers(1, 4, orders))


def cost(problem, plan):
    robots, total = len(problem.steps) - len(problem.weights), 0
    for robot, orders in plan:
        ends = np.cumsum(
            [problem.steps[step] for step in zip([robot, *(robots + o for o in orders)], orders, strict=False)]
        )
        total += sum(problem.weights[list(orders)] * ends)
    return total


def every_plan(robots, orders):
    for sequence in permutations(range(orders)):
        for cuts in combinations_with_replacement(range(orders + 1), robots - 1):
            yield [(robot, sequence[a:b]) for robot, (a, b) in enumerate(pairwise((0, *cuts, orders)))]


def search(colony, problem, rounds=1, heard=()):
    orders = len(problem.weights)
    for _ in range(rounds):
        plan = colony.search(problem, range(len(problem.steps) - orders), range(orders), heard)
    return plan


@pytest.mark.parametrize("seed", range(6))
def test_a_small_batch_is_solved_exactly(seed):
    problem = random_problem(seed, robots=3, orders=5)
    plan = search(Colony(np.random.default_rng(0)), problem, rounds=5)
    assert cost(problem, plan) == min(cost(problem, other) for other in every_plan(3, 5))


def test_every_order_is_planned_once_and_rounds_never_make_it_worse():
    problem, colony = random_problem(0, robots=6, orders=40), Colony(np.random.default_rng(0))
    plans = [search(colony, problem) for _ in range(20)]
    assert all(sorted(order for share in plan for order in share.orders) == list(range(40)) for plan in plans)
    costs = [cost(problem, plan) for plan in plans]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < costs[0]


def test_a_better_plan_from_a_peer_is_taken_up():
    problem = random_problem(1, robots=6, orders=40)
    expert = search(Colony(np.random.default_rng(0)), problem, rounds=60)
    assert cost(problem, search(Colony(np.random.default_rng(1)), problem, heard=[expert])) <= cost(problem, expert)


def test_colonies_settle_a_tie_the_same_way():
    problem = Problem(np.full((3, 1), 100), np.ones(1, np.int64))
    mine, theirs = (Share(0, (0,)),), (Share(1, (0,)),)
    plans = {
        search(Colony(np.random.default_rng(0)), problem, heard=heard) for heard in ([mine, theirs], [theirs, mine])
    }
    assert len(plans) == 1


def test_a_plan_that_names_strangers_and_repeats_is_put_right():
    problem = random_problem(2, robots=2, orders=3)
    plan = search(Colony(np.random.default_rng(0)), problem, heard=[(Share(0, (1, 1, 77)), Share(9, (0, 2)))])
    assert sorted(order for share in plan for order in share.orders) == [0, 1, 2]
