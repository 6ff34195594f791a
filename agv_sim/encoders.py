"""A robot's wheel encoders and gyro, with the errors that make dead reckoning drift."""

import math

import numpy as np

from agv_core.geometry import Pose, Twist
from agv_core.sensors import Imu, Odometry

# Standard deviations. Biases are drawn once for each robot.
TRAVEL_BIAS = 0.01  # share of the distance: worn tyres
TURN_BIAS = 0.02  # share of the angle: a wrong track width
VEER = 0.01  # rad a metre: unequal wheels
TRAVEL_SLIP = 0.01  # m after one metre, as a random walk
TURN_SLIP = 0.02  # rad after one radian, or two metres
GYRO_BIAS = 0.005  # rad/s
GYRO_NOISE = 0.003  # rad/s


class Encoders:
    def __init__(self, rng: np.random.Generator, start: Pose) -> None:
        self._rng = rng
        travel_bias, turn_bias, self._veer, self._gyro_bias = rng.normal(
            0, (TRAVEL_BIAS, TURN_BIAS, VEER, GYRO_BIAS)
        ).tolist()
        self._travel_scale, self._turn_scale = 1 + travel_bias, 1 + turn_bias
        self._read_at = start  # the true pose at the last reading
        self._reported = Pose()

    def odometry(self, now: float, pose: Pose, twist: Twist) -> Odometry:
        if pose != self._read_at:
            self._reported = self._reported.compose(self._misread(self._read_at.relative(pose)))
            self._read_at = pose
        return Odometry(
            now, self._reported, Twist(twist.speed * self._travel_scale, twist.turn_rate * self._turn_scale)
        )

    def imu(self, now: float, turn_rate: float) -> Imu:
        return Imu(now, turn_rate + self._gyro_bias + GYRO_NOISE * self._rng.standard_normal())

    def displace(self, expected: Pose, actual: Pose) -> None:
        """The body is not where the wheels would have taken it."""
        self._read_at = actual.compose(expected.relative(self._read_at))

    def _misread(self, step: Pose) -> Pose:
        distance = math.hypot(step.x, step.y)
        scale = self._travel_scale + TRAVEL_SLIP * self._rng.standard_normal() / math.sqrt(max(distance, 0.01))
        turn = step.yaw * self._turn_scale + step.x * self._veer
        turn += TURN_SLIP * math.sqrt(abs(step.yaw) + distance / 2) * self._rng.standard_normal()
        return Pose(step.x * scale, step.y * scale + step.x * (turn - step.yaw) / 2, turn)
