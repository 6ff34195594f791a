"""A trace, indexed so that any moment of it can be read at once."""

import json
import math
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from agv_core.errors import InputError
from agv_core.geometry import Point, Pose
from agv_sim.trace import FORMAT

INDEX_STEP = 0.15  # s at least between the moments that are kept
HAPPENINGS = ("pick", "drop", "attention")


class Moment(NamedTuple):
    time: float
    robots: dict[str, Pose]
    people: list[Point]


class Happening(NamedTuple):
    time: float
    kind: str
    order: str
    robot: str | None


class Recording:
    def __init__(self, file: Path) -> None:
        self.times: list[float] = []
        self.happenings: list[Happening] = []
        self._file = file
        self._offsets: list[int] = []
        for offset, item in self._read():
            if isinstance(item, Happening):
                self.happenings.append(item)
            elif not self.times or item.time >= self.times[-1] + INDEX_STEP:
                self.times.append(item.time)
                self._offsets.append(offset)
        if not self.times:
            raise InputError("has no poses; write a trace with `agv sim --trace`", file)
        self.happenings.sort(key=lambda happening: happening.time)
        self.duration = max([self.times[-1], *(happening.time for happening in self.happenings[-1:])])

    def at(self, time: float) -> Moment:
        with self._file.open("rb") as stream:
            stream.seek(self._offsets[max(bisect_right(self.times, time) - 1, 0)])
            return _moment(json.loads(stream.readline()))

    def _read(self) -> Iterator[tuple[int, Moment | Happening]]:
        with self._file.open("rb") as stream:
            offset = 0
            for number, text in enumerate(stream, start=1):
                try:
                    if text.strip() and (item := _item(json.loads(text))):
                        yield offset, item
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    if text.endswith(b"\n"):  # a run that was cut short leaves half a line at the end
                        cause = str(error) if isinstance(error, InputError) else "not a line of a trace"
                        raise InputError(cause, self._file, f"line {number}") from None
                offset += len(text)


def _item(line: dict[str, Any]) -> Moment | Happening | None:
    if line["type"] == "trace" and line["format"] > FORMAT:
        raise InputError(f"written by a newer release, in format {line['format']}")
    if line["type"] in HAPPENINGS:
        return Happening(_finite(line["t"]), line["type"], str(line["order"]), line.get("robot"))
    return _moment(line) if line["type"] == "poses" else None


def _moment(line: dict[str, Any]) -> Moment:
    robots = {name: Pose(*map(_finite, pose)) for name, pose in line["robots"].items()}
    return Moment(_finite(line["t"]), robots, [(_finite(x), _finite(y)) for x, y in line.get("people", ())])


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(number)
    return number
