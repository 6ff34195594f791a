"""A command that joins the mesh for one task, and prints how each peer is getting on with it."""

import time
from collections.abc import Mapping
from typing import Protocol

from agv_comms.mesh import Mesh
from agv_fleet.ros.radio import Radio

PERIOD = 0.1  # s
UNFINISHED = 3  # as an exit status


class Task(Protocol):
    mesh: Mesh

    def step(self, now: float) -> list[bytes]: ...

    def report(self) -> Mapping[str, str]: ...


class Visit:
    def __init__(self, task: Task, radio: Radio, seconds: float) -> None:
        self.said: Mapping[str, str] = {}
        self.close = radio.close
        self._task = task
        self._radio = radio
        self._ends_at = time.monotonic() + seconds

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._ends_at

    def step(self) -> None:
        now = time.monotonic()
        for frame in self._radio.receive():
            self._task.mesh.receive(now, frame)
        self._radio.send(self._task.step(now))
        report = self._task.report()
        for peer, news in report.items():
            if news != self.said.get(peer):
                print(peer, news, flush=True)
        self.said = report
