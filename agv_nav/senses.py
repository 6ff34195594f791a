"""Everything that the robot's sensors say, and whether it is enough to drive on."""

import math
from enum import StrEnum

from agv_core.ports import LANE_MARGIN
from agv_core.sensors import Odometry, Scan
from agv_nav.localiser import Localiser
from agv_nav.motion import STILL
from agv_nav.positioning import Positioning
from agv_nav.surroundings import Pulse, Range, Surroundings

CREEP = 0.3  # m/s on sonar with a dead scanner, and backwards where no scanner looks
LANE_DRIFT = 0.6 * LANE_MARGIN  # m of doubt about the pose up to which it goes on with a dead scanner
OPEN_DRIFT = 0.25  # m; the same, off the lanes


class Halt(StrEnum):
    """Why the robot does not drive."""

    EMERGENCY_STOP = "emergency stop"
    STALE_ODOMETRY = "odometry is stale"
    STALE_RANGES = "range sensors are stale"
    LOST = "lost"
    OBSTACLE = "obstacle"
    STUCK = "stuck, needs help"


class Senses:
    def __init__(self, localiser: Localiser | None) -> None:
        self.positioning = Positioning(localiser)
        self.surroundings = Surroundings()
        self.ranging = localiser is not None  # it has range sensors, working or not
        self._wheels = Pulse()

    def relocalise(self, localiser: Localiser | None) -> None:
        self.positioning.replace(localiser)
        self.ranging = localiser is not None or self.surroundings.has_sensors

    def on_odometry(self, odometry: Odometry) -> None:
        last = self.positioning.wheels
        frozen = last is not None and odometry.pose == last.pose and odometry.twist == last.twist != STILL
        if not frozen and math.isfinite(sum(odometry.pose) + sum(odometry.twist)):
            self.positioning.wheels = odometry
            self._wheels.beat(odometry.stamp)

    def on_scan(self, scan: Scan) -> bool:
        """Whether the scan was news."""
        self.ranging = True
        return self.surroundings.on_scan(scan, self.positioning.local_pose(scan.stamp))

    def on_range(self, reading: Range) -> None:
        self.ranging = True
        self.surroundings.on_range(reading, self.positioning.local_pose(reading.stamp))

    def on_sonar_alone(self, now: float) -> bool:
        seen = self.surroundings
        return seen.has_scanners and not seen.scanners_work(now) and seen.sonars_work(now)

    def speed_limit(self, now: float, reverse: bool) -> float:
        return CREEP if self.on_sonar_alone(now) or (reverse and not self.surroundings.sees_behind) else math.inf

    def fault(self, now: float, in_lane: bool) -> Halt | None:
        if not self._wheels.fresh(now):
            return Halt.STALE_ODOMETRY
        if self.ranging and not self.surroundings.scanners_work(now):
            if not self.surroundings.sonars_work(now):
                return Halt.STALE_RANGES
            if self.positioning.drift > (LANE_DRIFT if in_lane else OPEN_DRIFT):
                return Halt.LOST
        return Halt.LOST if self.positioning.lost else None
