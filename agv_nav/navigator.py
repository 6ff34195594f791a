"""One robot's navigation: sensor readings and a course in, a velocity out."""

from agv_core.geometry import Pose, Twist
from agv_core.ports import Course, DriveStatus
from agv_core.sensors import Imu, Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.follower import STILL, LaneFollower
from agv_nav.localiser import Localiser
from agv_nav.motion import reachable


class Navigator:
    def __init__(self, vehicle: Vehicle, localiser: Localiser | None) -> None:
        self._vehicle = vehicle
        self._localiser = localiser
        self._follower = LaneFollower(vehicle)
        self._odometry: Odometry | None = None
        self._command = STILL
        self._stepped: float | None = None

    def on_odometry(self, odometry: Odometry) -> None:
        self._odometry = odometry

    def on_imu(self, imu: Imu) -> None:
        pass

    def on_scan(self, scan: Scan) -> None:
        pass

    def follow(self, course: Course) -> None:
        self._follower.follow(course)

    def step(self, now: float) -> Twist:
        period = 0.1 if self._stepped is None else now - self._stepped
        self._stepped = now
        if self._odometry is None:
            return STILL
        wanted = self._follower.step(self._odometry.pose, self._odometry.twist, period)
        self._command = reachable(wanted, self._command, self._vehicle, period)
        return self._command

    def status(self) -> DriveStatus:
        sees = self._localiser is not None
        if self._odometry is None:
            return DriveStatus(Pose(), 0.0, self._follower.reached, lost=True, sees=sees)
        return DriveStatus(self._odometry.pose, self._odometry.twist.speed, self._follower.reached, sees=sees)
