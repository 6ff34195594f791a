"""Noticing wheels that turn while the robot stands: the scans stay as they were."""

import math

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan
from agv_nav.footprint import seen_from
from agv_nav.raycast import beams_at

BASELINE = 0.2  # m or rad by the wheels between two scans that are compared
CHANGED = 0.08  # m of range
TELLING = 0.1  # share of the returns that the motion must have changed. Along a bare corridor, it changes none.


class SpinDetector:
    def __init__(self) -> None:
        self._references: dict[str, tuple[Scan, Pose]] = {}

    def spins(self, scan: Scan, wheels: Pose) -> bool:
        before, then = self._references.setdefault(scan.scanner, (scan, wheels))
        motion = then.relative(wheels)
        if max(map(abs, motion)) < BASELINE:
            return False
        self._references[scan.scanner] = scan, wheels
        if_moved = _contradicted(before.points, motion.compose(scan.mount), scan)
        return if_moved > TELLING * len(before.points) and if_moved > 4 * _contradicted(before.points, scan.mount, scan)


def _contradicted(points: Floats, scanner: Pose, scan: Scan) -> int:
    """How many of the earlier points the scan does not find again, if it was taken from this pose in their frame."""
    x, y, yaw = map(float, scanner)
    return _count_changes(points, x, y, yaw + scan.first_angle, float(scan.angle_step), scan.ranges)


@kernel
def _count_changes(points: Floats, x: float, y: float, first_angle: float, step: float, ranges: Floats) -> int:
    cos, sin = math.cos(first_angle), math.sin(first_angle)
    changes = 0
    for i in range(0, len(points), 2):
        ahead, left = seen_from(points[i, 0] - x, points[i, 1] - y, cos, sin)
        nearby = beams_at(math.atan2(left, ahead), step, ranges)
        if len(nearby):
            changes += not nearby.min() - CHANGED < math.sqrt(ahead * ahead + left * left) < nearby.max() + CHANGED
    return 2 * changes
