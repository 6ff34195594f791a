"""What is kept of a scan."""

from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan

Outline = Floats  # rows of (x, y) in the robot's frame: the scanner, then its returns in the order of the sweep


class View(NamedTuple):
    """An outline, and where it was seen from. Any map can be rebuilt from its views."""

    pose: Pose
    outline: Outline


def outline_of(scan: Scan, max_range: float) -> Outline:
    points = np.vstack([scan.mount.point, scan.points])
    return points[np.hypot(*(points - points[0]).T) <= max_range]
