"""What a plan costs, and how to complete one.

A plan is a table with a row for each robot: the orders that it serves, in turn, and then `END` to fill the row. The
last column is always `END`. Orders for which the table has no room are the *backlog*.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Ints

END = -1
NEVER = 2**40  # as a time
UNFIT = 2**60  # as the cost of a row that its robot cannot serve
LATENESS = 30  # times that a second past the due time counts, besides as waiting
USUAL_PACE = 128

Records = NDArray[np.void]
Record = Any  # one element of those

# Times are whole tenths of a second from now, so that every peer ranks plans alike.
ROBOT = np.dtype(
    [
        ("tag", "i8"),
        ("stop", "i8"),  # where it is next free
        ("delay", "i8"),  # and when
        ("target", "i8"),  # the tag of the order that it is heading for
        ("pace", "i8"),  # how long it takes over what takes us USUAL_PACE
        ("kind", "i8"),  # one bit
        ("endurance", "i8"),  # when it has to be at a charger
    ]
)
ORDER = np.dtype(
    [
        ("tag", "i8"),
        ("pickup", "i8"),  # a row of `Problem.travel`
        ("dropoff", "i8"),  # a stop
        ("work", "i8"),  # from getting to the pickup to leaving the dropoff
        ("homing", "i8"),  # from there to a charger
        ("kinds", "i8"),  # the bits of the robots that it suits
        ("weight", "i8"),  # what its waiting costs
        ("ready", "i8"),
        ("due", "i8"),
        ("prize", "i8"),  # what it would cost in the backlog
    ]
)


class Problem(NamedTuple):
    travel: NDArray[np.int32]  # [pickup, stop]: the time from that stop to that pickup
    robots: Records  # in the order of their tags, as are the orders
    orders: Records
    depth: int  # the most orders in a row
    backlog: int  # the weight of the orders that wait behind each row
    foresight: int  # and of those yet to come, which a robot that only waits does not hold up
    switching: int  # what a robot must gain to give up its target


@kernel
def finish_time(robot: Record, order: Record, setting_off: int, empty_leg: int) -> int:
    """`NEVER` if the order does not suit the robot, or would leave it unable to reach a charger."""
    pace = robot["pace"]
    finish = max(setting_off + empty_leg * pace // USUAL_PACE, order["ready"]) + order["work"] * pace // USUAL_PACE
    is_fit = order["kinds"] & robot["kind"] and finish + order["homing"] * pace // USUAL_PACE <= robot["endurance"]
    return finish if is_fit else NEVER


@kernel
def row_cost(problem: Problem, robot: int, row: Ints, extra: int, extra_slot: int) -> int:
    """The weighted sum of a row's delivery times and lateness, as if `extra` were put in at that slot, if any."""
    who = problem.robots[robot]
    stop, clock, cost = who["stop"], who["delay"], 0
    for slot in range(len(row)):
        index = extra if slot == extra_slot else row[slot - (0 <= extra_slot < slot)]
        if index == END:
            break
        order = problem.orders[index]
        if slot == 0 and order["tag"] == who["target"]:
            clock -= problem.switching
            cost -= problem.switching * problem.foresight  # which holds even if the robot will have to wait there
        empty_leg = problem.travel[order["pickup"], stop]
        clock = finish_time(who, order, clock, empty_leg)
        if clock == NEVER:
            return UNFIT
        cost += problem.foresight * (empty_leg + order["work"]) * who["pace"] // USUAL_PACE
        cost += order["weight"] * (clock + LATENESS * max(clock - order["due"], 0)) - order["prize"]
        stop = order["dropoff"]
    return cost + problem.backlog * clock


@kernel
def team_cost(problem: Problem, plan: Ints, team: Ints) -> int:
    cost = 0
    for robot in team:
        share = row_cost(problem, robot, plan[robot], END, END)
        if share == UNFIT:
            return UNFIT
        cost += share
    return cost


@kernel
def row_length(row: Ints) -> int:
    length = 0
    while row[length] != END:
        length += 1
    return length


@kernel
def owners(problem: Problem, plan: Ints) -> Ints:
    """Each order's robot, or `END` for the backlog."""
    found = np.full(len(problem.orders), END)
    for robot in range(len(plan)):
        for slot in range(row_length(plan[robot])):
            found[plan[robot, slot]] = robot
    return found


