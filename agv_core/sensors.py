"""Sensor readings. Stamps are seconds on the robot's own clock."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose, Twist


@dataclass(frozen=True, eq=False)
class Scan:
    """One sweep of a planar scanner. A range that is NaN or outside the limits is no return."""

    stamp: float
    ranges: Floats
    first_angle: float
    angle_step: float  # negative for a scanner that is upside down
    min_range: float
    max_range: float
    mount: Pose = field(default_factory=Pose)  # the scanner, in the robot's frame
    scanner: str = ""  # tells a robot's scanners apart

    @cached_property
    def points(self) -> Floats:
        """The returns, as rows of (x, y) in the robot's frame."""
        beams = np.flatnonzero((self.ranges > self.min_range) & (self.ranges < self.max_range))
        angles = self.mount.yaw + self.first_angle + self.angle_step * beams
        points = np.empty((len(beams), 2))
        points[:, 0] = self.mount.x + self.ranges[beams] * np.cos(angles)
        points[:, 1] = self.mount.y + self.ranges[beams] * np.sin(angles)
        return points


class Odometry(NamedTuple):
    """What the wheels report: a pose that drifts, in a frame of their own, and a velocity."""

    stamp: float
    pose: Pose
    twist: Twist


class Imu(NamedTuple):
    stamp: float
    turn_rate: float
