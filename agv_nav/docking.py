"""Docking: a slow, straight approach to a pose, which is confirmed at a standstill and repeated if it missed."""

import math

from agv_core.geometry import Pose, Twist, wrap
from agv_core.ports import Course, Waypoint
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.follower import FollowerSettings, LaneFollower

SPEED = 0.25  # m/s
RUN_IN = 2.0  # vehicle lengths, which is what it takes to steer out an error
TOLERANCE = 0.007  # m, by the robot's own estimate
YAW_TOLERANCE = math.radians(0.6)
TRIES = 3


class Docking:
    """The robot drives straight to the start of the run-in, so that much has to be clear."""

    def __init__(self, vehicle: Vehicle, dock: Pose, reverse: bool) -> None:
        self.held = False
        self.arrived = False
        self.failed = False
        self.tries = 0
        self._dock, self._reverse = dock, reverse
        self._run_in = dock.compose(Pose((1 if reverse else -1) * RUN_IN * vehicle.length))
        self._follower = LaneFollower(vehicle, FollowerSettings(arrival=0.8 * TOLERANCE))

    @property
    def way(self) -> Way | None:
        return self._follower.way

    def plan(self, situation: Situation) -> None:
        self._follower.plan(situation)
        if self.way or self.arrived or self.failed:
            return
        miss = self._dock.relative(situation.pose)
        self.arrived = math.hypot(miss.x, miss.y) <= TOLERANCE and abs(wrap(miss.yaw)) <= YAW_TOLERANCE
        self.failed = not self.arrived and self.tries == TRIES
        if not self.arrived and not self.failed:
            self._approach(situation.pose)
            self._follower.plan(situation)

    def step(self, situation: Situation, advice: Advice) -> Twist:
        command = self._follower.step(situation, advice)
        self.held = self._follower.held
        return command

    def room_behind(self, pose: Pose) -> float:
        return self._follower.room_behind(pose)

    def _approach(self, pose: Pose) -> None:
        """It gets to the run-in whichever way round saves turning, and so leaves a dock the way that it came."""
        self.tries += 1
        waypoints = (
            Waypoint(pose.x, pose.y, SPEED),
            Waypoint(*self._run_in.point, 2 * SPEED, reverse=pose.relative(self._run_in).x < 0),
            Waypoint(*self._dock.point, SPEED, self._reverse),
        )
        self._follower.follow(Course(self._follower.reached + 1, waypoints))
