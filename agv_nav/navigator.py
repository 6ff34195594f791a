"""One robot's navigation: sensor readings and a course in, a velocity out."""

import math
from collections.abc import Sequence

import numpy as np

from agv_core.geometry import Floats, Point, Pose, Twist
from agv_core.ports import Course, DriveStatus, Level
from agv_core.sensors import Imu, Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.docking import Docking
from agv_nav.driver import UNHINDERED, Driver, Situation, Way
from agv_nav.follower import LaneFollower
from agv_nav.fuzzy.avoidance import Avoidance
from agv_nav.fuzzy.behaviours import Behaviours
from agv_nav.fuzzy.rules import DEFAULT, RuleBase
from agv_nav.legs import Leg
from agv_nav.localiser import Estimate, Localiser
from agv_nav.motion import STILL, reachable
from agv_nav.movers import Movers
from agv_nav.planner import GoalDriver
from agv_nav.recovery import Recovery
from agv_nav.safety import ProtectiveStop
from agv_nav.senses import Halt, Senses
from agv_nav.spin import SpinDetector
from agv_nav.surroundings import NOTHING, Range

__all__ = ["Halt", "Level", "Navigator", "Range"]

Errand = GoalDriver | Behaviours | Docking
ROAMING = GoalDriver, Behaviours

USUAL_PERIOD = 0.1  # s between steps, until they show otherwise
LONGEST_PERIOD = 0.25  # s
BLOCKED_FOR = 0.5  # s that `blocked` outlasts its cause, so that noise cannot make it flicker
SKETCH_REACH = 4.5  # m within which a blocked robot tells what it sees
SKETCH_GRAIN = 0.05  # m
SKETCH_PERIOD = 0.5  # s
MOVER_GRAIN = 0.25  # m
BLOCKING = Halt.OBSTACLE, Halt.STUCK


