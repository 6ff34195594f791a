"""The pose that a robot keeps on its disk, to start from after a power cut."""

import math
import struct

from agv_core.geometry import Pose, wrap
from agv_core.ports import DriveStatus
from agv_core.vehicle import Vehicle

KEY = "pose"
LAYOUT = struct.Struct("<3d")
UNDER_WAY = 0.5  # m or rad by which the saved pose may be off, which spares the disk
STANDING = 0.03


class Bookmark:
    def __init__(self, vehicle: Vehicle, stored: bytes | None) -> None:
        self.pose = Pose(*LAYOUT.unpack(stored)) if stored else None
        self._braking = vehicle.max_decel
        self._was_sure = False
        self._latest = Pose()

    def note(self, status: DriveStatus) -> dict[str, bytes | None]:
        """What to write. A robot that gets lost forgets its pose: that could fit a like aisle after a restart."""
        was_sure, self._was_sure = self._was_sure, not status.lost
        if status.lost:
            return self.save(None) if was_sure else {}
        halt = status.pose.compose(Pose(status.speed * abs(status.speed) / (2 * self._braking)))
        before, self._latest = self._latest, halt
        slack = STANDING if _gap(halt, before) < STANDING / 10 else UNDER_WAY
        return {} if self.pose and _gap(halt, self.pose) < slack else self.save(halt)

    def save(self, pose: Pose | None) -> dict[str, bytes | None]:
        self.pose = pose
        return {KEY: LAYOUT.pack(*pose) if pose else None}


def _gap(one: Pose, other: Pose) -> float:
    return math.dist(one.point, other.point) + abs(wrap(one.yaw - other.yaw))
