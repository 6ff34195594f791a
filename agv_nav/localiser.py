"""What navigation needs of a particle filter, whether it builds its map or is given one."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from agv_core.blob import Blob
from agv_core.geometry import Floats, Pose
from agv_core.grid import UNKNOWN, OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.company import Company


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


class MapKeeper(Localiser, Protocol):
    """A localiser that shares its map with a fleet. The shell stores the blobs, and trades them over the mesh."""

    company: Company

    def hear(self, blob: Blob) -> None:
        """Take in a peer's blob. One that is meant for it but makes no sense raises `InputError`."""

    def take_blobs(self) -> list[Blob]:
        """Those that it has made since the last call."""

    def restart(self, pose: Pose) -> None:
        """Go on from a pose that an operator gave."""

    def change_map(self, grid: OccupancyGrid, known: Iterable[Blob]) -> None:
        """The site has this map now, in the same frame. `known` are the blobs on the robot's disk."""


class DeadReckoning:
    """For a robot with no map: the pose is what fused odometry makes of `start`, however far that drifts."""

    def __init__(self, start: Pose) -> None:
        self._pose = start
        self._origin: Pose | None = None

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        self._origin = self._origin or self._pose.compose(odometry.inverse())
        self._pose = self._origin.compose(odometry)
        return Estimate(self._pose, np.zeros((3, 3)))

    def particles(self) -> Floats:
        return np.array([self._pose])

    def grid(self) -> OccupancyGrid:
        return OccupancyGrid(np.full((1, 1), UNKNOWN, np.int8), 1.0, Pose())
