"""What follows from a robot's holds and route: where it is in the way, and when."""

import math
from functools import cached_property, lru_cache

import numpy as np

from agv_comms.wire import WireError
from agv_core.geometry import Floats
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.search import timetable
from agv_swarm.traffic.intent import Intent

HEADWAY = 0.9  # of a move's time, plus that of a halt, by which robots that pass one stop stay apart
CONTRAFLOW = 0.3  # of a move's time


class Path:
    """A path that ends in a dead end includes the way back out."""

    def __init__(self, roadmap: Roadmap, holds: tuple[int, ...], frontier: int, route: tuple[int, ...]) -> None:
        if not (
            0 <= frontier < len(roadmap.stops)
            and all(place in roadmap.places for place in holds)
            and roadmap.moves.keys() >= set(route)
        ):
            raise WireError("an intent names places that its roadmap lacks")
        self.source = holds, frontier, route
        self.end = roadmap.moves[route[-1]].end if route else frontier
        self.blocked = roadmap.blocked_by(holds)
        """The places that its holds rule out now."""
        self._roadmap = roadmap
        self._moves = (*(place for place in holds if place in roadmap.moves), *route, *roadmap.way_out(self.end))

    @cached_property
    def swept(self) -> frozenset[int]:
        """The places that it will rule out at some time."""
        return self.blocked | self._roadmap.blocked_by(self._moves)

    @cached_property
    def oncoming(self) -> dict[int, float]:
        """The moves that would meet it head on, and in how many seconds it is through each."""
        timed = reversed(list(zip(self._moves, self._times, strict=True)))
        return {against: time for move, time in timed for against in self._roadmap.oppositions(move)}

    @cached_property
    def tolls(self) -> Floats:
        """What it costs other robots' routes, as `cheapest_route` takes it."""
        moves, turning = self._roadmap.moves, self._roadmap.network.turning
        rows = []
        # Every move towards a head-on meeting adds its own time and the other robot's to the wait. That is counted
        # for as long before the meeting as the shortest detour would take: out, along, back, and four turns.
        corners = 4 * (turning.halt + turning.per_radian * math.pi / 2)
        for move, due in self.oncoming.items():
            rows.append((move, due - 2 * moves[move].duration - corners, due, 2 * moves[move].duration))
        for move, arrival in zip(self._moves, self._times, strict=True):
            headway = HEADWAY * moves[move].duration + turning.halt
            rows.append((moves[move].end, arrival - headway, arrival + headway, 0.0))
        return np.array(rows, float).reshape(-1, 4)

    @cached_property
    def contraflow(self) -> Floats:
        """A small toll on going against it at any time."""
        moves = self._roadmap.moves
        rows = [(move, 0.0, math.inf, CONTRAFLOW * moves[move].duration) for move in self.oncoming]
        return np.array(rows, float).reshape(-1, 4)

    @cached_property
    def _times(self) -> list[float]:
        return timetable(self._roadmap.network, np.array(self._moves, np.int64)).tolist()


def path_of(roadmap: Roadmap, intent: Intent) -> Path:
    return _recent_path(roadmap, intent.holds, intent.frontier, intent.route)


_recent_path = lru_cache(256)(Path)  # simulated peers all hear the same intents
