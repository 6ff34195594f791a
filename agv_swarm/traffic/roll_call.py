"""Where the robots that are switched off stand, for those who could not hear them fall silent.

A robot that has just started asks its neighbours. In a large fleet, robots also take in what lookouts report, and one
that is reported while it is in fact running says so at once.
"""

import math

from agv_comms.mesh import Mesh
from agv_swarm.topics import Topic
from agv_swarm.traffic.lookout import LastHeard, Lookout
from agv_swarm.traffic.others import SILENT_AFTER, Others

LASTS = 1.5  # s, which is also time to hear the robots that are running
CALL_PERIOD = 0.25  # s
QUIET_FOR = 1.0  # s after which a robot may have been switched off


class RollCall:
    def __init__(self, mesh: Mesh, others: Others, lookout: Lookout) -> None:
        self._mesh = mesh
        self._others = others
        self._ends_at = math.inf
        self._call_at = self._answered_at = -math.inf
        self._is_rumoured_silent = False
        mesh.subscribe(Topic.ROLL_CALL, bool, self._hear_call)
        lookout.on_report = self._hear_answer

    def is_over(self, now: float) -> bool:
        self._ends_at = min(self._ends_at, now + LASTS)
        if self._call_at <= now < self._ends_at:
            self._mesh.send(Topic.ROLL_CALL, True)
            self._call_at = now + CALL_PERIOD
        return now >= self._ends_at

    def notice_silence(self, now: float) -> None:
        others, mesh = self._others, self._mesh
        for other in others.notice_silence(now):
            if mesh.census.is_large and mesh.neighbours.is_vouched_for(other.id, since=other.heard_at):
                others.forget(other.id)

    def take_rumour(self) -> bool:
        """Whether this robot has been reported silent, since the last call."""
        is_rumoured, self._is_rumoured_silent = self._is_rumoured_silent, False
        return is_rumoured

    def _hear_call(self, now: float, caller: int, _: bool) -> None:
        if now - self._answered_at >= CALL_PERIOD / 2:
            self._answered_at = now
            for other in (*self._others.present.values(), *self._others.silent.values()):
                if now - other.heard_at > QUIET_FOR and other.id != caller:
                    self._mesh.send(Topic.LAST_HEARD, LastHeard(other.id, other.intent))

    def _hear_answer(self, now: float, answer: LastHeard) -> None:
        mesh, robot = self._mesh, answer.robot
        if robot == mesh.identity.id:
            self._is_rumoured_silent = mesh.census.is_large
        elif now < self._ends_at or (
            mesh.census.is_large and now - mesh.heard_at.get(robot, -math.inf) > SILENT_AFTER / 2
        ):
            self._others.hear_of(now, *answer)
