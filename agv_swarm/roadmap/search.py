"""Searches over the moves. A state is the move just made, so that turning costs what it really does."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_core.ports import SHARPEST_ARC
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.lanes import SLIGHT_BEND

ARC_SHARE = 0.4  # of the time that a turn on the spot loses, which an arc loses too


class Turning(NamedTuple):
    halt: float  # s lost by halting for a turn, and getting back up to speed
    per_radian: float  # s

    @classmethod
    def of(cls, vehicle: Vehicle) -> "Turning":
        speed_change = vehicle.max_speed / 2 * (1 / vehicle.max_accel + 1 / vehicle.max_decel)
        return cls(speed_change + vehicle.max_turn_rate / vehicle.max_turn_accel, 1 / vehicle.max_turn_rate)


class Network(NamedTuple):
    """The roadmap as arrays. The first seven go by place; a stop starts and ends at itself."""

    starts: Ints
    ends: Ints
    durations: Floats
    first_headings: Floats
    last_headings: Floats
    wrong_way: NDArray[np.bool_]
    barred: NDArray[np.bool_]  # those, and what is not open to the vehicle
    rounded: NDArray[np.bool_]  # for each stop, whether its corners are
    first_exit: Ints  # the moves out of stop s are first_exit[s] up to first_exit[s + 1]
    entrances: Ints  # and those into it, entrances[first_entrance[s] : first_entrance[s + 1]]
    first_entrance: Ints
    turning: Turning


@kernel
def turn_time(turning: Turning, angle: float, is_rounded: bool) -> float:
    angle = abs((angle + math.pi) % math.tau - math.pi)
    on_the_spot = 0.0 if angle <= SLIGHT_BEND else turning.halt + angle * turning.per_radian
    return on_the_spot * ARC_SHARE if is_rounded and angle <= SHARPEST_ARC else on_the_spot


@kernel
def _turn_between(network: Network, move: int, following: int) -> float:
    angle = network.first_headings[following] - network.last_headings[move]
    return turn_time(network.turning, angle, network.rounded[network.ends[move]])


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
                earlier += _turn_between(network, move, place)
            if earlier < times[move] and not network.barred[move]:
                times[move] = earlier
                heapq.heappush(queue, (earlier, move))
    return times[: len(network.first_exit) - 1].copy()


@kernel
def timetable(network: Network, moves: Ints) -> Floats:
    """The time at the end of each move, for a robot that never waits."""
    times = np.empty(len(moves))
    clock = 0.0
    for i, move in enumerate(moves):
        if i:
            clock += _turn_between(network, moves[i - 1], move)
        clock += network.durations[move]
        times[i] = clock
    return times


class Query(NamedTuple):
    """A request for a route. Costs and times are in seconds."""

    start: int  # a stop
    heading: float
    clock: float  # when the robot gets there
    ending_costs: Floats  # for each stop
    estimates: Floats  # for each stop, the least that the rest of the way can cost
    # Rows of (place, from, until, cost). Entering a move between those times has that cost. A robot that would
    # reach a stop between them waits until they are over.
    tolls: Floats
    wrong_ways: Ints  # that may be used
    present: Ints  # the route so far, which it costs something to leave
    switching_cost: float


@kernel
def cheapest_route(network: Network, query: Query) -> tuple[Ints, float]:
    """A* in space and time, to whichever stop is cheapest to end at. The cost is infinite if none will do."""
    places, start, present = len(network.ends), query.start, query.present
    first_toll, next_toll = _index(query.tolls, places)
    barred = network.barred.copy()
    for move in query.wrong_ways:
        barred[move] = False
    costs, clocks, previous = np.full(places, np.inf), np.empty(places), np.empty(places, np.int64)
    steps_kept = np.empty(places, np.int64)  # how far the way here follows the present route; -1 once off it
    costs[start], clocks[start], steps_kept[start] = 0.0, query.clock, 0
    best, last = np.inf, start
    queue = [(query.estimates[start], start)]
    while queue and queue[0][0] < best:
        bound, place = heapq.heappop(queue)
        stop, kept = network.ends[place], steps_kept[place]
        if bound > costs[place] + query.estimates[stop]:
            continue
        if costs[place] + query.ending_costs[stop] < best:
            best, last = costs[place] + query.ending_costs[stop], place
        facing = query.heading if place == start else network.last_headings[place]
        for move in range(network.first_exit[stop], network.first_exit[stop + 1]):
            end = network.ends[move]
            if barred[move] or end == start:  # pacing up and down is no way to wait
                continue
            turn = turn_time(network.turning, network.first_headings[move] - facing, network.rounded[stop])
            departure = clocks[place] + turn
            arrival = _after_waiting(query.tolls, first_toll[end], next_toll, departure + network.durations[move])
            cost = costs[place] + arrival - clocks[place] + _toll(query.tolls, first_toll[move], next_toll, departure)
            is_on_route = 0 <= kept < len(present)
            keeps_to_it = is_on_route and present[kept] == move
            if is_on_route and not keeps_to_it:
                cost += query.switching_cost
            if cost < costs[move]:
                costs[move], clocks[move], previous[move] = cost, arrival, place
                steps_kept[move] = kept + 1 if keeps_to_it else -1
                heapq.heappush(queue, (cost + query.estimates[end], move))
    return _trace_back(previous, start, last), best


@kernel
def _index(tolls: Floats, places: int) -> tuple[Ints, Ints]:
    """Each place's tolls as a linked list of rows, which ends with -1."""
    first, following = np.full(places, -1), np.empty(len(tolls), np.int64)
    for row in range(len(tolls)):
        place = int(tolls[row, 0])
        following[row], first[place] = first[place], row
    return first, following


@kernel
def _toll(tolls: Floats, row: int, following: Ints, clock: float) -> float:
    total = 0.0
    while row >= 0:
        if tolls[row, 1] <= clock <= tolls[row, 2]:
            total += tolls[row, 3]
        row = following[row]
    return total


@kernel
def _after_waiting(tolls: Floats, first: int, following: Ints, clock: float) -> float:
    row = first
    while row >= 0:
        if tolls[row, 1] < clock < tolls[row, 2]:
            clock, row = tolls[row, 2], first
        else:
            row = following[row]
    return clock


@kernel
def _trace_back(previous: Ints, start: int, last: int) -> Ints:
    count, place = 0, last
    while place != start:
        count, place = count + 1, previous[place]
    route = np.empty(count, np.int64)
    for i in range(count - 1, -1, -1):
        route[i], last = last, previous[last]
    return route
