"""An extended Kalman filter over wheel odometry and a gyro, which gives a smooth pose in a frame of its own."""

import math
from dataclasses import dataclass

import numpy as np

from agv_core.geometry import Floats, Pose, wrap
from agv_core.sensors import Imu, Odometry

X, Y, YAW, SPEED, TURN_RATE, GYRO_BIAS = range(6)
# The wheels measure speed and turn rate; the gyro, turn rate plus its bias.
OBSERVED = np.array([[0.0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 1, 0], [0, 0, 0, 0, 1, 1]])
UNKNOWN = 1e3  # the variance of what has not been measured
CERTAIN = 1e-10
GYRO_TIMEOUT = 0.3  # s
REST_INTERVAL = 1.0  # s between updates at a standstill, where they only learn the bias


@dataclass(frozen=True)
class FusionSettings:
    """Standard deviations."""

    travel_noise: float = 0.025  # m after one metre, as a random walk
    turn_noise: float = 0.05  # rad after one radian, or two metres
    gyro_noise: float = 0.005  # rad/s
    gyro_bias: float = 0.02  # rad/s at switch-on
    gyro_drift: float = 1e-4  # rad/s of change in the bias after one second

    def __post_init__(self) -> None:
        if min(vars(self).values()) <= 0:
            raise ValueError(f"out of range: {self}")


class Fusion:
    """The rates in the state are means over the interval between two readings of the wheels."""

    def __init__(self, settings: FusionSettings | None = None) -> None:
        from filterpy.kalman import ExtendedKalmanFilter  # half a second, which most commands can do without

        self.pose = Pose()
        self._settings = settings or FusionSettings()
        self._filter = ExtendedKalmanFilter(dim_x=6, dim_z=3)
        self._filter.x = np.zeros(6)
        self._filter.P = np.diag([0, 0, 0, UNKNOWN, UNKNOWN, self._settings.gyro_bias**2])
        self._wheels: Odometry | None = None
        self._gyro = _Gyro()

    @property
    def gyro_bias(self) -> float:
        return float(self._filter.x[GYRO_BIAS])

    @property
    def drift(self) -> Floats:
        """The covariance that the pose has gathered since `forget_drift`."""
        return self._filter.P[:SPEED, :SPEED].copy()

    def forget_drift(self) -> None:
        self._filter.P[:SPEED, :SPEED] = 0.0

    def on_imu(self, imu: Imu) -> None:
        self._gyro.add(imu)

    def on_odometry(self, wheels: Odometry) -> None:
        last = self._wheels
        if last is None or wheels.stamp < last.stamp:
            self._wheels = wheels
            self._gyro.take_turn(wheels.stamp)
            return
        interval = wheels.stamp - last.stamp
        if interval > (REST_INTERVAL if wheels.pose == last.pose else 0.0):
            self._wheels = wheels
            step = last.pose.relative(wheels.pose)
            self._measure(step, self._gyro.take_turn(wheels.stamp), interval)
            self._integrate(step, interval)

    def _measure(self, step: Pose, gyro: tuple[float, float] | None, interval: float) -> None:
        settings = self._settings
        travel = math.copysign(math.hypot(step.x, step.y), step.x)
        gyro_turn, gyro_doubt = gyro or (step.yaw, UNKNOWN * interval)
        variances = [
            settings.travel_noise**2 * abs(travel) / interval**2 + CERTAIN,
            settings.turn_noise**2 * (abs(step.yaw) + abs(travel) / 2) / interval**2 + CERTAIN,
            settings.gyro_noise**2 + (gyro_doubt / interval) ** 2,
        ]
        rates = np.array([travel / interval, step.yaw / interval, gyro_turn / interval])
        self._filter.update(rates, lambda _: OBSERVED, OBSERVED.dot, np.diag(variances))

    def _integrate(self, step: Pose, interval: float) -> None:
        ekf = self._filter
        speed, turn_rate = ekf.x[SPEED:GYRO_BIAS].tolist() if any(step) else (0.0, 0.0)
        # The wheels know the direction of the chord, which is not half the turn while the turn rate changes.
        chord = math.atan(step.y / step.x) if step.x else 0.0
        heading = self.pose.yaw + chord + (turn_rate * interval - step.yaw) / 2
        along_x, along_y = interval * math.cos(heading), interval * math.sin(heading)
        self.pose = Pose(
            self.pose.x + speed * along_x, self.pose.y + speed * along_y, wrap(self.pose.yaw + turn_rate * interval)
        )
        ekf.F[X, YAW], ekf.F[Y, YAW] = -speed * along_y, speed * along_x
        ekf.F[X, SPEED], ekf.F[Y, SPEED], ekf.F[YAW, TURN_RATE] = along_x, along_y, interval
        ekf.F[SPEED, SPEED] = ekf.F[TURN_RATE, TURN_RATE] = 0.0  # one interval's rates say nothing of the next's
        ekf.Q = np.diag([0, 0, 0, UNKNOWN, UNKNOWN, self._settings.gyro_drift**2 * interval])
        ekf.predict()
        ekf.x[:SPEED] = self.pose
        ekf.P[:SPEED, GYRO_BIAS] = ekf.P[GYRO_BIAS, :SPEED] = 0.0  # a better bias must not make the pose jump


class _Gyro:
    """Adds samples up to an angle, whatever their rate and however they fall between the wheels' readings."""

    def __init__(self) -> None:
        self._latest: Imu | None = None
        self._angle = 0.0  # up to the latest sample
        self._doubt = 0.0  # rad: a rate that changes between samples may have changed at any moment
        self._taken: float | None = None

    def add(self, imu: Imu) -> None:
        last, self._latest = self._latest, imu
        if last is None or not 0 <= imu.stamp - last.stamp <= GYRO_TIMEOUT:
            self._taken = None
            return
        self._angle += (imu.turn_rate + last.turn_rate) / 2 * (imu.stamp - last.stamp)
        self._doubt += abs(imu.turn_rate - last.turn_rate) / 4 * (imu.stamp - last.stamp)

    def take_turn(self, stamp: float) -> tuple[float, float] | None:
        """The turn since the last call, and its doubt. None if the samples do not cover it."""
        before, doubt, self._taken, self._doubt = self._taken, self._doubt, None, 0.0
        if self._latest is None or abs(stamp - self._latest.stamp) > GYRO_TIMEOUT:
            return None
        self._taken = self._angle + self._latest.turn_rate * (stamp - self._latest.stamp)
        return None if before is None else (self._taken - before, doubt)
