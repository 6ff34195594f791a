"""What the robot's sensors show round it, as points, and whether each of them is still to be believed."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan

NOTHING = np.empty((0, 2))
TIMEOUT = 0.25  # s; a sensor slower than 10 Hz is allowed as many periods, up to LONGEST_TIMEOUT
MISSED_PERIODS = 2.5
LONGEST_TIMEOUT = 1.0  # s
MOVED = 0.005  # m or rad after which a scanner that works cannot repeat itself
SONAR_GRAIN = 0.04  # m; the same for a sonar that faces the way of travel
HEAD_ON = math.sin(math.radians(20))
MARK_LIFE = 60.0  # s
ECHO_LIFE = 5.0  # s for which a moving robot remembers a close echo, which soon falls between two cones
ECHO_REACH = 0.8  # m
BLIND_LIFE = 30.0  # s for which a point is remembered, once it has passed out of a scanner's view
BLIND_REACH = 2.0  # m from the scanner
BLIND_POINTS = 600
CONE = np.linspace(-0.5, 0.5, 5)  # where in its cone an echo is drawn, as shares of the opening


class Range(NamedTuple):
    """One reading of a sonar, or any other sensor that gives the nearest echo in a cone."""

    stamp: float
    distance: float  # m; NaN, or `max_range` and more, for no echo
    mount: Pose  # in the robot's frame
    sensor: str  # tells a robot's sensors apart
    opening: float = math.radians(15)
    max_range: float = 3.0

    @property
    def points(self) -> Floats:
        if not 0 <= self.distance < self.max_range:
            return NOTHING
        angles = CONE * self.opening
        return self.mount.transform(self.distance * np.column_stack([np.cos(angles), np.sin(angles)]))


@dataclass(slots=True)
class Pulse:
    """When a sensor last reported, and so whether it is overdue."""

    stamp: float = -math.inf
    period: float = math.inf  # the shortest of late, so that an outage is not taken for the sensor's pace

    def beat(self, stamp: float) -> None:
        if stamp > self.stamp:
            self.period = min(stamp - self.stamp, 1.1 * self.period)
        self.stamp = stamp

    def fresh(self, now: float) -> bool:
        allowed = min(MISSED_PERIODS * self.period, LONGEST_TIMEOUT) if self.period < math.inf else 0.0
        return abs(now - self.stamp) <= max(allowed, TIMEOUT)


@dataclass(slots=True)
class _View:
    pulse: Pulse
    points: Floats
    seen_from: Pose
    fingerprint: bytes = b""
    frozen: bool = False
    echo: float = math.nan  # a sonar's latest distance, and where it first gave it
    echo_from: Pose = field(default_factory=Pose)
    passed_at: Floats = field(default_factory=lambda: np.empty(0))  # when each of the last points left the view


class Surroundings:
    """Poses here need only be smooth: they carry a reading over the moments until the next, and need no map."""

    def __init__(self) -> None:
        self.sees_behind = False
        self._scanners: dict[str, _View] = {}
        self._sonars: dict[str, _View] = {}
        self._marks: list[tuple[float, Floats]] = []  # when each ends, and its points in the poses' frame

    @property
    def has_sensors(self) -> bool:
        return bool(self._scanners or self._sonars)

    @property
    def has_scanners(self) -> bool:
        return bool(self._scanners)

    def on_scan(self, scan: Scan, pose: Pose) -> bool:
        """False for a scan that is no news. A frozen scanner repeats its ranges to the last bit as the robot moves."""
        if scan.scanner not in self._scanners:
            self._scanners[scan.scanner] = _View(Pulse(), NOTHING, pose)
            self.sees_behind |= _looks_behind(scan)
        view = self._scanners[scan.scanner]
        if scan.stamp == view.pulse.stamp:
            return False
        fingerprint = scan.ranges.tobytes()
        if fingerprint != view.fingerprint or not len(scan.points):
            all_round = self.sees_behind or not scan.angle_step
            points = scan.points if all_round else np.vstack([scan.points, _passed_from_view(view, scan, pose)])
            view.points, view.seen_from, view.fingerprint, view.frozen = points, pose, fingerprint, False
        elif max(map(abs, view.seen_from.relative(pose))) > MOVED:
            view.frozen = True
        if not view.frozen:
            view.pulse.beat(scan.stamp)
        return not view.frozen

    def on_range(self, reading: Range, pose: Pose) -> None:
        view = self._sonars.setdefault(reading.sensor, _View(Pulse(), NOTHING, pose))
        if reading.distance == view.echo and _must_have_changed(reading, view.echo_from.relative(pose)):
            view.pulse.stamp = -math.inf
        elif reading.stamp != view.pulse.stamp:
            if reading.distance != view.echo:
                view.echo, view.echo_from = reading.distance, pose
            if reading.distance < ECHO_REACH and max(map(abs, view.seen_from.relative(pose))) > MOVED:
                self.mark(reading.points, pose, reading.stamp, ECHO_LIFE)
            view.points, view.seen_from = reading.points, pose
            view.pulse.beat(reading.stamp)

    def mark(self, points: Floats, pose: Pose, now: float, life: float = MARK_LIFE) -> None:
        """Remember for a while something that no sensor sees. The points are in the robot's frame."""
        self._marks.append((now + life, pose.transform(points)))

    def scanners_work(self, now: float) -> bool:
        return _all_fresh(self._scanners, now)

    def sonars_work(self, now: float) -> bool:
        return _all_fresh(self._sonars, now)

    def points(self, pose: Pose, now: float) -> Floats:
        """Everything known, in the frame of a robot at this pose."""
        parts = [
            view.points if view.seen_from == pose else pose.relative(view.seen_from).transform(view.points)
            for view in (*self._scanners.values(), *self._sonars.values())
            if len(view.points) and view.pulse.fresh(now)
        ]
        if self._marks:
            self._marks = [(until, points) for until, points in self._marks if until > now]
            parts.append(pose.inverse().transform(np.concatenate([NOTHING, *(points for _, points in self._marks)])))
        return parts[0] if len(parts) == 1 else np.concatenate([NOTHING, *parts])


