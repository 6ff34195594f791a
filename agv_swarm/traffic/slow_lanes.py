"""Pheromone on the moves where robots have lately been held up, which steers routes round them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agv_comms.mesh import Mesh
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.search import timetable
from agv_swarm.topics import Topic

# All in seconds.
NOTICEABLE = 1.5  # as a delay in one move
STRONGEST = 30.0  # so that a lane is never shunned for good
FAINTEST = 0.2
HALF_LIFE = 180.0
EVAPORATION_PERIOD = 10.0

UPTAKE = 0.5  # of the difference between a trail and the latest delay there


class Passage(NamedTuple):
    roadmap: int
    move: int
    delay: int  # tenths of a second


class SlowLanes:
    """Waiting for other robots is left out: routes count that from their plans, which are more up to date."""

    def __init__(self, roadmap: Roadmap, mesh: Mesh) -> None:
        self.trails: dict[int, float] = {}  # the delay to expect in each move
        self._roadmap = roadmap
        self._mesh = mesh
        self._previous: int | None = None  # the move that led into the present one
        self._entered_at = math.inf
        self._has_halted = True
        self._evaporate_at = -math.inf
        mesh.subscribe(Topic.PASSAGE, Passage, lambda now, origin, passage: self._lay(passage))

    def step(self, now: float, finished: Sequence[int], is_under_way: bool) -> None:
        """`is_under_way` says whether the robot holds a move that it has yet to finish."""
        if len(finished) == 1 and now > self._entered_at:
            self._pass(finished[0], now - self._entered_at, halts=self._has_halted + (not is_under_way))
        if finished:
            self._previous, self._entered_at, self._has_halted = finished[-1], now, False
        self._entered_at = min(self._entered_at, now) if is_under_way else math.inf
        self._has_halted |= not is_under_way
        if now >= self._evaporate_at:
            kept, self._evaporate_at = 0.5 ** (EVAPORATION_PERIOD / HALF_LIFE), now + EVAPORATION_PERIOD
            for move in list(self.trails):
                self.trails[move] *= kept
                if self.trails[move] < FAINTEST:
                    del self.trails[move]

    def _pass(self, move: int, seconds: float, halts: int) -> None:
        roadmap = self._roadmap
        if move not in self.trails and seconds < roadmap.moves[move].duration + NOTICEABLE:
            return
        before, after = timetable(roadmap.network, np.array([self._previous or move, move])).tolist()
        delay = seconds - (after - before) - halts * roadmap.network.turning.halt
        if move in self.trails or delay > NOTICEABLE:
            passage = Passage(roadmap.digest, move, round(10 * delay))
            self._mesh.share(Topic.PASSAGE, passage)
            self._lay(passage)

    def _lay(self, passage: Passage) -> None:
        if passage.roadmap == self._roadmap.digest and passage.move in self._roadmap.moves:
            trail = self.trails.get(passage.move, 0.0)
            self.trails[passage.move] = trail + UPTAKE * (min(max(passage.delay / 10, 0), STRONGEST) - trail)
