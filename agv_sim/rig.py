"""One robot's navigation wired to the floor's sensors. With no fleet, it also drives experiments and tests."""

from collections.abc import Callable

from agv_core.geometry import Pose
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor


class Rig:
    def __init__(
        self,
        floor: Floor,
        name: str,
        navigator: Navigator,
        period: float = 0.1,
        *,
        lidar: bool = True,
        sonar: bool = False,
    ) -> None:
        self.floor, self.name, self.navigator = floor, name, navigator
        self.trail = [floor.pose(name)]  # true poses, a period apart
        self._period, self._lidar, self._sonar = period, lidar, sonar

    @property
    def pose(self) -> Pose:
        return self.floor.pose(self.name)

    def sense(self) -> None:
        floor, name, navigator = self.floor, self.name, self.navigator
        navigator.on_odometry(floor.true_odometry(name) if navigator.localiser is None else floor.odometry(name))
        navigator.on_imu(floor.imu(name))
        if self._lidar:
            navigator.on_scan(floor.scan(name))
        for reading in floor.sonar(name) if self._sonar else ():
            navigator.on_range(reading)
        navigator.on_bumper(floor.bumper(name))
        navigator.on_motor_current(floor.motor_current(name))

    def tick(self) -> None:
        self.sense()
        self.floor.command(self.name, self.navigator.step(self.floor.now))
        self.floor.advance(self._period)
        self.trail.append(self.pose)

    def run(self, seconds: float, until: Callable[[], bool] = lambda: False) -> bool:
        """Whether it ended early, because `until` held after a tick."""
        for _ in range(round(seconds / self._period)):
            self.tick()
            if until():
                return True
        return False