def _all_fresh(views: dict[str, _View], now: float) -> bool:
    return bool(views) and all(view.pulse.fresh(now) for view in views.values())


def _must_have_changed(reading: Range, motion: Pose) -> bool:
    """Whether the robot has driven at the echo, or away. Along a wall, a coarse sonar may well repeat itself."""
    is_facing = abs(math.sin(reading.mount.yaw)) < HEAD_ON
    return is_facing and 0 < reading.distance < reading.max_range and abs(motion.x) > SONAR_GRAIN


def _passed_from_view(view: _View, scan: Scan, pose: Pose) -> Floats:
    """The earlier points that now lie in the scanner's blind sector, where a robot that backs or turns may hit them."""
    points = pose.relative(view.seen_from).transform(view.points)
    stamps = np.concatenate([np.full(len(points) - len(view.passed_at), scan.stamp), view.passed_at])
    x, y = scan.mount.inverse().transform(points).T
    beams = (np.arctan2(y, x) - scan.first_angle + scan.angle_step / 2) / scan.angle_step
    blind = beams % (math.tau / abs(scan.angle_step)) > len(scan.ranges)
    kept = np.flatnonzero(blind & (np.hypot(x, y) < BLIND_REACH) & (scan.stamp - stamps < BLIND_LIFE))[:BLIND_POINTS]
    view.passed_at = stamps[kept]
    return points[kept]


def _looks_behind(scan: Scan) -> bool:
    angles = scan.mount.yaw + scan.first_angle + scan.angle_step * np.arange(len(scan.ranges))
    return bool((np.cos(angles) < -0.99).any())
