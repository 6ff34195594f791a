"""The physical floor: the robots' bodies, their sensors, and what else stands or walks there."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from agv_core.geometry import Floats, Point, Pose, Twist
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Imu, Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.raycast import RayCaster
from agv_sim import people
from agv_sim.bodies import drive, least_gap
from agv_sim.encoders import Encoders
from agv_sim.lidar import Lidar

Disc = tuple[float, float, float]  # x, y, radius


class Floor:
    """Walls, robots, obstacles and people do not stop a body: a contact is for whoever reads the poses to find."""

    def __init__(
        self,
        grid: OccupancyGrid,
        vehicle: Vehicle,
        starts: dict[str, Pose],
        rng: np.random.Generator,
        lidar: Lidar | None = None,
    ) -> None:
        self.now = 0.0
        self.obstacles: list[Disc] = []
        self.closest_approach = math.inf  # m between any two robots, so far
        self._grid, self._vehicle, self._rng = grid, vehicle, rng
        self._lidar = lidar or Lidar()
        self._half = vehicle.length / 2, vehicle.width / 2
        self._limits = np.array(
            [vehicle.max_speed, vehicle.max_accel, vehicle.max_decel, vehicle.max_turn_rate, vehicle.max_turn_accel],
            dtype=float,
        )
        self._rows = {name: row for row, name in enumerate(starts)}
        self._bodies = np.array([(*pose, 0, 0) for pose in starts.values()], dtype=float).reshape(-1, 5)
        self._commands = np.zeros((len(starts), 2))
        self._poses = {name: Pose(*map(float, pose)) for name, pose in starts.items()}
        self._twists = dict.fromkeys(starts, Twist())
        self._encoders = {name: Encoders(rng, pose) for name, pose in self._poses.items()}
        self._crowds: list[people.Crowd] = []

    def command(self, name: str, twist: Twist) -> None:
        row = self._rows[name]
        self._commands[row, 0], self._commands[row, 1] = twist

    def advance(self, dt: float) -> None:
        drive(self._bodies, self._commands, self._limits, dt)
        self.now = round(self.now + dt, 9)
        self.closest_approach = least_gap(self._bodies, *self._half, self.closest_approach)
        for name, (x, y, yaw, speed, turn_rate) in zip(self._rows, self._bodies.tolist(), strict=True):
            self._poses[name], self._twists[name] = Pose(x, y, yaw), Twist(speed, turn_rate)
        for crowd in self._crowds:
            crowd.walk(dt, self._bodies, _as_rows(self.obstacles))

    def remove(self, name: str) -> None:
        """Lift a robot off the floor."""
        row = self._rows.pop(name)
        self._rows = {name: row for row, name in enumerate(self._rows)}
        self._bodies, self._commands = np.delete(self._bodies, row, 0), np.delete(self._commands, row, 0)
        del self._poses[name], self._twists[name]

    def carry(self, name: str, pose: Pose) -> None:
        """Put a robot down elsewhere, unknown to its wheels and its gyro."""
        self._encoders[name].displace(self._poses[name], pose)
        self._bodies[self._rows[name], :3] = self._poses[name] = pose

    def add_people(self, count: int, lanes: Sequence[tuple[Point, Point]]) -> None:
        if count:
            self._crowds.append(people.Crowd(lanes, self._walls, self._vehicle, self._rng))
        for _ in range(count):
            self._crowds[-1].add(self._bodies, _as_rows(self.obstacles))

    def people(self) -> list[Point]:
        return [person.position for crowd in self._crowds for person in crowd.people]

    def pose(self, name: str) -> Pose:
        return self._poses[name]

    def poses(self) -> dict[str, Pose]:
        return dict(self._poses)

    def twist(self, name: str) -> Twist:
        return self._twists[name]

    def true_odometry(self, name: str) -> Odometry:
        return Odometry(self.now, self._poses[name], self._twists[name])

    def odometry(self, name: str) -> Odometry:
        """In a frame whose origin is the robot's starting pose."""
        return self._encoders[name].odometry(self.now, self._poses[name], self._twists[name])

    def imu(self, name: str) -> Imu:
        return self._encoders[name].imu(self.now, self._twists[name].turn_rate)

    def scan(self, name: str) -> Scan:
        lidar = self._lidar
        discs = _as_rows(self.obstacles + [(x, y, people.RADIUS) for x, y in self.people()])
        ranges = lidar.ranges(self._walls, self._bodies, self._rows[name], self._half, discs)
        ranges += self._rng.normal(0.0, lidar.noise, lidar.beams)
        return Scan(
            self.now, ranges, lidar.first_angle, lidar.angle_step, lidar.min_range, lidar.max_range, lidar.mount
        )

    @cached_property
    def _walls(self) -> RayCaster:
        return RayCaster.of(self._grid)


def _as_rows(discs: list[Disc]) -> Floats:
    return np.array(discs, dtype=float).reshape(-1, 3)
