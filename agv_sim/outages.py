"""Sensors that fail."""

from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeVar

from agv_core.sensors import Imu, Odometry, Scan
from agv_nav.surroundings import Range

Reading = TypeVar("Reading", Imu, Odometry, Range, Scan)


class Failure(StrEnum):
    DEAD = "dead"  # the last reading stays, with its stamp
    FROZEN = "frozen"  # the last reading comes again and again, with new stamps


class Outages:
    def __init__(self) -> None:
        self.failures: dict[tuple[str, str], Failure | None] = {}  # by robot and kind of sensor
        self._last: dict[tuple[str, str, str], Any] = {}

    def filter(self, robot: str, kind: str, reading: Reading, sensor: str = "") -> Reading:
        """What a robot gets instead of this reading."""
        failure = self.failures.get((robot, kind))
        if failure is None:
            self._last[robot, kind, sensor] = reading
            return reading
        last: Reading = self._last.setdefault((robot, kind, sensor), reading)
        if failure is Failure.DEAD:
            return last
        return replace(last, stamp=reading.stamp) if isinstance(last, Scan) else last._replace(stamp=reading.stamp)
