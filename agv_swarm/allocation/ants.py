"""The ants: a MAX-MIN ant system (Stuetzle and Hoos, 2000), in which each ant rebuilds only a part of the plan.

An ant takes a few robots that could serve one order, cuts their rows short, walks them anew, and moves single orders
to where they fit best. A trail is laid on "this order comes straight after that one". It has no say in a robot's first
step after the cut, which is where an ant tries something new; from there it holds together the runs of orders that have
proved good, whichever robot gets them.
"""

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_swarm.allocation.plans import (
    END,
    NEVER,
    Problem,
    finish_time,
    insert_best,
    owners,
    reluctance,
    row_end,
    row_length,
    team_cost,
)

TRAILS = 2**13  # cells. Pairs are hashed into them, so that orders come and go with nothing to resize.
LARGEST_TEAM = 4
GLIMPSE = 48  # orders of the backlog that one ant sees
EFFORT_AN_ANT = 400  # besides its steps


@kernel
def forage(problem: Problem, trails: Floats, plan: Ints, home: int, effort: int, rng: np.random.Generator) -> bool:
    """Improve the plan, and say whether that worked. `effort` counts the times that an order's finish is worked out.

    Every other ant starts from the `home` robot's row, which shares the search out among the colonies.
    """
    has_improved = False
    owner = owners(problem, plan)
    backlog = np.nonzero(owner == END)[0]
    trial = plan.copy()
    while effort > 0:
        team = _pick_team(problem, plan, home if rng.random() < 0.5 else _below(len(plan), rng), rng)
        pool = _cut_rows(trial, team, backlog, rng)
        effort -= EFFORT_AN_ANT + len(plan) + _walk(problem, trails, trial, team, pool, rng)
        effort -= _polish(problem, trial, team)
        if team_cost(problem, trial, team) < team_cost(problem, plan, team):
            _copy_rows(trial, plan, team)
            backlog, has_improved = np.nonzero(owners(problem, plan) == END)[0], True
        else:
            _copy_rows(plan, trial, team)
    return has_improved


@kernel
def lay(problem: Problem, trails: Floats, plan: Ints, amount: float) -> None:
    for robot in range(len(plan)):
        for slot in range(1, row_length(plan[robot])):
            cell = _cell(problem.orders[plan[robot, slot - 1]]["tag"], problem.orders[plan[robot, slot]]["tag"])
            trails[cell] = min(trails[cell] + amount, 1.0)


@kernel
def _pick_team(problem: Problem, plan: Ints, leader: int, rng: np.random.Generator) -> Ints:
    """The leader, and some robots that at some point in their rows are well placed for one of its orders."""
    length = row_length(plan[leader])
    slot = int(length * rng.random() ** 2)  # early slots matter most: the rest will be planned again
    order = problem.orders[plan[leader, slot] if length else _below(len(problem.orders), rng)]
    distances = np.empty(len(plan))
    for robot in range(len(plan)):
        who, before = problem.robots[robot], min(slot - _below(2, rng), row_length(plan[robot]) - 1)
        if before < 0:
            distance = who["delay"] + problem.travel[order["pickup"], who["stop"]]
        else:
            distance = problem.travel[order["pickup"], problem.orders[plan[robot, before]]["dropoff"]]
        distances[robot] = (distance + 1) * (0.3 + rng.random())
    distances[leader] = -1.0
    team = np.empty(min(2 + _below(LARGEST_TEAM - 1, rng), len(plan)), np.int64)
    for member in range(len(team)):
        team[member] = np.argmin(distances)
        distances[team[member]] = np.inf
    return team


@kernel
def _cut_rows(plan: Ints, team: Ints, backlog: Ints, rng: np.random.Generator) -> Ints:
    """Return the orders that were cut off, and a glimpse of the backlog."""
    pool = np.empty(len(team) * plan.shape[1] + GLIMPSE, np.int64)
    size, start = min(GLIMPSE, len(backlog)), _below(len(backlog), rng)
    for place in range(size):
        pool[place] = backlog[(start + place) % len(backlog)]
    share_kept = rng.random() ** 2
    for robot in team:
        length = row_length(plan[robot])
        for slot in range(int(length * share_kept), length):
            pool[size], plan[robot, slot] = plan[robot, slot], END
            size += 1
    return pool[:size]


@kernel
def _walk(problem: Problem, trails: Floats, plan: Ints, team: Ints, pool: Ints, rng: np.random.Generator) -> int:
    """Whichever robot is free first takes an order, favouring strong trails and little waste. Returns the effort."""
    stops, clocks, last_tags = np.empty_like(team), np.empty_like(team), np.full(len(team), END)
    for member in range(len(team)):
        stops[member], clocks[member] = row_end(problem, team[member], plan[team[member]])
    appeal, finishes = np.empty(len(pool)), np.empty_like(pool)
    left, effort = len(pool), 0
    while left and clocks.min() < NEVER:
        member = int(np.argmin(clocks))
        robot, clock, total = team[member], clocks[member], 0.0
        slot, last = row_length(plan[robot]), last_tags[member]
        for place in range(left if slot < problem.depth else 0):
            order = problem.orders[pool[place]]
            empty_leg = problem.travel[order["pickup"], stops[member]]
            finishes[place] = finish_time(problem.robots[robot], order, clock, empty_leg)
            if finishes[place] != NEVER:
                trail = 1.0 if last == END else trails[_cell(last, order["tag"])]
                total += trail / reluctance(order, finishes[place] - clock) ** 4
            appeal[place] = total
        if total == 0.0:
            clocks[member] = NEVER
            continue
        place, drawn = 0, rng.random() * total
        while appeal[place] <= drawn and appeal[place] < total:
            place += 1
        plan[robot, slot], order = pool[place], problem.orders[pool[place]]
        stops[member], clocks[member], last_tags[member] = order["dropoff"], finishes[place], order["tag"]
        effort, left = effort + 2 * left, left - 1
        pool[place] = pool[left]
    return effort


@kernel
def _polish(problem: Problem, plan: Ints, team: Ints) -> int:
    """Move each of the team's orders to its best place, the last ones first. Returns the effort."""
    effort = 0
    for slot in range(problem.depth - 1, -1, -1):
        for robot in team:
            order = plan[robot, slot]
            if order != END:
                for later in range(slot, problem.depth):
                    plan[robot, later] = plan[robot, later + 1]
                for other in team:
                    length = row_length(plan[other])
                    effort += (length + 2) ** 2 if length < problem.depth else 0
                insert_best(problem, plan, team, order)
    return effort


@kernel
def _copy_rows(source: Ints, copy: Ints, team: Ints) -> None:
    for robot in team:
        for slot in range(source.shape[1]):
            copy[robot, slot] = source[robot, slot]


@kernel
def _cell(before: int, order: int) -> int:
    return (before * 40503 // 1024 + order) % TRAILS


@kernel
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)
