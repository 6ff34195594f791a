"""The physical floor: the robots' bodies, their sensors, and what else stands or walks there."""

import math

import numpy as np

from agv_core.geometry import Point, Pose, Twist
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Odometry
from agv_core.vehicle import Vehicle
from agv_sim.bodies import drive, least_gap


class Floor:
    def __init__(
        self, grid: OccupancyGrid, vehicle: Vehicle, starts: dict[str, Pose], rng: np.random.Generator
    ) -> None:
        self.now = 0.0
        self.obstacles: list[tuple[float, float, float]] = []
        self.closest_approach = math.inf
        self._half = vehicle.length / 2, vehicle.width / 2
        v = vehicle
        self._limits = (
            float(v.max_speed),
            float(v.max_accel),
            float(v.max_decel),
            float(v.max_turn_rate),
            float(v.max_turn_accel),
        )
        self._rows = {name: row for row, name in enumerate(starts)}
        self._bodies = np.array([(*pose, 0, 0) for pose in starts.values()], dtype=float).reshape(-1, 5)
        self._commands = np.zeros((len(starts), 2))
        self._poses = dict(starts)
        self._twists = dict.fromkeys(starts, Twist())

    def command(self, name: str, twist: Twist) -> None:
        row = self._rows[name]
        self._commands[row, 0], self._commands[row, 1] = twist

    def advance(self, dt: float) -> None:
        drive(self._bodies, self._commands, self._limits, dt)
        self.now = round(self.now + dt, 9)
        self.closest_approach = least_gap(self._bodies, *self._half, self.closest_approach)
        for name, (x, y, yaw, speed, turn_rate) in zip(self._rows, self._bodies.tolist(), strict=True):
            self._poses[name], self._twists[name] = Pose(x, y, yaw), Twist(speed, turn_rate)

    def remove(self, name: str) -> None:
        row = self._rows.pop(name)
        self._rows = {name: row for row, name in enumerate(self._rows)}
        self._bodies, self._commands = np.delete(self._bodies, row, 0), np.delete(self._commands, row, 0)
        del self._poses[name], self._twists[name]

    def pose(self, name: str) -> Pose:
        return self._poses[name]

    def poses(self) -> dict[str, Pose]:
        return dict(self._poses)

    def twist(self, name: str) -> Twist:
        return self._twists[name]

    def true_odometry(self, name: str) -> Odometry:
        return Odometry(self.now, self._poses[name], self._twists[name])

    def people(self) -> list[Point]:
        return []
