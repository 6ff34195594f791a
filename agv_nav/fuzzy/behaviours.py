"""Driving by reflex, with no map and no planner. Three behaviours compete for the steering.

Avoidance outranks the others as far as something is near. Following a wall outranks going to the goal, from when the
robot stops getting nearer until it is nearer than ever before, with the goal in view.
"""

import math
from collections.abc import Sequence

import numpy as np

from agv_core.geometry import Floats, Point, Pose, Twist, bearing, wrap
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.footprint import clear_time
from agv_nav.fuzzy.rules import RANGE
from agv_nav.motion import BRAKING_SHARE, STILL, clamp, stoppable_speed
from agv_nav.safety import MARGIN

PATIENCE = 3.0  # vehicle lengths, in the time that they take at top speed, without getting nearer
PROGRESS = 0.2  # vehicle lengths
WALL_GAP = 0.8  # vehicle lengths between the turning circle and a wall that is followed
HEADING_GAIN = 1.0  # of the top turn rate, for each radian of error
SWERVE_GAIN = 2.0  # of the top turn rate, for the greatest difference between the wheels


class Behaviours:
    def __init__(self, vehicle: Vehicle, beacons: Sequence[Point]) -> None:
        """The robot passes each beacon in turn, and halts at the last."""
        self.held = False
        self.way: Way | None = None
        self._vehicle, self._beacons = vehicle, list(beacons)
        self._nearest, self._nearest_at = math.inf, 0.0
        self._wall_side = 0.0  # 1 with a wall on the left, -1 on the right, 0 when going to the goal

    @property
    def arrived(self) -> bool:
        return not self._beacons

    def plan(self, situation: Situation) -> None:
        self.way = self._find_way(situation)

    def _find_way(self, situation: Situation) -> Way | None:
        pose = situation.pose
        if self._beacons and math.dist(pose.point, self._beacons[0]) < self._vehicle.radius:
            self._beacons, self._nearest, self._wall_side = self._beacons[1:], math.inf, 0.0
        if not self._beacons:
            return None
        distance = math.dist(pose.point, self._beacons[0])
        self._choose(distance, situation)
        # What lies beyond the goal is not in the way, or a goal in an alcove could never be reached.
        ahead = pose.compose(Pose(RANGE if self._wall_side else min(distance, RANGE)))
        return Way(np.array([pose.point, ahead.point]), verge=RANGE)

    def step(self, situation: Situation, advice: Advice) -> Twist:
        if not self._beacons:
            return STILL
        vehicle, pose = self._vehicle, situation.pose
        error = self._along_wall(situation.points) if self._wall_side else self._to_goal(pose)
        swerve = advice.swerve * (advice.swerve * self._wall_side <= 0)  # never into the wall that it follows
        turn = SWERVE_GAIN * swerve + (1 - abs(swerve)) * clamp(HEADING_GAIN * error, 1.0)
        room = min(advice.clear - vehicle.radius, math.dist(pose.point, self._beacons[-1]))
        speed = min(
            advice.speed, vehicle.max_speed, stoppable_speed(room, BRAKING_SHARE * vehicle.max_decel, situation.period)
        )
        return Twist(
            min(speed, vehicle.max_speed * max(math.cos(error), 0.0)), clamp(turn, 1.0) * vehicle.max_turn_rate
        )

    def room_behind(self, pose: Pose) -> float:
        return math.inf

    def _choose(self, distance: float, situation: Situation) -> None:
        vehicle, now = self._vehicle, situation.now
        nearer = distance < self._nearest - PROGRESS * vehicle.length
        stalled = now - self._nearest_at > PATIENCE * vehicle.length / vehicle.max_speed
        if nearer and (not self._wall_side or self._goal_in_view(distance, situation)):
            self._nearest, self._nearest_at, self._wall_side = distance, now, 0.0
        elif stalled and not self._wall_side and not self._goal_in_view(distance, situation):
            self._wall_side = math.copysign(1.0, _nearest_of(situation.points)[1])

    def _goal_in_view(self, distance: float, situation: Situation) -> bool:
        vehicle = self._vehicle
        points = Pose(yaw=-self._to_goal(situation.pose)).transform(situation.points)
        reach = min(distance, 3 * vehicle.length)
        return clear_time(points, 1.0, 0.0, vehicle.length / 2, vehicle.width / 2, MARGIN, reach) >= reach

    def _to_goal(self, pose: Pose) -> float:
        return wrap(bearing(pose.point, self._beacons[0]) - pose.yaw)

    def _along_wall(self, points: Floats) -> float:
        """The turn that puts the nearest thing abeam, corrected for the gap to it."""
        side, length = self._wall_side, self._vehicle.length
        facing = points[(points[:, 1] * side > 0) | (np.abs(points[:, 1]) < points[:, 0])]
        if not len(facing):
            return side * 0.5  # round the end of the wall
        x, y = _nearest_of(facing)
        too_far = (math.hypot(x, y) - self._vehicle.radius) / length - WALL_GAP
        return wrap(math.atan2(y, x) - side * (math.pi / 2 - clamp(too_far, 0.8)))


def _nearest_of(points: Floats) -> Point:
    return tuple(points[np.argmin(np.hypot(*points.T))].tolist())
