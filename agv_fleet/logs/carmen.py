"""CARMEN logs: text with one message on each line, plain or gzipped."""

import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from agv_core.errors import InputError
from agv_core.files.text import parse_number
from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan
from agv_fleet.logs.log import MAX_BEAMS, RANGE, Allowance, Log, Reading
from agv_nav.slam.poses import compose, relative

NO_RETURN = 80.0  # m and beyond
MAX_MOUNT_SCATTER = 0.05  # m or rad
MAX_ARM = 5.0  # m from the robot to its scanner
MAX_LINE_BYTES = 1_000_000
TRAILER = 3  # every message ends with its stamp, its host, and the time since logging began
BEAM_COUNT = re.compile(rb"\n(?:ODOM |(?:FLASER|ROBOTLASER1(?: \S+){7}) (\d{1,9}) )")  # blank for odometry


class TruncatedError(InputError):
    """The log breaks off here. What came before is good."""


def read_carmen(file: Path) -> Log:
    if file.is_file():  # a pipe can be read only once
        _check_size(file)
    messages, warnings, allowance = [], [], Allowance(file)
    try:
        for kind, reading in _messages(file):
            allowance.spend(1, len(reading.scan.ranges) if reading.scan else 0)
            messages.append((kind, reading))
    except TruncatedError as error:
        warnings.append(str(error))
    scan_kinds = {kind for kind, reading in messages if reading.scan}
    if not scan_kinds:
        raise InputError(warnings[0] if warnings else f"{file}: no FLASER or ROBOTLASER1 lines: not a CARMEN log")
    # Later versions of CARMEN log each scan in both forms. ROBOTLASER1 states its angles.
    wanted = "ODOM", max(scan_kinds)
    return Log(file, _steadily_mounted([reading for kind, reading in messages if kind in wanted]), warnings)


def _check_size(file: Path) -> None:
    """By skimming, which is thirty times as fast as reading. What is wrong with the file is for the reader to say."""
    allowance = Allowance(file)
    with _opened(file) as stream, suppress(EOFError, gzip.BadGzipFile, zlib.error):
        while block := stream.read(MAX_LINE_BYTES):
            beams = BEAM_COUNT.findall(b"\n" + block + stream.readline(MAX_LINE_BYTES))
            allowance.spend(len(beams), sum(count for count in map(int, filter(None, beams)) if count <= MAX_BEAMS))


def _steadily_mounted(readings: list[Reading]) -> list[Reading]:
    """Give every scan the usual mount. In a log already corrected, the scanner's pose is a result and not a mount."""
    mounts = np.array([reading.scan.mount for reading in readings if reading.scan])
    offsets = relative(mounts[0], mounts)
    usual = np.median(offsets, axis=0)
    steady = np.median(abs(offsets - usual), axis=0).max() < MAX_MOUNT_SCATTER and abs(mounts[0, :2]).max() < MAX_ARM
    mount = Pose(*compose(mounts[0], usual).tolist()) if steady else Pose()
    return [Reading(stamp, odometry, scan and replace(scan, mount=mount)) for stamp, odometry, scan in readings]


def _messages(file: Path) -> Iterator[tuple[str, Reading]]:
    for number, line in _lines(file):
        kind, *words = line.split() or [""]
        if kind not in PARSERS:
            continue
        try:
            reading = PARSERS[kind](words)
        except InputError as error:
            if line.endswith("\n"):
                raise InputError(f"{kind}: {error}", file, f"line {number}") from None
            raise TruncatedError("the log ends in the middle of this line", file, f"line {number}") from None
        yield kind, reading


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    with _opened(file) as stream:
        number = 1
        try:
            while line := stream.readline(MAX_LINE_BYTES):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError("too long for a line of a CARMEN log", file, f"line {number}")
                yield number, line.decode("utf-8-sig", errors="replace")
                number += 1
        except EOFError:
            raise TruncatedError("the compressed data breaks off", file, f"line {number}") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"the compressed data is damaged: {error}", file, f"line {number}") from None


@contextmanager
def _opened(file: Path) -> Iterator[io.BufferedIOBase]:
    with file.open("rb") as raw:
        yield gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw


def _odom(words: list[str]) -> Reading:
    """x y yaw, speed, turn rate, acceleration."""
    _expect(words, 6 + TRAILER)
    return Reading(_number(words[-TRAILER]), _pose(words[:3]))


def _flaser(words: list[str]) -> Reading:
    """The count of ranges, the ranges, the scanner's pose, the robot's pose."""
    beams = _count(words, 0, least=2)
    _expect(words, 1 + beams + 6 + TRAILER)
    # Half a turn has 181 or 361 beams. A log with 180 or 360 has dropped the last, and keeps the spacing.
    step = math.pi / (beams - beams % 2)
    return _scan(words[1 : 1 + beams], words[1 + beams :], -math.pi / 2, step, NO_RETURN)


def _robotlaser(words: list[str]) -> Reading:
    """Seven words on the scanner, counted ranges, counted remissions, the two poses, five words on the drive."""
    beams = _count(words, 7, least=2)
    poses = 9 + beams + _count(words, 8 + beams, least=0)
    _expect(words, poses + 11 + TRAILER)
    first_angle, _, step, max_range = map(_number, words[1:5])
    return _scan(words[8 : 8 + beams], words[poses:], first_angle, step, min(max_range, NO_RETURN))


PARSERS = {"ODOM": _odom, "FLASER": _flaser, "ROBOTLASER1": _robotlaser}


def _scan(ranges: list[str], rest: list[str], first_angle: float, step: float, max_range: float) -> Reading:
    scanner, robot, stamp = _pose(rest[:3]), _pose(rest[3:6]), _number(rest[-TRAILER])
    mount = robot.relative(scanner)
    return Reading(stamp, robot, Scan(stamp, _ranges(ranges), first_angle, step, 0.0, max_range, mount, "the scanner"))


def _ranges(words: list[str]) -> Floats:
    try:
        with np.errstate(over="ignore"):  # to infinity, which is no return
            return np.array(words, float).astype(RANGE)
    except ValueError as error:
        raise InputError(f"a range is not a number ({str(error)[:120]})") from None


def _count(words: list[str], index: int, least: int) -> int:
    if index >= len(words):
        raise InputError(f"expected more than {len(words)} values")
    return int(parse_number(words[index], least, MAX_BEAMS))


def _expect(words: list[str], count: int) -> None:
    if len(words) != count:
        raise InputError(f"expected {count} values, found {len(words)}")


def _pose(words: list[str]) -> Pose:
    return Pose(*map(_number, words))


def _number(word: str) -> float:
    return parse_number(word, -1e12, 1e12)
