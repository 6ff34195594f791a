"""Where the robot is: fused odometry between scans, corrected by the localiser at each one."""

import math
from collections import deque

import numpy as np

from agv_core.geometry import Pose, wrap
from agv_core.sensors import Imu, Odometry, Scan
from agv_nav.covariance import rotation
from agv_nav.fusion import Fusion
from agv_nav.localiser import Estimate, Localiser

HISTORY = 64  # poses kept for scans that come late
LONGEST_GUESS = 0.2  # s that a pose is carried forward at its velocity


class Positioning:
    """Without a localiser, the wheels' pose is taken for the truth.

    A *local* pose is in the fusion's frame, which drifts but never jumps.
    """

    def __init__(self, localiser: Localiser | None) -> None:
        self.wheels: Odometry | None = None  # the latest reading
        self._fusion: Fusion | None = None
        self._history: deque[Odometry] = deque(maxlen=HISTORY)  # local poses
        self.replace(localiser)

    def replace(self, localiser: Localiser | None) -> None:
        self.localiser = localiser
        self._fix: Estimate | None = None
        self._local_origin = Pose()  # in the map's frame
        if (localiser is None) != (self._fusion is None):
            self._fusion = None if localiser is None else Fusion()
            self._history.clear()

    def on_imu(self, imu: Imu) -> None:
        if self._fusion and math.isfinite(imu.turn_rate):
            self._fusion.on_imu(imu)

    def on_scan(self, scan: Scan) -> None:
        if self.localiser is None or self._fusion is None or self.wheels is None:
            return
        local = self.local_pose(scan.stamp)
        self._fix = self.localiser.update(local, scan)
        self._local_origin = self._fix.pose.compose(local.inverse())
        self._fusion.forget_drift()

    @property
    def lost(self) -> bool:
        if self.localiser is None:
            return self.wheels is None
        return self._fix is None or self._fix.lost

    @property
    def drift(self) -> float:
        """The metres of error that dead reckoning may have added since the latest scan."""
        return math.sqrt(self._fusion.drift[:2, :2].trace()) if self._fusion else 0.0

    def pose(self, stamp: float | None = None) -> Pose:
        """In the map's frame; by default, at the latest reading of the wheels."""
        local = self.local_pose(stamp)
        return local if self._fusion is None else self._local_origin.compose(local)

    def estimate(self) -> Estimate:
        pose, covariance = self.pose(), np.zeros((3, 3))
        if self._fusion and self._fix:
            turn = rotation(self._local_origin.yaw)
            covariance = self._fix.covariance + turn @ self._fusion.drift @ turn.T
        return Estimate(pose, covariance, self.lost)

    def local_pose(self, stamp: float | None = None) -> Pose:
        if self.wheels is None:
            return Pose()
        later = self._catch_up(self.wheels)
        if stamp is None or stamp == later.stamp:
            return later.pose
        if stamp > later.stamp:
            travel, turn = (rate * min(stamp - later.stamp, LONGEST_GUESS) for rate in later.twist)
            return later.pose.compose(Pose(travel, travel * turn / 2, turn))
        for earlier in reversed(self._history):
            if earlier.stamp <= stamp:
                return _between(earlier.pose, later.pose, (stamp - earlier.stamp) / (later.stamp - earlier.stamp))
            later = earlier
        return later.pose

    def _catch_up(self, wheels: Odometry) -> Odometry:
        """Readings are fused only when a pose is wanted, so fast ones cost little, and their order does not matter."""
        if self._history and self._history[-1].stamp == wheels.stamp:
            return self._history[-1] if self._fusion else wheels
        if self._fusion:
            self._fusion.on_odometry(wheels)
            wheels = Odometry(wheels.stamp, self._fusion.pose, wheels.twist)
        self._history.append(wheels)
        return wheels


def _between(start: Pose, end: Pose, share: float) -> Pose:
    x, y = start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)
    return Pose(x, y, wrap(start.yaw + share * wrap(end.yaw - start.yaw)))
