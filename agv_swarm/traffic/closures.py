"""Moves that some robot could not get through. The fleet goes round them for a while, and then tries them again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from agv_comms.mesh import Mesh
from agv_swarm.roadmap import Roadmap
from agv_swarm.topics import Topic
from agv_swarm.traffic.barriers import Barriers

CLOSED_FOR = 120.0  # s


class Report(NamedTuple):
    roadmap: int
    moves: tuple[int, ...]
    are_closed: bool


class Closures:
    def __init__(self, roadmap: Roadmap, mesh: Mesh) -> None:
        self.closed: dict[int, float] = {}  # until when
        self.barriers = Barriers(roadmap)
        self.wrong_ways = np.empty(0, np.int64)  # the moves against one-way lanes that are allowed meanwhile
        self._roadmap = roadmap
        self._mesh = mesh
        mesh.subscribe(Topic.CLOSURE, Report, self._hear)

    def found_blocked(self, now: float, moves: Iterable[int]) -> None:
        self._tell(now, Report(self._roadmap.digest, tuple(moves), are_closed=True))

    def found_clear(self, now: float, moves: Iterable[int]) -> None:
        if reopened := tuple(move for move in moves if move in self.closed):
            self._tell(now, Report(self._roadmap.digest, reopened, are_closed=False))

    def put_up(self, barriers: Barriers) -> None:
        self.barriers = barriers
        self._revise({}, reopened=())

    def step(self, now: float) -> None:
        if expired := [move for move, until in self.closed.items() if until <= now]:
            self._revise({}, reopened=expired)

    def _tell(self, now: float, report: Report) -> None:
        self._mesh.flood(Topic.CLOSURE, report, insist=True)
        self._hear(now, self._mesh.identity.id, report)

    def _hear(self, now: float, origin: int, report: Report) -> None:
        if report.roadmap == self._roadmap.digest:
            known = [move for move in report.moves if move in self._roadmap.moves]
            both_ways = set(known).union(*map(self._roadmap.oppositions, known))
            closed = dict.fromkeys(both_ways, now + CLOSED_FOR) if report.are_closed else {}
            self._revise(closed, reopened=both_ways)

    def _revise(self, closed: dict[int, float], reopened: Collection[int]) -> None:
        self.closed = {move: until for move, until in self.closed.items() if move not in reopened} | closed
        self.wrong_ways = self._roadmap.wrong_ways_round(self.barriers.moves.union(self.closed))
