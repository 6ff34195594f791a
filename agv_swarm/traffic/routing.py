"""Routes that go round oncoming robots, standing ones, slow lanes and closures."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from agv_core.geometry import Floats
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.search import Query, cheapest_route, timetable
from agv_swarm.traffic.closures import Closures
from agv_swarm.traffic.intent import RESTING
from agv_swarm.traffic.others import Others
from agv_swarm.traffic.track import Track

# All in seconds, of cost or of time.
SWITCHING = 0.2  # what a new route must gain, on top of the time of a halt
MAKING_ROOM = 8.0  # for a resting robot to get out of the way
LONGEST_QUEUE = 60.0
CLOSED = 1000.0  # finite, so that a robot with no other way goes up to the place, to look or to listen
SILENT_ROBOT = 120.0  # and for how long after it was last heard
REFUGE_ON_A_PATH = 6.0
REFUGE_TAKEN = 60.0

CROWD = 32  # robots, among which timetables go stale quickly, so that it pays to sort two-way traffic into streams

Toll = tuple[int, float, float, float]  # see `Query.tolls`
Route = tuple[int, ...]


def compile_kernels(roadmap: Roadmap) -> None:
    times, no_moves = roadmap.times_to(0), np.empty(0, np.int64)
    timetable(roadmap.network, no_moves)
    cheapest_route(roadmap.network, Query(0, 0.0, 0.0, times, times, np.empty((0, 4)), no_moves, no_moves, 0.0))


class Router:
    def __init__(
        self, roadmap: Roadmap, others: Others, track: Track, closures: Closures, delays: Mapping[int, float]
    ) -> None:
        self._roadmap = roadmap
        self._others = others
        self._track = track
        self._closures = closures
        self._delays = delays

    def to_goal(self, now: float, goal: int, present: Sequence[int], switches: int) -> Route | None:
        """The more `switches` of route a trip has had, the more the next must gain, so that none dithers for ever."""
        ending_costs = np.full(len(self._roadmap.stops), np.inf)
        ending_costs[goal] = 0.0
        # Times on the ordinary lanes are no lower bound once there are other ways to go.
        estimates = np.zeros_like(ending_costs) if len(self._closures.wrong_ways) else self._roadmap.times_to(goal)
        switching = (SWITCHING + self._roadmap.network.turning.halt) * (1 + switches / 2)
        return self._search(now, ending_costs, estimates, present=present, switching=switching)

    def to_refuge(self, now: float, unfit: Collection[int], barred: Collection[int]) -> Route | None:
        """The way to a nearby stop that is none of the `unfit` places, by none that is `barred` or closed."""
        costs = np.zeros(len(self._roadmap.places))
        for other in self._others.present.values():
            costs[list(other.path.swept)] += REFUGE_ON_A_PATH
            costs[list(self._roadmap.blocked_by([other.intent.frontier, other.path.end]))] += REFUGE_TAKEN
        costs[list(unfit)] = np.inf
        doubtful = (place for other in self._others.silent.values() for place in other.path.blocked)
        barred = [*barred, *self._closures.closed, *filter(self._others.is_forbidden, doubtful)]
        return self._search(now, costs, np.zeros(len(self._roadmap.stops)), barred)

    def _search(
        self,
        now: float,
        ending_costs: Floats,
        estimates: Floats,
        barred: Collection[int] = (),
        present: Sequence[int] = (),
        switching: float = 0.0,
    ) -> Route | None:
        roadmap, track = self._roadmap, self._track
        tolls = [*self._standing_tolls(now), *self._blockage_tolls(now), *self._always(barred, math.inf)]
        paths = [other.path for other in self._others.present.values()]
        streams = [path.contraflow for path in paths] if len(paths) >= CROWD else []
        query = Query(
            start=track.frontier,
            heading=track.heading,
            clock=float(sum(roadmap.moves[place].duration for place in track.holds if place in roadmap.moves)),
            ending_costs=ending_costs,
            estimates=estimates,
            tolls=np.concatenate([np.array(tolls, float).reshape(-1, 4), *(path.tolls for path in paths), *streams]),
            wrong_ways=self._closures.wrong_ways,
            present=np.array(present, np.int64),
            switching_cost=switching,
        )
        moves, cost = cheapest_route(roadmap.network, query)
        return tuple(moves.tolist()) if cost < math.inf else None

    def _standing_tolls(self, now: float) -> Iterator[Toll]:
        """A robot that has stood for some time is likely to stand for as long again."""
        for other in self._others.present.values():
            if other.intent.holds == (other.intent.frontier,):
                is_resting = other.intent.priority.age == RESTING
                cost = MAKING_ROOM if is_resting else min(now - other.moved_at, LONGEST_QUEUE)
                for move in self._roadmap.exits(other.intent.frontier):
                    yield move, 0.0, math.inf if is_resting else cost + MAKING_ROOM, cost

    def _blockage_tolls(self, now: float) -> Iterator[Toll]:
        yield from self._always(self._closures.closed, CLOSED)
        ways_off = self._closures.barriers.ways_off(self._track.frontier)
        yield from self._always(self._closures.barriers.moves - ways_off, math.inf)
        yield from self._always(ways_off, CLOSED)
        for other in self._others.present.values():
            if other.intent.is_paused:
                yield from self._always(other.path.blocked, CLOSED)
        yield from ((move, 0.0, math.inf, delay) for move, delay in self._delays.items())
        for other in self._others.silent.values():
            yield from self._always(filter(self._others.is_forbidden, other.path.blocked), CLOSED)
            if now - other.heard_at < SILENT_ROBOT:
                yield from self._always(other.path.blocked, SILENT_ROBOT)

    def _always(self, places: Iterable[int], cost: float) -> Iterator[Toll]:
        return ((place, 0.0, math.inf, cost) for place in places if place in self._roadmap.moves)
