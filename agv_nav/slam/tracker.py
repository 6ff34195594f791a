"""The front end: turns wheel odometry into laser odometry, by matching each scan to the last few keyframes."""

import math
from collections import deque

import numpy as np

from agv_core.geometry import Pose
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import Matches, match, search
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.surfels import Surfels
from agv_nav.slam.wheels import WheelRecord

MIN_SURFELS = 10  # a scan with fewer makes no keyframe
SUBMAP_KEYFRAMES = 10  # a new submap starts this often, and the one before it is matched against
AGREEMENT = (0.04, 0.03)  # m and rad within which two ideas of a step are the same idea
FAN = np.array([0.0, -0.12, 0.12, -0.24, 0.24, -0.4, 0.4])  # rad, round each guess of a search
USUAL_FIT = 0.8  # of the last scan's. A worse one calls for a search.
DISSENT = 0.05  # the share of a scan that must fit better for a search to overrule the wheels
DISTRUST = 0.2  # and the further share for each metre or radian between the two
MAX_LAG = 0.3  # m or rad that late odometry is expected to be off, at most
MAX_LEAP = 10.0  # m between scans. Odometry that goes further has been reset.


class Tracker:
    def __init__(self, settings: SlamSettings) -> None:
        self.pose = Pose()  # in a frame of its own, which drifts slowly and never jumps
        self._odometry: Pose | None = None
        self._step = Pose()
        self.fit = 0.0  # how many surfels of the latest scan lay on the last few keyframes
        self._wheels = WheelRecord()
        self._submaps: deque[SurfelMaps] = deque([SurfelMaps()], maxlen=2)
        self._keyframes = 0
        self._anchor = Pose()  # the pose at the latest keyframe
        self._anchors: dict[str, Pose] = {}  # and at each scanner's latest
        self._settings = settings

    @property
    def since_keyframe(self) -> Pose:
        return self._anchor.relative(self.pose)

    def track(self, odometry: Pose, surfels: Surfels) -> Pose:
        """Move `pose` on to this scan, and return the step."""
        wheels = self._wheel_step(odometry)
        spread = self._spread(wheels)
        found = self._match(surfels, self.pose.compose(wheels), spread)
        step = self.pose.relative(found.pose(0))
        if not (_agree(step, wheels) and _agree(step, self._step) and found.scores[0] >= USUAL_FIT * self.fit):
            rival = self._match(surfels, self._search(surfels, wheels, spread), spread)
            x, y, yaw = found.pose(0).relative(rival.pose(0))
            if rival.scores[0] > found.scores[0] + (DISSENT + DISTRUST * (math.hypot(x, y) + abs(yaw))) * len(surfels):
                found = rival
        pose = self._wheels.arbitrate(self.pose, self._step, wheels, found.pose(0), found.support[0])
        self.pose, self._step, self.fit = pose, self.pose.relative(pose), float(found.scores[0])
        return self._step

    def wants_keyframe(self, scanner: str, surfels: Surfels) -> bool:
        if len(surfels) < MIN_SURFELS:
            return False
        if scanner not in self._anchors:
            return True
        x, y, yaw = self._anchors[scanner].relative(self.pose)
        return math.hypot(x, y) >= self._settings.keyframe_distance or abs(yaw) >= self._settings.keyframe_turn

    def add_keyframe(self, scanner: str, surfels: Surfels) -> None:
        """Map the scan that was last tracked."""
        self._anchor = self._anchors[scanner] = self.pose
        self._keyframes += 1
        if self._keyframes % SUBMAP_KEYFRAMES == 0:
            self._submaps.append(SurfelMaps())
        for submap in self._submaps:
            submap.insert(np.array([self.pose], float), surfels)

    def _wheel_step(self, odometry: Pose) -> Pose:
        if not all(map(math.isfinite, odometry)):
            return self._step
        step = (self._odometry or odometry).relative(odometry)
        self._odometry = odometry
        return step if math.hypot(step.x, step.y) < MAX_LEAP else self._step

    def _spread(self, wheels: Pose) -> tuple[float, float]:
        """How far off the wheels may be. Odometry that is late errs by as much as the motion changes."""
        change = self._step.relative(wheels)
        return (
            0.01
            + 0.1 * (math.hypot(wheels.x, wheels.y) + abs(wheels.yaw))
            + 0.5 * min(math.hypot(change.x, change.y), MAX_LAG),
            0.02 + 0.2 * abs(wheels.yaw) + min(abs(change.yaw), MAX_LAG),
        )

    def _match(self, surfels: Surfels, guess: Pose, spread: tuple[float, float]) -> Matches:
        return match(self._submaps[0], surfels, np.array([guess]), spread)

    def _search(self, surfels: Surfels, wheels: Pose, spread: tuple[float, float]) -> Pose:
        """Try the ways in which odometry goes wrong: it stalls and catches up, or reports reversing as forward."""
        steps = [wheels]
        for step in (self._step, Pose(-wheels.x, -wheels.y, wheels.yaw)):
            if not any(_agree(step, other) for other in steps):
                steps.append(step)
        guesses = np.repeat([self.pose.compose(step) for step in steps], len(FAN), axis=0)
        guesses[:, 2] += np.tile(FAN, len(steps))
        return search(self._submaps[0], surfels, guesses, spread)


def _agree(one: Pose, other: Pose) -> bool:
    return math.dist(one.point, other.point) < AGREEMENT[0] and abs(one.yaw - other.yaw) < AGREEMENT[1]
