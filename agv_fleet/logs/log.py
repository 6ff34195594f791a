"""A recorded run, whatever format it came in."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.sensors import Scan
from agv_nav.slam.handedness import Sighting, is_upside_down, turned_over

RANGE: type = np.float32  # a log is held in memory, and no scanner has more digits
MAX_RANGES = 200_000_000
MAX_MESSAGES = 3_000_000
MAX_BEAMS = 20_000


class Reading(NamedTuple):
    stamp: float
    odometry: Pose
    scan: Scan | None = None


class Topics(NamedTuple):
    """What to read from a bag. Whatever is left empty is looked for."""

    scans: tuple[str, ...] = ()
    odometry: str = ""


@dataclass(frozen=True)
class Log:
    path: Path
    readings: list[Reading]  # in the order in which they were taken, which their stamps need not show
    warnings: list[str] = field(default_factory=list)  # such as where the log breaks off

    @property
    def sightings(self) -> list[Sighting]:
        return [(reading.odometry, reading.scan) for reading in self.readings if reading.scan]

    def forget_scans(self) -> None:
        """Free the memory of scans that have been played. The readings still show which were scans."""
        blank = Scan(0.0, np.empty(0), 0.0, 0.0, 0.0, 0.0)
        self.readings[:] = [Reading(stamp, odometry, scan and blank) for stamp, odometry, scan in self.readings]

    def checked(self) -> Self:
        """The log, with any scanner turned over whose scans show it to be upside down."""
        by_scanner: dict[str, list[Sighting]] = {}
        for odometry, scan in self.sightings:
            by_scanner.setdefault(scan.scanner, []).append((odometry, scan))
        wrong = [scanner for scanner, sightings in by_scanner.items() if is_upside_down(sightings)]
        readings = [
            Reading(stamp, odometry, turned_over(scan) if scan and scan.scanner in wrong else scan)
            for stamp, odometry, scan in self.readings
        ]
        notes = [f"{self.path}: {scanner} turns against the odometry; taking it to be upside down" for scanner in wrong]
        return replace(self, readings=readings, warnings=self.warnings + notes)


class Allowance:
    """Counts what a log holds, and refuses it at the limits."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._messages = self._ranges = 0

    def spend(self, messages: int, ranges: int) -> None:
        self._messages += messages
        self._ranges += ranges
        if self._messages > MAX_MESSAGES or self._ranges > MAX_RANGES:
            limits = f"{MAX_MESSAGES:,} messages and {MAX_RANGES:,} ranges"
            raise InputError(f"past the limit of {limits}; split the log, and map it with --resume", self._path)
