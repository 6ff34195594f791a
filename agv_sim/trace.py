"""The trace of a run: ground truth as JSON Lines."""

import json
from collections.abc import Mapping, Sequence
from typing import TextIO

from agv_core.geometry import Point, Pose
from agv_sim.loads import Handover

FORMAT = 1


class Trace:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._write({"type": "trace", "format": FORMAT})

    def poses(self, now: float, robots: Mapping[str, Pose], people: Sequence[Point]) -> None:
        rounded = {name: (round(x, 4), round(y, 4), round(yaw, 4)) for name, (x, y, yaw) in robots.items()}
        walkers = [(round(x, 4), round(y, 4)) for x, y in people]
        self._write({"type": "poses", "t": now, "robots": rounded, "people": walkers})

    def handover(self, handover: Handover) -> None:
        self._write({"type": handover.action, "t": handover.time, "order": handover.order, "robot": handover.robot})

    def attention(self, now: float, order: str) -> None:
        self._write({"type": "attention", "t": now, "order": order})

    def _write(self, line: Mapping[str, object]) -> None:
        self._stream.write(json.dumps(line) + "\n")
