"""The lane follower: pure pursuit along straight legs, with turns on the spot where they meet at an angle."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agv_core.geometry import Point, Pose, Twist, bearing, wrap
from agv_core.ports import LANE_MARGIN, Course
from agv_core.vehicle import Vehicle
from agv_nav.fuzzy.avoidance import Advice, Way
from agv_nav.fuzzy.rules import RANGE
from agv_nav.legs import LEEWAY, SHORTEST_LEG, Leg, plan_legs
from agv_nav.motion import STILL, clamp, stoppable_speed

ALIGNED = 0.02  # rad of heading error at which a turn on the spot is over
ASTRAY = 0.6  # rad of heading error at which the robot halts to turn, wherever it is
MISSED = 0.75 * LANE_MARGIN  # m beside a waypoint that is too far to count as being on it
STANDOFF = 0.3  # m short of an obstacle at which the robot waits, so that it has room to turn
MOVED_OFF = 0.1  # m by which that obstacle has to give way before the robot goes on


@dataclass(frozen=True)
class FollowerSettings:
    braking_share: float = 0.8  # of the vehicle's braking, linear and angular, that plans count on
    lookahead_time: float = 0.6  # s of travel to the point pursued, which is never nearer than the robot's nose
    arrival: float = 0.015  # m along the leg within which a standing robot is on its waypoint
    drive_lag: float = 0.06  # s from a command to its effect

    def __post_init__(self) -> None:
        if not 0 < self.braking_share <= 1 or self.lookahead_time <= 0 or self.arrival <= 0 or self.drive_lag < 0:
            raise ValueError(f"out of range: {self}")


class LaneFollower:
    def __init__(self, vehicle: Vehicle, settings: FollowerSettings | None = None) -> None:
        self.reached = -1
        self.legs: list[Leg] = []  # still to drive, the present one first
        self.held = False  # by something that stands in the lane
        self._vehicle = vehicle
        self._settings = settings or FollowerSettings()
        self._braking = self._settings.braking_share * vehicle.max_decel
        self._course = Course()
        self._withdrawn = False  # the legs are no longer the course's, and only serve to steer by while braking
        self._turning = False

    def follow(self, course: Course) -> None:
        if course == self._course:
            return
        self._course = course
        if course.waypoints:
            self.reached = max(self.reached, course.first)
        self._withdrawn = not course.waypoints or course.last <= self.reached
        if not self._withdrawn:
            self.legs = plan_legs(course.waypoints[self.reached - course.first :], self._vehicle, self._braking)

    def locate(self, pose: Pose, twist: Twist) -> None:
        """Drop the legs that are done."""
        if self._withdrawn and not twist.speed:
            self.legs = []
        while self.legs:
            leg = self.legs[0]
            remaining, aside = leg.locate(pose.x, pose.y)
            if leg.exit_speed:
                if remaining > 0 and leg.length:
                    return
            elif twist.speed or abs(remaining) > self._settings.arrival:
                return
            elif abs(aside) > MISSED:
                self.legs[0] = Leg.between(pose.point, (leg.x, leg.y), leg.speed, leg.reverse)
                return
            del self.legs[0]
            self.reached += not self._withdrawn

    def way(self, pose: Pose) -> Way:
        """The stretch of lane from the robot to its next halt, or to the end of what avoidance looks at."""
        first = self.legs[0]
        ahead = max(first.locate(pose.x, pose.y)[0], SHORTEST_LEG)
        path = [(first.x - ahead * first.cos, first.y - ahead * first.sin), (first.x, first.y)]
        for before, leg in pairwise(self.legs):
            if not before.exit_speed or ahead > RANGE + self._vehicle.length:
                break
            path.append((leg.x, leg.y))
            ahead += leg.length
        return Way(np.array(path, dtype=float), first.reverse)

    def step(self, pose: Pose, twist: Twist, period: float, advice: Advice) -> Twist:
        """The velocity to drive at for the next period, given the present one. Call `locate` first."""
        if not self.legs:
            return STILL
        leg, pace = self.legs[0], abs(twist.speed)
        remaining, _ = leg.locate(pose.x, pose.y)
        forwards = -1.0 if leg.reverse else 1.0
        if remaining < -self._settings.arrival and not twist.speed * forwards > 0:
            return Twist(-forwards * self._approach(-remaining, pace, 0.0, leg.speed, period), 0.0)  # it overshot

        lookahead = max(self._vehicle.length / 2, self._settings.lookahead_time * pace)
        target = self._point_ahead(lookahead - remaining)
        if advice.swerve and not self._turning and pace:
            # Only on the straight: halts and bends need the leeway for themselves.
            aside = advice.swerve * LEEWAY * min(max(remaining / lookahead - 2, 0.0), 1.0)
            target = target[0] - aside * leg.sin, target[1] + aside * leg.cos
        error = wrap(bearing(pose.point, target) - pose.yaw + (math.pi if leg.reverse else 0.0))
        speed = self._approach(remaining, pace, leg.exit_speed, self._limit(leg, advice, pace, period), period)
        if self._withdrawn:
            speed = min(speed, max(pace - self._braking * period, 0.0))

        self._turning = abs(error) > (ALIGNED if self._turning or not pace else ASTRAY) and not self._withdrawn
        if self._turning:
            # It pulls away during the last of the turn, once its corners are back inside the lane.
            in_lane = abs(error) * self._vehicle.length / 2 < LEEWAY
            turn_rate = self._turn(error, twist.turn_rate, period) if in_lane or not pace else 0.0
            return Twist(forwards * speed if in_lane else 0.0, turn_rate)
        curvature = 2 * math.sin(error) / lookahead
        if abs(curvature) * speed > self._vehicle.max_turn_rate:
            speed = self._vehicle.max_turn_rate / abs(curvature)
        return Twist(forwards * speed, curvature * min(speed, pace + self._vehicle.max_accel * period))

    def _limit(self, leg: Leg, advice: Advice, pace: float, period: float) -> float:
        if advice.clear == math.inf:
            self.held = False
            return min(leg.speed, advice.speed)
        room = advice.clear - STANDOFF - (MOVED_OFF if self.held else 0.0)
        limit = self._approach(room, pace, 0.0, min(leg.speed, advice.speed), period)
        self.held = not limit
        return limit

    def _point_ahead(self, beyond: float) -> Point:
        """The point on the course this far beyond the present leg's end. Past a halt, the line runs straight on."""
        leg = self.legs[0]
        for after in self.legs[1:]:
            if beyond <= 0 or not leg.exit_speed:
                break
            leg, beyond = after, beyond - after.length
        return leg.x + beyond * leg.cos, leg.y + beyond * leg.sin

    def _approach(self, distance: float, pace: float, exit_speed: float, limit: float, period: float) -> float:
        """The highest speed from which the robot can still be down to `exit_speed` within the distance."""
        distance -= pace * self._settings.drive_lag
        if not exit_speed and distance < self._settings.arrival / 3:
            return 0.0
        speed = stoppable_speed(distance + exit_speed**2 / (2 * self._braking), self._braking, period / 2)
        return min(max(speed, exit_speed), limit)

    def _turn(self, error: float, turn_rate: float, period: float) -> float:
        error -= turn_rate * self._settings.drive_lag
        rate = stoppable_speed(abs(error), self._settings.braking_share * self._vehicle.max_turn_accel, period / 2)
        return clamp(math.copysign(rate, error), self._vehicle.max_turn_rate)