class Navigator:
    def __init__(
        self,
        vehicle: Vehicle,
        localiser: Localiser | None,
        rules: RuleBase | None = DEFAULT,
        rng: np.random.Generator | None = None,
    ) -> None:
        """Without a localiser, odometry is taken for the true pose, and no scans are waited for.

        Without rules, the fuzzy stage is off. Without a generator, all escapes are alike.
        """
        self.halted: Halt | None = None  # as of the latest step
        self._vehicle = vehicle
        self._senses = Senses(localiser)
        self._positioning = self._senses.positioning
        self._follower = LaneFollower(vehicle)
        self._errand: Errand | None = None  # drives instead of the follower
        self._avoidance = Avoidance(vehicle, rules)
        self._spin = SpinDetector()
        self._recovery = Recovery(vehicle, rng)
        self._protective_stop = ProtectiveStop(vehicle)
        self._movers = Movers(vehicle)
        self._emergency = False
        self._course = Course()
        self._command = STILL
        self._now = -math.inf
        self._blocked_at = self._sketched_at = -math.inf
        self._sketch: tuple[Point, ...] = ()

    # Sensors

    def on_odometry(self, odometry: Odometry) -> None:
        self._senses.on_odometry(odometry)

    def on_imu(self, imu: Imu) -> None:
        self._positioning.on_imu(imu)

    def on_scan(self, scan: Scan) -> None:
        """From any number of scanners, told apart by `Scan.scanner`. Once heard, each has to keep reporting."""
        if self.notice(scan):
            self.localise(scan)

    def notice(self, scan: Scan) -> bool:
        """The quick half of `on_scan`, which is all that the next command needs. If it says so, `localise` is due."""
        if not self._senses.on_scan(scan):
            return False
        pose = self._positioning.local_pose(scan.stamp)
        self._movers.on_scan(scan, pose)
        if self._spin.spins(scan, pose):
            self._recovery.on_contact(Level.SPIN)
        return True

    def localise(self, scan: Scan) -> None:
        self._positioning.on_scan(scan)
        if isinstance(self._errand, GoalDriver) and not self._positioning.lost:
            self._errand.on_scan(scan, self._positioning.pose(scan.stamp))

    def on_range(self, reading: Range) -> None:
        self._senses.on_range(reading)

    def on_bumper(self, pressed: bool) -> None:
        if pressed:
            self._recovery.on_contact(Level.BUMPER)

    def on_motor_current(self, share: float) -> None:
        """The higher of the two motors' currents, as a share of their limit."""
        if wheels := self._positioning.wheels:
            self._recovery.on_current(share, wheels.twist, wheels.stamp)

    def on_load(self, loaded: bool) -> None:
        self._protective_stop.loaded = loaded

    # Commands

    def follow(self, course: Course) -> None:
        """A new course with waypoints ends an errand (`go_to`, `head_for`, `dock`). A repeated one does not."""
        if course != self._course:
            if course.waypoints or self._follower.to_confirm:
                self._errand = None
            self._course = course
            self._follower.follow(course)

    def go_to(self, goal: Pose) -> None:
        """Find a way to a pose of the map's frame. It claims no space, so it is for a robot that is not in traffic."""
        self._begin(GoalDriver(self._vehicle, goal, self.localiser.grid() if self.localiser else None))

    def head_for(self, beacons: Sequence[Point]) -> None:
        """Like `go_to`, but by reflex alone, past each point in turn: for a robot with nothing but sonar."""
        self._begin(Behaviours(self._vehicle, beacons))

    def dock(self, pose: Pose, reverse: bool = False) -> None:
        """Come to this pose precisely, along its heading, from close by."""
        self._begin(Docking.along_its_heading(self._vehicle, pose, reverse))

    def cancel(self) -> None:
        """Give up the errand, and halt."""
        self._errand = None

    def emergency_stop(self, engaged: bool) -> None:
        self._emergency = engaged

    def resume(self) -> None:
        """Help has come to a robot that was stuck."""
        if self._follower.to_confirm:
            self._errand = None  # it starts docking afresh
        self._recovery.resume()

    def relocalise(self, localiser: Localiser | None) -> None:
        """Go on with another localiser, such as one started at a pose that an operator gave."""
        self._senses.relocalise(localiser)

    def step(self, now: float) -> Twist:
        """The velocity to drive at until the next step."""
        period = now - self._now
        period = min(period, LONGEST_PERIOD) if 0 < period < math.inf else USUAL_PERIOD
        self._now = now
        self.halted = self._fault()
        self._command = STILL if self.halted or self._is_resting() else self._drive(self._situation(period))
        if not self.halted and now - self._blocked_at < BLOCKED_FOR:
            self.halted = Halt.OBSTACLE
        return self._command

    # State

    def status(self) -> DriveStatus:
        wheels, halted = self._positioning.wheels, self.halted
        return DriveStatus(
            self._positioning.pose(),
            wheels.twist.speed if wheels else 0.0,
            self._follower.reached,
            halted in BLOCKING,
            self._positioning.lost or halted is Halt.LOST,
            self._senses.ranging and halted is not Halt.STALE_RANGES,
            self.level,
            halted is Halt.STUCK,
            self._sketch if halted is Halt.OBSTACLE else (),
            self._mover_spots() if self._movers.are_any else (),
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
    def arrived(self) -> bool:
        """The latest errand has succeeded."""
        return self._errand is not None and self._errand.arrived

    @property
    def way(self) -> Way | None:
        """Where it last meant to go."""
        return (self._errand or self._follower).way

    @property
    def level(self) -> Level:
        if self._senses.ranging and not self._recovery.level and self._senses.on_sonar_alone(self._now):
            return Level.SONAR
        return self._recovery.level

    def _begin(self, errand: Errand) -> None:
        self._errand = errand
        self._follower.abandon()
        self._recovery.resume()

    def _is_resting(self) -> bool:
        return self._follower.is_idle and not (self._errand or self._recovery.level) and self._command == STILL

    def _fault(self) -> Halt | None:
        if self._emergency:
            return Halt.EMERGENCY_STOP
        if self._recovery.stuck or (isinstance(self._errand, Docking) and self._errand.failed):
            return Halt.STUCK
        return self._senses.fault(self._now, in_lane=not isinstance(self._errand, ROAMING))

    def _situation(self, period: float) -> Situation:
        positioning, now = self._positioning, self._now
        assert positioning.wheels
        points = self._senses.surroundings.points(positioning.local_pose(now), now) if self._senses.ranging else NOTHING
        return Situation(now, period, positioning.pose(now), positioning.wheels.twist, points)

    def _drive(self, situation: Situation) -> Twist:
        driver = self._errand or self._follower
        escaping = bool(self._recovery.level)
        wanted = self._escape(driver, situation) if escaping else self._steer(driver, situation)
        command = reachable(wanted, self._command, self._vehicle, situation.period)
        command = self._protective_stop.limit(command, self._hazards(situation), situation.period)
        if not escaping:
            self._recovery.on_command(command)
        if command == STILL and not situation.twist.speed and (wanted != STILL or driver.held):
            self._blocked_at = situation.now
            self._draw_sketch(situation)
        if self._follower.to_confirm:
            self._dock_on_course(*self._follower.to_confirm)
        return command

    def _draw_sketch(self, situation: Situation) -> None:
        if abs(situation.now - self._sketched_at) >= SKETCH_PERIOD:
            near = situation.pose.transform(situation.points[np.hypot(*situation.points.T) < SKETCH_REACH])
            points = (np.unique(np.rint(near / SKETCH_GRAIN), axis=0) * SKETCH_GRAIN).round(2)
            self._sketch, self._sketched_at = tuple(map(tuple, points.tolist())), situation.now

    def _mover_spots(self) -> tuple[Point, ...]:
        seen = self._movers.positions(self._positioning.local_pose(self._now), self._now)
        spots = np.rint(self._positioning.pose(self._now).transform(seen) / MOVER_GRAIN) * MOVER_GRAIN
        return tuple(dict.fromkeys(map(tuple, spots.tolist())))

    def _dock_on_course(self, leg: Leg, heading: float) -> None:
        if self._errand is None:
            self._errand = Docking.at_end_of(self._vehicle, leg, heading)
        elif self._errand.arrived:
            self._errand = None
            self._follower.confirm()

    def _hazards(self, situation: Situation) -> Floats:
        if not self._senses.ranging:
            return situation.points
        return self._movers.add_to(situation.points, self._positioning.local_pose(situation.now), situation.now)

    def _steer(self, driver: Driver, situation: Situation) -> Twist:
        driver.plan(situation)
        if not self._senses.ranging or (way := driver.way) is None:
            return driver.step(situation, UNHINDERED)
        advice = self._avoidance.advise(situation, way, self._command.speed)
        among_movers = self._movers.speed_limit(self._positioning.local_pose(situation.now), situation.now, way.reverse)
        if (limit := min(among_movers, self._senses.speed_limit(situation.now, way.reverse))) < advice.speed:
            advice = advice._replace(speed=limit)
        return driver.step(situation, advice)

    def _escape(self, driver: Driver, situation: Situation) -> Twist:
        if not self._recovery.halting:
            return self._recovery.step(situation.period)
        self._command = STILL  # brake as hard as the drive can
        if not situation.twist.speed:
            hit = self._recovery.begin(situation.pose, driver.room_behind(situation.pose))
            self._senses.surroundings.mark(hit, self._positioning.local_pose(situation.now), situation.now)
        return STILL
