"""Docking: a slow, straight approach to a pose, which is confirmed at a standstill and repeated if it missed."""

import math

from agv_core.geometry import Point, Pose, Twist, wrap
from agv_core.ports import DOCKED_ANGLE, DOCKED_WITHIN, Course, Waypoint
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.follower import FollowerSettings, LaneFollower
from agv_nav.legs import Leg
from agv_nav.motion import STILL, turn_rate_for

SPEED = 0.25  # m/s
RUN_IN = 2.0  # vehicle lengths, which is what it takes to steer out an error
TOLERANCE = 0.7 * DOCKED_WITHIN  # by the robot's own estimate, whose error needs the rest
YAW_TOLERANCE = 0.6 * DOCKED_ANGLE
TRIES = 3


class Docking:
    """It drives only on the line from the start of the run-in to the dock, and turns on the spot to its heading."""

    def __init__(self, vehicle: Vehicle, dock: Pose, run_in: Point | None, reverse: bool) -> None:
        """Without a run-in, the robot turns to face the dock from where it stands."""
        self.held = False
        self.arrived = False
        self.failed = False
        self.tries = 0
        self._vehicle, self._dock, self._run_in, self._reverse = vehicle, dock, run_in, reverse
        self._follower = LaneFollower(vehicle, FollowerSettings(arrival=0.5 * TOLERANCE))
        self._squaring_up = False

    @classmethod
    def along_its_heading(cls, vehicle: Vehicle, dock: Pose, reverse: bool) -> "Docking":
        """The robot drives straight to the start of the run-in, so that much has to be clear."""
        return cls(vehicle, dock, dock.compose(Pose((1 if reverse else -1) * RUN_IN * vehicle.length)).point, reverse)

    @classmethod
    def at_end_of(cls, vehicle: Vehicle, leg: Leg, heading: float) -> "Docking":
        """For a robot that has just driven that leg, and still holds it."""
        run_in = leg.pose_at(min(leg.length, RUN_IN * vehicle.length)).point if leg.length else None
        return cls(vehicle, Pose(leg.x, leg.y, heading), run_in, leg.reverse)

    @property
    def way(self) -> Way | None:
        return self._follower.way

    def plan(self, situation: Situation) -> None:
        self._follower.plan(situation)
        if self.way or self.arrived or self.failed:
            return
        miss = self._dock.relative(situation.pose)
        is_there = math.hypot(miss.x, miss.y) <= TOLERANCE
        self._squaring_up = abs(miss.yaw) > YAW_TOLERANCE / (2 if self._squaring_up else 1) and (
            is_there or self._squaring_up
        )
        if self._squaring_up or situation.twist != STILL:
            return
        self.arrived, self.failed = is_there, not is_there and self.tries >= TRIES
        if not self.arrived and not self.failed:
            self._approach(situation.pose)
            self._follower.plan(situation)

    def step(self, situation: Situation, advice: Advice) -> Twist:
        if self._squaring_up:
            error = wrap(self._dock.yaw - situation.pose.yaw)
            return Twist(0.0, turn_rate_for(error, situation.twist.turn_rate, self._vehicle, situation.period))
        command = self._follower.step(situation, advice)
        self.held = self._follower.held
        return command

    def room_behind(self, pose: Pose) -> float:
        return self._follower.room_behind(pose)

    def _approach(self, pose: Pose) -> None:
        """It gets to the run-in whichever way round saves turning, and so leaves a dock the way that it came."""
        self.tries += 1
        here, dock = Waypoint(*pose.point, SPEED), Waypoint(*self._dock.point, SPEED, self._reverse)
        if self._run_in is None:
            waypoints = [here, dock._replace(reverse=pose.relative(self._dock).x < 0)]
        else:
            run_in = Waypoint(*self._run_in, 2 * SPEED, reverse=pose.relative(Pose(*self._run_in)).x < 0)
            waypoints = [run_in, dock] if self._only_stopped_short(pose, self._run_in) else [here, run_in, dock]
        self._follower.follow(Course(self._follower.reached + 1, tuple(waypoints)))

    def _only_stopped_short(self, pose: Pose, run_in: Point) -> bool:
        short, aside = Leg.between(run_in, self._dock.point, SPEED, self._reverse).locate(*pose.point)
        return self.tries == 1 and abs(aside) < 0.8 * TOLERANCE and abs(short) < self._vehicle.length
