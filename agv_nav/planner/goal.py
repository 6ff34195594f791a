"""The driver that takes a robot to a pose, round whatever it finds on the way."""

import math

import numpy as np

from agv_core.geometry import Floats, Point, Pose, Twist, wrap
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.motion import STILL, turn_rate_for
from agv_nav.planner.paths import NO_PATH, find_path, find_route
from agv_nav.planner.pursuit import Pursuit
from agv_nav.planner.rolling import RollingGrid

REPLAN_INTERVAL = 0.2  # s
CELLS_ACROSS = 10  # the vehicle's width
ARRIVAL = 0.02  # m
ALIGNED = 0.01  # rad
ROUTE_TOLERANCE = 1.0  # m by which the path may miss the map's route


class GoalDriver:
    """The map, if there is one, gives a coarse route, once. The rolling grid keeps giving the path along it."""

    def __init__(self, vehicle: Vehicle, goal: Pose, grid: OccupancyGrid | None) -> None:
        self.held = False
        self.way: Way | None = None
        self.arrived = False
        self._vehicle, self._goal, self._map = vehicle, goal, grid
        self._grid = RollingGrid(vehicle.width / CELLS_ACROSS)
        self._pursuit = Pursuit(vehicle)
        self._route: Floats | None = None
        self._path: Floats | None = None
        self._planned_at = -math.inf
        self._in_place = False

    def on_scan(self, scan: Scan, pose: Pose) -> None:
        self._grid.add(scan, pose)

    def plan(self, situation: Situation) -> None:
        self.way = self._find_way(situation)

    def _find_way(self, situation: Situation) -> Way | None:
        pose = situation.pose
        self._in_place = math.dist(pose.point, self._goal.point) < (3 if self._in_place else 1) * ARRIVAL
        if self._in_place or self.arrived:
            self.arrived |= abs(wrap(self._goal.yaw - pose.yaw)) < ALIGNED and situation.twist == STILL
            self._path, self._planned_at, self.held = None, -math.inf, False
            return None if self.arrived else Way(np.array([pose.point]))
        if abs(situation.now - self._planned_at) > REPLAN_INTERVAL - situation.period / 2:
            self._path, self._planned_at = self._find_path(situation), situation.now
        self.held = self._path is None
        if self._path is None:
            return Way(np.array([pose.point]))
        self._path = _from_nearest(self._path, pose.point)
        return self._pursuit.way(self._path, situation)

    def step(self, situation: Situation, advice: Advice) -> Twist:
        pose, twist = situation.pose, situation.twist
        if self._path is not None:
            ahead = self._path[1:] if len(self._path) > 1 else self._path
            command = self._pursuit.step(pose.inverse().transform(ahead), situation, advice)
            self.held = command == STILL
            return command
        error = wrap(self._goal.yaw - pose.yaw)
        if self.arrived or not self._in_place or twist.speed or abs(error) < ALIGNED / 2:
            return STILL
        return Twist(0.0, turn_rate_for(error, twist.turn_rate, self._vehicle, situation.period))

    def room_behind(self, pose: Pose) -> float:
        return math.inf

    def _find_path(self, situation: Situation) -> Floats | None:
        here, grid = situation.pose.point, self._grid
        occupied = grid.occupied(situation.pose, situation.points)
        target, tolerance = self._target(here)
        start, end = (here - grid.corner).tolist(), (target - grid.corner).tolist()
        previous = NO_PATH if self._path is None else self._path - grid.corner
        path = find_path(occupied, grid.cell, start, end, tolerance, self._vehicle, previous)
        if path is None:
            return None
        path += grid.corner
        if math.dist(path[-1], self._goal.point) < 2 * grid.cell:
            # The last cell's centre is not quite the goal. Spread the difference along the path.
            path = path if len(path) > 1 else np.vstack([path, path])
            path += np.linspace(0, 1, len(path))[:, None] * (self._goal.point - path[-1])
        return path

    def _target(self, here: Point) -> tuple[Point, float]:
        """Where the route leaves the rolling grid, or else the goal; and how near to it the path has to end."""
        if self._map is not None:
            self._route, self._map = find_route(self._map, here, self._goal.point, self._vehicle), None
        if self._route is not None:
            self._route = _from_nearest(self._route, here)
            for x, y in self._route[np.hypot(*(self._route - here).T) > self._grid.reach - ROUTE_TOLERANCE][:1]:
                return (x, y), ROUTE_TOLERANCE
        return self._goal.point, 0.0


def _from_nearest(path: Floats, point: Point) -> Floats:
    return path[np.argmin(np.hypot(*(path - point).T)) :]
