"""Routes that go round oncoming robots, standing ones, and whatever blocked the way a moment ago."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from agv_core.geometry import Floats
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.search import cheapest_route
from agv_swarm.traffic.intent import RESTING
from agv_swarm.traffic.others import Other, Others
from agv_swarm.traffic.track import Track

# All in seconds, of cost or of time.
SWITCHING = 2.0  # what a new route must gain
ONCOMING_HORIZON = 20.0  # an oncoming robot that is due later than this costs nothing
MAKING_ROOM = 8.0  # for a resting robot to get out of the way
LONGEST_QUEUE = 60.0
OBSTRUCTION = 120.0  # the cost of a move that was found blocked or has a silent robot on it, and how long that lasts
REFUGE_ON_A_PATH = 6.0
REFUGE_TAKEN = 60.0

Toll = tuple[int, float, float, float]  # a move, from, until, cost
Route = tuple[int, ...]


class Router:
    def __init__(self, roadmap: Roadmap, others: Others, track: Track) -> None:
        self.sees = True  # a robot with no sensors must keep out of a silent robot's claims altogether
        self._roadmap = roadmap
        self._others = others
        self._track = track
        self._obstructed_until: dict[int, float] = {}

    def note_obstruction(self, now: float, moves: Iterable[int]) -> None:
        for move in moves:
            self._obstructed_until.update(dict.fromkeys({move, *self._roadmap.oppositions(move)}, now + OBSTRUCTION))

    def to_goal(self, now: float, goal: int, present: Sequence[int]) -> Route | None:
        ending_costs = np.full(len(self._roadmap.stops), np.inf)
        ending_costs[goal] = 0.0
        return self._search(ending_costs, self._roadmap.times_to(goal), self._tolls(now), present)

    def to_refuge(self, now: float, unfit: Collection[int], barred: Collection[int]) -> Route | None:
        """The way to a nearby stop that is none of the `unfit` places, by none of the `barred` ones."""
        costs = np.zeros(len(self._roadmap.places))
        for other in self._others.present.values():
            costs[list(other.path.swept)] += REFUGE_ON_A_PATH
            costs[list(self._roadmap.blocked_by([other.intent.frontier, other.path.end]))] += REFUGE_TAKEN
        costs[list(unfit)] = np.inf
        tolls = [*self._tolls(now), *((place, 0.0, math.inf, math.inf) for place in barred)]
        return self._search(costs, np.zeros(len(self._roadmap.stops)), tolls, ())

    def _search(
        self, ending_costs: Floats, estimates: Floats, tolls: Iterable[Toll], present: Sequence[int]
    ) -> Route | None:
        moves, cost = cheapest_route(
            self._roadmap.network,
            self._track.frontier,
            self._track.heading,
            ending_costs,
            estimates,
            np.array(sorted(tolls), float).reshape(-1, 4),
            np.array(present, np.int64),
            SWITCHING,
        )
        return tuple(moves.tolist()) if cost < math.inf else None

    def _tolls(self, now: float) -> Iterator[Toll]:
        moves = self._roadmap.moves
        for other in self._others.present.values():
            # Every move towards a head-on meeting adds its own time and the other robot's to the wait.
            for move, due in other.path.oncoming.items():
                yield move, due - ONCOMING_HORIZON, due, 2 * moves[move].duration
            yield from self._standing_tolls(now, other)
        for other in self._others.silent.values():
            if not self.sees or now - other.heard_at < OBSTRUCTION:
                yield from (
                    (place, 0.0, math.inf, OBSTRUCTION if self.sees else math.inf) for place in other.path.blocked
                )
        self._obstructed_until = {move: until for move, until in self._obstructed_until.items() if until > now}
        yield from ((move, 0.0, math.inf, OBSTRUCTION) for move in self._obstructed_until)

    def _standing_tolls(self, now: float, other: Other) -> Iterator[Toll]:
        """A robot that has stood for some time is likely to stand for as long again."""
        if other.intent.holds == (other.intent.frontier,):
            is_resting = other.intent.priority.age == RESTING
            cost = MAKING_ROOM if is_resting else min(now - other.moved_at, LONGEST_QUEUE)
            for move in self._roadmap.exits(other.intent.frontier):
                yield move, 0.0, math.inf if is_resting else cost + MAKING_ROOM, cost
