"""The physical floor: the robots' bodies, their sensors, and what else stands or walks there."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Literal

import numpy as np

from agv_core.geometry import Floats, Point, Pose, Twist
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Imu, Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.raycast import RayCaster
from agv_nav.surroundings import Range
from agv_sim import people, sonar
from agv_sim.bodies import SPEED, drive, least_gap
from agv_sim.encoders import Encoders
from agv_sim.hazards import TOUCHING, Hazard
from agv_sim.lidar import Lidar
from agv_sim.outages import Failure, Outages

Disc = tuple[float, float, float]  # x, y, radius
SensorKind = Literal["odometry", "imu", "lidar", "sonar"]

ROLLING_CURRENT = 0.3  # of the motors' limit


class Floor:
    """Only hazards stop a body. Any other contact is for whoever reads the poses to find."""

    def __init__(
        self,
        grid: OccupancyGrid,
        vehicle: Vehicle,
        starts: dict[str, Pose],
        rng: np.random.Generator,
        lidar: Lidar | None = None,
        vehicles: Mapping[str, Vehicle] | None = None,
    ) -> None:
        """`vehicles` has those of the robots that differ."""
        fleet = [(vehicles or {}).get(name, vehicle) for name in starts]
        self.now = 0.0
        self.obstacles: list[Disc] = []
        self.hazards: list[Hazard] = []
        self.closest_approach = math.inf  # m between any two robots, so far
        self._grid, self._rng = grid, rng
        self._largest = max(fleet, key=lambda one: one.radius, default=vehicle)  # which people take every robot for
        self._lidar = lidar or Lidar()
        self._halves = np.array([one.size for one in fleet], float).reshape(-1, 2) / 2
        self._limits = np.array(
            [(v.max_speed, v.max_accel, v.max_decel, v.max_turn_rate, v.max_turn_accel) for v in fleet], float
        ).reshape(-1, 5)
        self._rows = {name: row for row, name in enumerate(starts)}
        self._bodies = np.array([(*pose, 0, 0) for pose in starts.values()], dtype=float).reshape(-1, 5)
        self._commands = np.zeros((len(starts), 2))
        self._poses = {name: Pose(*map(float, pose)) for name, pose in starts.items()}
        self._twists = dict.fromkeys(starts, Twist())
        self._encoders = {name: Encoders(rng, pose) for name, pose in self._poses.items()}
        self._crowds: list[people.Crowd] = []
        self._sonars = dict(zip(starts, map(cache(sonar.sonar_ring), fleet), strict=True))
        self._outages = Outages()
        self._stalled: set[str] = set()

    def command(self, name: str, twist: Twist) -> None:
        row = self._rows[name]
        self._commands[row, 0], self._commands[row, 1] = twist

    def advance(self, dt: float) -> None:
        drive(self._bodies, self._commands, self._limits, dt)
        if self.hazards or self._stalled:
            self._stalled = {name for name in self._rows if self._stop_at_hazards(name)}
        self.now = round(self.now + dt, 9)
        self.closest_approach = least_gap(self._bodies, self._halves, self.closest_approach)
        for name, (x, y, yaw, speed, turn_rate) in zip(self._rows, self._bodies.tolist(), strict=True):
            self._poses[name], self._twists[name] = Pose(x, y, yaw), Twist(speed, turn_rate)
        for crowd in self._crowds:
            crowd.walk(dt, self._bodies, _as_rows(self.obstacles))

    def remove(self, name: str) -> None:
        """Lift a robot off the floor."""
        row = self._rows.pop(name)
        self._rows = {name: row for row, name in enumerate(self._rows)}
        self._bodies, self._commands, self._halves, self._limits = (
            np.delete(table, row, 0) for table in (self._bodies, self._commands, self._halves, self._limits)
        )
        del self._poses[name], self._twists[name]

    def carry(self, name: str, pose: Pose) -> None:
        """Put a robot down elsewhere, unknown to its wheels and its gyro."""
        self._encoders[name].displace(self._poses[name], pose)
        self._bodies[self._rows[name], :3] = self._poses[name] = pose

    def fail(self, name: str, kind: SensorKind, failure: Failure | None) -> None:
        """Break a robot's sensor, or with None mend it."""
        self._outages.failures[name, kind] = failure

    def add_people(self, count: int, lanes: Sequence[tuple[Point, Point]]) -> None:
        if count:
            self._crowds.append(people.Crowd(lanes, self._walls, self._largest, self._rng))
        for _ in range(count):
            self._crowds[-1].add(self._bodies, _as_rows(self.obstacles))

    def people(self) -> list[Point]:
        return [person.position for crowd in self._crowds for person in crowd.people]

    def is_in_sight(self, start: Point, end: Point) -> bool:
        """As far as walls go."""
        return people.is_in_sight(self._walls, start, end)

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
        reading = self._encoders[name].odometry(self.now, self._poses[name], self._twists[name])
        return self._outages.filter(name, "odometry", reading)

    def imu(self, name: str) -> Imu:
        return self._outages.filter(name, "imu", self._encoders[name].imu(self.now, self._twists[name].turn_rate))

    def scan(self, name: str) -> Scan:
        lidar = self._lidar
        ranges = lidar.ranges(self._walls, self._bodies, self._rows[name], self._halves, _as_rows(self._discs()))
        ranges += self._rng.normal(0.0, lidar.noise, lidar.beams)
        scan = Scan(
            self.now, ranges, lidar.first_angle, lidar.angle_step, lidar.min_range, lidar.max_range, lidar.mount
        )
        return self._outages.filter(name, "lidar", scan)

    def sonar(self, name: str) -> list[Range]:
        """From left to right."""
        discs = _as_rows(self._discs() + [hazard[:3] for hazard in self.hazards if hazard.echoes])
        readings = []
        for sensor, cone in self._sonars[name].items():
            echo = sonar.nearest_echo(cone.ranges(self._walls, self._bodies, self._rows[name], self._halves, discs))
            distance = max(echo + self._rng.normal(0.0, cone.noise), 0.0)
            reading = Range(self.now, distance, cone.mount, sensor, sonar.OPENING, cone.max_range)
            readings.append(self._outages.filter(name, "sonar", reading, sensor))
        return readings

    def bumper(self, name: str) -> bool:
        pose = self._poses[name]
        return any(hazard.trips_bumper and hazard.gap(pose, self._half(name)) < TOUCHING for hazard in self.hazards)

    def motor_current(self, name: str) -> float:
        """As a share of the motors' limit."""
        return 1.0 if name in self._stalled else ROLLING_CURRENT * any(self._twists[name])

    def _half(self, name: str) -> tuple[float, float]:
        length, width = self._halves[self._rows[name]].tolist()
        return length, width

    def _discs(self) -> list[Disc]:
        return self.obstacles + [(x, y, people.RADIUS) for x, y in self.people()]

    def _stop_at_hazards(self, name: str) -> bool:
        """Take back the part of the latest move that went into a hazard. True if the wheels stall."""
        body, stalls = self._bodies[self._rows[name]], False
        for hazard in self.hazards:
            tried = Pose(*body[:SPEED].tolist())
            if stopped := hazard.stop(self._poses[name], tried, self._half(name)):
                body[:SPEED] = stopped
                if hazard.slippery:
                    self._encoders[name].displace(tried, stopped)
                else:
                    body[SPEED:], stalls = 0.0, True
        return stalls

    @cached_property
    def _walls(self) -> RayCaster:
        return RayCaster.of(self._grid)


def _as_rows(discs: list[Disc]) -> Floats:
    return np.array(discs, dtype=float).reshape(-1, 3)
