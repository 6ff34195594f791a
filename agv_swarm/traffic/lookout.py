"""In a large fleet, few hear a robot fall silent. Whichever peer heard it last tells all the rest where it stood."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from agv_comms.mesh import Mesh
from agv_comms.neighbours import Neighbour
from agv_comms.wire import WireError, unpack
from agv_swarm.topics import Topic
from agv_swarm.traffic.intent import Intent
from agv_swarm.traffic.others import SILENT_AFTER

REPORT_PERIOD = 1.0  # s at least, since a split mesh silences many at once


class LastHeard(NamedTuple):
    robot: int
    intent: Intent


class Lookout:
    def __init__(self, mesh: Mesh) -> None:
        self.on_report: Callable[[float, LastHeard], None] = lambda now, report: None
        self._mesh = mesh
        self._missed: dict[int, Neighbour] = {}
        self._report_at = -math.inf
        mesh.neighbours.on_loss = self._miss
        mesh.subscribe(Topic.LAST_HEARD, LastHeard, self._hear)

    def step(self, now: float) -> None:
        mesh = self._mesh
        for robot, last in list(self._missed.items()):
            heard_at = mesh.heard_at.get(robot, last.heard_at)
            if now - heard_at < SILENT_AFTER / 2 or mesh.neighbours.is_vouched_for(robot, last.heard_at):
                del self._missed[robot]
            elif now - last.heard_at > SILENT_AFTER and now >= self._report_at:
                del self._missed[robot]
                self._report_at = now + REPORT_PERIOD
                with suppress(WireError):
                    mesh.flood(Topic.LAST_HEARD, LastHeard(robot, unpack(Intent, last.payload)), insist=True)

    def _miss(self, peer: int, last: Neighbour) -> None:
        if last.payload and self._mesh.census.is_large:
            self._missed[peer] = last

    def _hear(self, now: float, sender: int, report: LastHeard) -> None:
        self._missed.pop(report.robot, None)
        self.on_report(now, report)
