"""One robot's navigation: sensor readings and a course in, a velocity out."""

import math
from enum import StrEnum

from agv_core.geometry import Pose, Twist
from agv_core.ports import LANE_MARGIN, Course, DriveStatus
from agv_core.sensors import Imu, Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.follower import LaneFollower
from agv_nav.fuzzy.avoidance import UNHINDERED, Avoidance
from agv_nav.fuzzy.rules import DEFAULT, RuleBase
from agv_nav.localiser import Estimate, Localiser
from agv_nav.motion import STILL, reachable
from agv_nav.positioning import Positioning
from agv_nav.safety import ProtectiveStop
from agv_nav.surroundings import Pulse, Range, Surroundings

USUAL_PERIOD = 0.1  # s between steps, until they show otherwise
LONGEST_PERIOD = 0.25  # s
SONAR_SPEED = 0.3  # m/s with a dead scanner
MOST_DRIFT = 0.6 * LANE_MARGIN  # m of doubt about the pose, with a dead scanner
BLOCKED_FOR = 0.5  # s that `blocked` outlasts its cause, so that noise cannot make it flicker


class Halt(StrEnum):
    """Why the robot does not drive."""

    EMERGENCY_STOP = "emergency stop"
    STALE_ODOMETRY = "odometry is stale"
    STALE_RANGES = "range sensors are stale"
    LOST = "lost"
    OBSTACLE = "obstacle"


class Navigator:
    """Without a localiser, odometry is taken for the true pose, and no scans are waited for."""

    def __init__(self, vehicle: Vehicle, localiser: Localiser | None, rules: RuleBase | None = DEFAULT) -> None:
        self.halted: Halt | None = None  # as of the latest step
        self._vehicle = vehicle
        self._positioning = Positioning(localiser)
        self._surroundings = Surroundings()
        self._follower = LaneFollower(vehicle)
        self._avoidance = Avoidance(vehicle, rules)
        self._protective_stop = ProtectiveStop(vehicle)
        self._wheel_pulse = Pulse()
        self._emergency = False
        self._command = STILL
        self._stepped = -math.inf
        self._blocked_at = -math.inf

    def on_odometry(self, odometry: Odometry) -> None:
        last = self._positioning.wheels
        frozen = last is not None and odometry.pose == last.pose and odometry.twist == last.twist != STILL
        if not frozen and math.isfinite(sum(odometry.pose) + sum(odometry.twist)):
            self._positioning.wheels = odometry
            self._wheel_pulse.beat(odometry.stamp)

    def on_imu(self, imu: Imu) -> None:
        self._positioning.on_imu(imu)

    def on_scan(self, scan: Scan) -> None:
        """From any number of scanners, told apart by `Scan.scanner`. Once heard, each has to keep reporting."""
        if self._surroundings.on_scan(scan, self._positioning.local_pose(scan.stamp)):
            self._positioning.on_scan(scan)

    def on_range(self, reading: Range) -> None:
        self._surroundings.on_range(reading, self._positioning.local_pose(reading.stamp))

    def on_load(self, loaded: bool) -> None:
        self._protective_stop.loaded = loaded

    def emergency_stop(self, engaged: bool) -> None:
        self._emergency = engaged

    def relocalise(self, localiser: Localiser | None) -> None:
        """Go on with another localiser, such as one started at a pose that an operator gave."""
        self._positioning.replace(localiser)

    def follow(self, course: Course) -> None:
        self._follower.follow(course)

    def step(self, now: float) -> Twist:
        """The velocity to drive at until the next step."""
        period = now - self._stepped
        period = min(period, LONGEST_PERIOD) if 0 < period < math.inf else USUAL_PERIOD
        self._stepped = now
        self.halted = self._fault(now)
        self._command = STILL if self.halted else self._drive(now, period)
        if not self.halted and now - self._blocked_at < BLOCKED_FOR:
            self.halted = Halt.OBSTACLE
        return self._command

    def status(self) -> DriveStatus:
        wheels = self._positioning.wheels
        return DriveStatus(
            self._positioning.pose(),
            wheels.twist.speed if wheels else 0.0,
            self._follower.reached,
            blocked=self.halted is Halt.OBSTACLE,
            lost=self._positioning.lost or self.halted is Halt.LOST,
            sees=self._senses and self.halted is not Halt.STALE_RANGES,
        )

    def estimate(self) -> Estimate:
        """The pose and its covariance, at the latest odometry."""
        return self._positioning.estimate()

    def correction(self) -> Pose:
        """The frame of the odometry given, in the map's: ROS's `map -> odom`."""
        wheels = self._positioning.wheels
        return self._positioning.pose().compose(wheels.pose.inverse()) if wheels else Pose()

    @property
    def localiser(self) -> Localiser | None:
        return self._positioning.localiser

    @property
    def _senses(self) -> bool:
        return self._positioning.localiser is not None or self._surroundings.has_sensors

    def _fault(self, now: float) -> Halt | None:
        if self._emergency:
            return Halt.EMERGENCY_STOP
        if not self._wheel_pulse.fresh(now):
            return Halt.STALE_ODOMETRY
        if self._senses and not self._surroundings.scanners_work(now):
            if not self._surroundings.sonars_work(now):
                return Halt.STALE_RANGES
            if self._positioning.drift > MOST_DRIFT:
                return Halt.LOST
        return Halt.LOST if self._positioning.lost else None

    def _drive(self, now: float, period: float) -> Twist:
        """Follower, fuzzy avoidance, the drive's limits, protective stop."""
        assert self._positioning.wheels
        pose, twist = self._positioning.pose(now), self._positioning.wheels.twist
        self._follower.locate(pose, twist)
        if not self._senses or not self._follower.legs:
            return reachable(self._follower.step(pose, twist, period, UNHINDERED), self._command, self._vehicle, period)
        points = self._surroundings.points(self._positioning.local_pose(now), now)
        advice = self._avoidance.advise(
            points, pose, self._follower.way(pose), twist.speed, self._command.speed, period
        )
        if self._surroundings.has_scanners and not self._surroundings.scanners_work(now):
            advice = advice._replace(speed=min(advice.speed, SONAR_SPEED))
        wanted = reachable(self._follower.step(pose, twist, period, advice), self._command, self._vehicle, period)
        command = self._protective_stop.limit(wanted, points, period)
        if command == STILL and not twist.speed and (wanted != STILL or self._follower.held):
            self._blocked_at = now
        return command