@kernel
def insert_best(problem: Problem, plan: Ints, team: Ints, order: int) -> None:
    """Put an order into the row of the team where it adds least cost, if it fits any."""
    least, best_robot, best_slot = 0, END, END
    for robot in team:
        row = plan[robot]
        length = row_length(row)
        if length < problem.depth:
            before = row_cost(problem, robot, row, END, END)
            for slot in range(length + 1):
                added = row_cost(problem, robot, row, order, slot) - before
                if added < least:
                    least, best_robot, best_slot = added, robot, slot
    if best_robot != END:
        row = plan[best_robot]
        for slot in range(row_length(row), best_slot, -1):
            row[slot] = row[slot - 1]
        row[best_slot] = order


@kernel
def reluctance(order: Record, duration: int) -> float:
    """A quick guide to what to serve next: Smith's rule, with most of the time that has to be spent anyway left out."""
    return max(duration - 0.7 * order["work"], 1.0) / order["weight"]


@kernel
def row_end(problem: Problem, robot: int, row: Ints) -> tuple[int, int]:
    """Where and when a robot has served its row. The row is cut short at any order that it cannot serve."""
    who = problem.robots[robot]
    stop, clock = who["stop"], who["delay"]
    for slot in range(row_length(row)):
        order = problem.orders[row[slot]]
        finish = finish_time(who, order, clock, problem.travel[order["pickup"], stop])
        if finish == NEVER:
            row[slot:] = END
            break
        stop, clock = order["dropoff"], finish
    return stop, clock


@kernel
def complete(problem: Problem, plan: Ints) -> None:
    """Make a plan fit to serve, and fill it up. There is no chance in this, so peers that agreed still do."""
    for robot in range(len(plan)):
        row_end(problem, robot, plan[robot])
    backlog = np.nonzero(owners(problem, plan) == END)[0]
    if len(problem.orders) <= len(plan) * problem.depth:
        for place in range(len(backlog)):
            insert_best(problem, plan, np.arange(len(plan)), backlog[place])
    else:
        for slot in range(problem.depth):
            for robot in range(len(plan)):
                if row_length(plan[robot]) == slot:
                    _append_best(problem, robot, plan[robot], backlog)


@kernel
def _append_best(problem: Problem, robot: int, row: Ints, backlog: Ints) -> None:
    stop, clock = row_end(problem, robot, row)
    least, best = np.inf, END
    for place in range(len(backlog)):
        if backlog[place] != END:
            order = problem.orders[backlog[place]]
            finish = finish_time(problem.robots[robot], order, clock, problem.travel[order["pickup"], stop])
            if finish != NEVER and reluctance(order, finish - clock) < least:
                least, best = reluctance(order, finish - clock), place
    if best != END:
        row[row_length(row)] = backlog[best]
        backlog[best] = END


@kernel
def merge(problem: Problem, ours: Ints, theirs: Ints) -> None:
    """Take the best of both plans into ours.

    Robots fall into groups between which the two plans move no order. Each group's rows come from whichever plan
    serves it cheaper, so what two colonies have found in different corners of the site adds up.
    """
    groups = np.arange(len(ours))
    our_owners, their_owners = owners(problem, ours), owners(problem, theirs)
    for order in range(len(problem.orders)):
        if our_owners[order] != END and their_owners[order] != END:
            one, other = _root(groups, our_owners[order]), _root(groups, their_owners[order])
            groups[max(one, other)] = min(one, other)
    gains, tie_breaks = np.zeros(len(ours), np.int64), np.zeros(len(ours), np.int64)
    for robot in range(len(ours)):
        group = _root(groups, robot)
        gains[group] += row_cost(problem, robot, ours[robot], END, END)
        gains[group] -= row_cost(problem, robot, theirs[robot], END, END)
        for slot in range(problem.depth):
            if tie_breaks[group] == 0:
                tie_breaks[group] = theirs[robot, slot] - ours[robot, slot]
    for robot in range(len(ours)):
        group = _root(groups, robot)
        if gains[group] > 0 or (gains[group] == 0 and tie_breaks[group] > 0):
            for slot in range(problem.depth):
                ours[robot, slot] = theirs[robot, slot]


@kernel
def _root(groups: Ints, robot: int) -> int:
    while groups[robot] != robot:
        robot = groups[robot]
    return robot
