"""A robot that has just started cannot hear those that are switched off, so it asks the others where they stand."""

import math
from typing import NamedTuple

from agv_comms.mesh import Mesh
from agv_swarm.topics import Topic
from agv_swarm.traffic.intent import Intent
from agv_swarm.traffic.others import Others

LASTS = 1.5  # s, which is also time to hear the robots that are running
CALL_PERIOD = 0.25  # s
QUIET_FOR = 1.0  # s after which a robot may have been switched off


class LastHeard(NamedTuple):
    robot: int
    intent: Intent


class RollCall:
    def __init__(self, mesh: Mesh, others: Others) -> None:
        self._mesh = mesh
        self._others = others
        self._ends_at = math.inf
        self._call_at = self._answered_at = -math.inf
        mesh.subscribe(Topic.ROLL_CALL, bool, self._hear_call)
        mesh.subscribe(Topic.LAST_HEARD, LastHeard, self._hear_answer)

    def is_over(self, now: float) -> bool:
        self._ends_at = min(self._ends_at, now + LASTS)
        if self._call_at <= now < self._ends_at:
            self._mesh.send(Topic.ROLL_CALL, True)
            self._call_at = now + CALL_PERIOD
        return now >= self._ends_at

    def _hear_call(self, now: float, caller: int, _: bool) -> None:
        if now - self._answered_at >= CALL_PERIOD / 2:
            self._answered_at = now
            for other in (*self._others.present.values(), *self._others.silent.values()):
                if now - other.heard_at > QUIET_FOR and other.id != caller:
                    self._mesh.send(Topic.LAST_HEARD, LastHeard(other.id, other.intent))

    def _hear_answer(self, now: float, sender: int, answer: LastHeard) -> None:
        if now < self._ends_at and answer.robot != self._mesh.identity.id:
            self._others.hear_of(now, *answer)
