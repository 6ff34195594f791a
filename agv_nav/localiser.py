"""What navigation needs of a particle filter, whether it builds its map or is given one."""

from typing import NamedTuple, Protocol

from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan


class Estimate(NamedTuple):
    pose: Pose  # of the robot's base, in the map's frame
    covariance: Floats  # 3 x 3, over x, y and yaw
    lost: bool = False


class Localiser(Protocol):
    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        """Take in a scan, and where odometry put the robot when it was taken."""

    def particles(self) -> Floats:
        """Rows of (x, y, yaw)."""

    def grid(self) -> OccupancyGrid:
        """The map as it stands."""
