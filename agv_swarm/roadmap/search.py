"""Searches over the moves. A state is the move just made, so that turning costs what it really does."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.lanes import SLIGHT_BEND


class Turning(NamedTuple):
    halt: float  # s lost by halting for a turn, and getting back up to speed
    per_radian: float  # s

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Turning":
        speed_change = vehicle.max_speed / 2 * (1 / vehicle.max_accel + 1 / vehicle.max_decel)
        return cls(speed_change + vehicle.max_turn_rate / vehicle.max_turn_accel, 1 / vehicle.max_turn_rate)


class Network(NamedTuple):
    """The roadmap as arrays. The first five go by place; a stop starts and ends at itself."""

    starts: Ints
    ends: Ints
    durations: Floats
    first_headings: Floats
    last_headings: Floats
    first_exit: Ints  # the moves out of stop s are first_exit[s] up to first_exit[s + 1]
    entrances: Ints  # and those into it, entrances[first_entrance[s] : first_entrance[s + 1]]
    first_entrance: Ints
    turning: Turning


@kernel
def turn_time(turning: Turning, angle: float) -> float:
    angle = abs((angle + math.pi) % math.tau - math.pi)
    return 0.0 if angle <= SLIGHT_BEND else turning.halt + angle * turning.per_radian


@kernel
def times_to(network: Network, goal: int) -> Floats:
    """Dijkstra's search, backwards from the goal."""
    times = np.full(len(network.ends), np.inf)  # from the start of each place
    times[goal] = 0.0
    queue = [(0.0, goal)]
    while queue:
        time, place = heapq.heappop(queue)
        if time > times[place]:
            continue
        stop = network.starts[place]
        times[stop] = min(times[stop], time)
        for move in network.entrances[network.first_entrance[stop] : network.first_entrance[stop + 1]]:
            earlier = time + network.durations[move]
            if place != goal:
                earlier += turn_time(network.turning, network.first_headings[place] - network.last_headings[move])
            if earlier < times[move]:
                times[move] = earlier
                heapq.heappush(queue, (earlier, move))
    return times[: len(network.first_exit) - 1].copy()


@kernel
def cheapest_route(
    network: Network,
    start: int,
    heading: float,
    ending_costs: Floats,
    estimates: Floats,
    tolls: Floats,
    present: Ints,
    switching_cost: float,
) -> tuple[Ints, float]:
    """A* from a stop to whichever is cheapest to end at: the moves, and their cost, which is infinite if none will do.

    Costs are seconds. `estimates` never exceed the cost from each stop on. `tolls` has rows of (move, from, until,
    cost), sorted by move, for entering it between those times. Leaving the `present` route costs `switching_cost`.
    """
    costs = np.full(len(network.ends), np.inf)
    clocks = np.empty(len(network.ends))
    previous = np.empty(len(network.ends), np.int64)
    steps_kept = np.empty(len(network.ends), np.int64)  # how far the way here follows the present route; -1 once off it
    costs[start], clocks[start], steps_kept[start] = 0.0, 0.0, 0
    tolled = np.ascontiguousarray(tolls[:, 0])
    best, last = np.inf, start
    queue = [(estimates[start], start)]
    while queue and queue[0][0] < best:
        bound, place = heapq.heappop(queue)
        stop, kept = network.ends[place], steps_kept[place]
        if bound > costs[place] + estimates[stop]:
            continue
        if costs[place] + ending_costs[stop] < best:
            best, last = costs[place] + ending_costs[stop], place
        facing = heading if place == start else network.last_headings[place]
        for move in range(network.first_exit[stop], network.first_exit[stop + 1]):
            time = turn_time(network.turning, network.first_headings[move] - facing) + network.durations[move]
            on_route = 0 <= kept < len(present)
            keeps = on_route and present[kept] == move
            cost = costs[place] + time + _toll(tolls, tolled, move, clocks[place])
            cost += switching_cost if on_route and not keeps else 0.0
            if cost < costs[move]:
                costs[move], clocks[move], previous[move] = cost, clocks[place] + time, place
                steps_kept[move] = kept + 1 if keeps else -1
                heapq.heappush(queue, (cost + estimates[network.ends[move]], move))
    route = []
    while last != start:
        route.append(last)
        last = previous[last]
    return np.array(route[::-1], np.int64), best


@kernel
def _toll(tolls: Floats, tolled: Floats, move: int, clock: float) -> float:
    total = 0.0
    for row in range(np.searchsorted(tolled, move), len(tolled)):
        if tolled[row] != move:
            break
        if tolls[row, 1] <= clock <= tolls[row, 2]:
            total += tolls[row, 3]
    return total
