"""The lane follower: pure pursuit along legs. It turns on the spot at a corner, unless given room for an arc."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from agv_core.geometry import Point, Pose, Twist, bearing, wrap
from agv_core.ports import LANE_MARGIN, Course, Waypoint
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.fuzzy.rules import RANGE
from agv_nav.legs import LEEWAY, SHORTEST_LEG, Leg, arc_speed, plan_legs
from agv_nav.motion import BRAKING_SHARE, DRIVE_LAG, STILL, stoppable_speed, turn_rate_for

ALIGNED = 0.02  # rad of heading error at which a turn on the spot is over
ASTRAY = 0.6  # rad of heading error at which the robot halts to turn, wherever it is
MISSED = 0.75 * LANE_MARGIN  # m beside a waypoint that is too far to count as being on it
STANDOFF = 0.3  # m short of an obstacle at which the robot waits, so that it has room to turn
MOVED_OFF = 0.1  # m by which that obstacle has to give way before the robot goes on


@dataclass(frozen=True)
class FollowerSettings:
    lookahead_time: float = 0.6  # s of travel to the point pursued, which is never nearer than the robot's nose
    arrival: float = 0.015  # m along the leg within which a standing robot is on its waypoint

    def __post_init__(self) -> None:
        if self.lookahead_time <= 0 or self.arrival <= 0:
            raise ValueError(f"out of range: {self}")


class LaneFollower:
    def __init__(self, vehicle: Vehicle, settings: FollowerSettings | None = None) -> None:
        self.reached = -1
        self._legs: list[Leg] = []  # still to drive, the present one first
        self.held = False  # by something that stands in the lane
        self.is_idle = False  # it has found nothing to drive, and will not until it is given a course
        self.to_confirm: tuple[Leg, float] | None = None  # the last leg, once driven, and the heading to dock at
        self._dock_heading: float | None = None
        self._arc_turn_rate = 0.0  # on the next arc of the course, if there is one
        self._vehicle = vehicle
        self._settings = settings or FollowerSettings()
        self._braking = BRAKING_SHARE * vehicle.max_decel
        self._withdrawn = False  # the legs are no longer the course's, and only serve to steer by while braking
        self._turning = False
        self._situation: Situation | None = None  # the latest
        self._rounds: dict[int, bool] = {}  # for each waypoint ahead, by number

    def follow(self, course: Course) -> None:
        if course.waypoints:
            self.reached = max(self.reached, course.first)
        self._withdrawn = not course.waypoints or course.last <= self.reached
        self.to_confirm = None
        self._dock_heading = None if self._withdrawn else course.waypoints[-1].heading
        if not self._withdrawn:
            self._legs = plan_legs(self._still_to_drive(course), self._vehicle, self._braking)
            self.is_idle = False
            self._note_next_arc()

    def _note_next_arc(self) -> None:
        self._arc_turn_rate = next((abs(leg.curvature) * leg.speed for leg in self._legs if leg.curvature), 0.0)

    def _still_to_drive(self, course: Course) -> list[Waypoint]:
        """Whether to round a corner is settled when the leg after it first shows: by then it may be too late."""
        waypoints = list(course.waypoints[self.reached - course.first :])
        self._rounds = {number: rounds for number, rounds in self._rounds.items() if number > self.reached}
        for corner in range(1, len(waypoints) - 1):
            if self.reached + corner not in self._rounds:
                self._rounds[self.reached + corner] = self._can_round(waypoints[: corner + 2])
            if not self._rounds[self.reached + corner]:
                waypoints[corner + 1] = waypoints[corner + 1]._replace(rounding=0.0)
        return waypoints

    def _can_round(self, waypoints: list[Waypoint]) -> bool:
        """Whether the robot can slow down in time for the arc into the last leg."""
        if not (speed := arc_speed(waypoints[-3:], self._vehicle)) or self._situation is None:
            return False
        way = [self._situation.pose.point, *(waypoint[:2] for waypoint in waypoints[1:-1])]
        pace = abs(self._situation.twist.speed)
        room = sum(math.dist(*leg) for leg in pairwise(way)) - waypoints[-1].rounding - pace * self._situation.period
        return room >= max(pace**2 - speed**2, 0.0) / (2 * self._braking)

    def abandon(self) -> None:
        """Forget the course: the robot is about to leave it."""
        self._legs, self.to_confirm = [], None

    def confirm(self) -> None:
        """The robot has docked."""
        self.reached, self.to_confirm = self.reached + 1, None

    def plan(self, situation: Situation) -> None:
        self._situation = situation
        self._pass_waypoints(situation.pose, situation.twist)

    def step(self, situation: Situation, advice: Advice) -> Twist:
        if not self._legs:
            self.held, self.is_idle = False, True
            return STILL
        _, period, pose, twist, _ = situation
        leg, pace = self._legs[0], abs(twist.speed)
        remaining, _ = leg.locate(pose.x, pose.y)
        forwards = -1.0 if leg.reverse else 1.0
        if remaining < -self._settings.arrival and not twist.speed * forwards > 0:
            return Twist(-forwards * self._approach(-remaining, pace, 0.0, leg.speed, period), 0.0)  # it overshot

        lookahead = max(self._vehicle.length / 2, self._settings.lookahead_time * pace)
        target = self._target(remaining, lookahead, advice.swerve if pace and not self._turning else 0.0)
        error = wrap(bearing(pose.point, target) - pose.yaw + (math.pi if leg.reverse else 0.0))
        if self._arc_turn_rate and any(ahead.curvature for ahead, _ in self._legs_up_to(lookahead - remaining)):
            # Pursuit alone would cut the arc. So it only corrects, against a robot that follows the arc exactly.
            exact = leg.pose_at(remaining)
            error -= wrap(bearing(exact.point, self._point_ahead(lookahead - remaining)) - exact.yaw)
        speed = self._approach(remaining, pace, leg.exit_speed, self._limit(leg, advice, pace, period), period)
        if self._withdrawn:
            speed = min(speed, max(pace - self._braking * period, 0.0))

        self._turning = abs(error) > (ALIGNED if self._turning or not pace else ASTRAY) and not self._withdrawn
        speed, turn_rate = (
            self._turn(error, speed, situation) if self._turning else self._pursue(error, lookahead, speed, situation)
        )
        return Twist(forwards * speed, turn_rate)

    def room_behind(self, pose: Pose) -> float:
        """Back to the start of the present leg, which is as far as the robot can be sure of its claim."""
        return max(self._legs[0].length - self._legs[0].locate(pose.x, pose.y)[0], 0.0) if self._legs else 0.0

    def _turn(self, error: float, speed: float, situation: Situation) -> Twist:
        """On the spot. It pulls away during the last of the turn, once its corners are back inside the lane."""
        in_lane = abs(error) * self._vehicle.length / 2 < LEEWAY
        if situation.twist.speed and not in_lane:
            return STILL
        turn_rate = turn_rate_for(error, situation.twist.turn_rate, self._vehicle, situation.period)
        return Twist(speed if in_lane else 0.0, turn_rate)

    def _pursue(self, error: float, lookahead: float, speed: float, situation: Situation) -> Twist:
        curvature = 2 * math.sin(error) / lookahead + self._coming_curvature(situation)
        if abs(curvature) * speed > self._vehicle.max_turn_rate:
            speed = self._vehicle.max_turn_rate / abs(curvature)
        reached = min(speed, abs(situation.twist.speed) + self._vehicle.max_accel * situation.period)
        return Twist(speed, curvature * reached)

    def _coming_curvature(self, situation: Situation) -> float:
        """Of the course where a command will have taken half its effect."""
        if not self._arc_turn_rate:
            return 0.0
        _, period, pose, twist, _ = situation
        delay = DRIVE_LAG + (period + self._arc_turn_rate / self._vehicle.max_turn_accel) / 2
        return self._legs_up_to(twist.speed * delay - self._legs[0].locate(pose.x, pose.y)[0])[-1][0].curvature

    def _target(self, remaining: float, lookahead: float, swerve: float) -> Point:
        """The point pursued. It swerves only on the straight: halts and bends need the leeway for themselves."""
        x, y = self._point_ahead(lookahead - remaining)
        if not swerve:
            return x, y
        aside = swerve * LEEWAY * min(max(remaining / lookahead - 2, 0.0), 1.0)
        return x - aside * self._legs[0].sin, y + aside * self._legs[0].cos

    def _pass_waypoints(self, pose: Pose, twist: Twist) -> None:
        if self._withdrawn and not twist.speed:
            self._legs = []
        while self._legs:
            leg = self._legs[0]
            remaining, aside = leg.locate(pose.x, pose.y)
            if leg.exit_speed:
                if remaining > 0 and leg.length:
                    return
            elif twist.speed or abs(remaining) > self._settings.arrival:
                return
            elif abs(aside) > MISSED:
                self._legs[0] = Leg.between(pose.point, (leg.x, leg.y), leg.speed, leg.reverse)
                return
            del self._legs[0]
            self._note_next_arc()
            if not self._legs and self._dock_heading is not None:
                self.to_confirm = leg, self._dock_heading
            else:
                self.reached += leg.ends_on_waypoint and not self._withdrawn

    @property
    def way(self) -> Way | None:
        """The stretch of lane from the robot to its next halt, or to the end of what avoidance looks at."""
        if not self._legs or self._situation is None:
            return None
        first, pose = self._legs[0], self._situation.pose
        ahead = max(first.locate(pose.x, pose.y)[0], SHORTEST_LEG)
        path = [(first.x - ahead * first.cos, first.y - ahead * first.sin), (first.x, first.y)]
        for before, leg in pairwise(self._legs):
            if not before.exit_speed or ahead > RANGE + self._vehicle.length:
                break
            path.append((leg.x, leg.y))
            ahead += leg.length
        return Way(np.array(path, dtype=float), first.reverse)

    def _limit(self, leg: Leg, advice: Advice, pace: float, period: float) -> float:
        limit = min(leg.speed, advice.speed)
        if advice.ease is not None:  # a lane leaves little room to swerve, so speed has to give instead
            limit = min(limit, self._vehicle.max_speed * (1 + max(advice.ease, 0.0)) / 2)
        if advice.clear == math.inf:
            self.held = False
            return limit
        room = advice.clear - STANDOFF - (MOVED_OFF if self.held else 0.0)
        limit = self._approach(room, pace, 0.0, limit, period)
        self.held = not limit
        return limit

    def _point_ahead(self, beyond: float) -> Point:
        """The point on the course this far beyond the present leg's end. Past a halt, the line runs straight on."""
        leg = self._legs[0]
        if beyond > 0:
            leg, beyond = self._legs_up_to(beyond)[-1]
        return leg.x + beyond * leg.cos, leg.y + beyond * leg.sin

    def _legs_up_to(self, beyond: float) -> list[tuple[Leg, float]]:
        """The legs as far as that point, and how far it lies beyond the end of each."""
        legs = [(self._legs[0], beyond)]
        for leg, after in pairwise(self._legs):
            if beyond <= 0 or not leg.exit_speed:
                break
            beyond -= after.length
            legs.append((after, beyond))
        return legs

    def _approach(self, distance: float, pace: float, exit_speed: float, limit: float, period: float) -> float:
        """The highest speed from which the robot can still be down to `exit_speed` within the distance."""
        distance -= pace * DRIVE_LAG
        if not exit_speed and distance < self._settings.arrival / 3:
            return 0.0
        speed = stoppable_speed(distance + exit_speed**2 / (2 * self._braking), self._braking, period / 2)
        return min(max(speed, exit_speed), limit)
