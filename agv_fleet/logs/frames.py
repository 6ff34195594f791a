"""The tree of frames that a bag's transforms describe, as far as mounting a scanner needs it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan
from agv_nav.slam.handedness import turned_over

MAX_TILT = math.radians(20)


def frame_name(frame_id: str) -> str:
    """ROS 1 allows a leading slash, which means nothing."""
    return frame_id.lstrip("/")


def planar(position: Any, rotation: Any) -> Pose:
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    return Pose(position.x, position.y, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z))


def is_level(mount: Floats) -> bool:
    return bool(abs(mount[2, 2]) > math.cos(MAX_TILT))


def mounted(scan: Scan, mount: Floats) -> Scan:
    pose = Pose(float(mount[0, 3]), float(mount[1, 3]), math.atan2(mount[1, 0], mount[0, 0]))
    return replace(turned_over(scan) if mount[2, 2] < 0 else scan, mount=pose)


class Frames:
    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Floats]] = {}

    def add(self, parent: str, child: str, transform: Any) -> None:
        """Keep the first valid transform to each frame: mounts do not move."""
        if child in self._parents:
            return
        shift, turn = transform.translation, transform.rotation
        position, quaternion = (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w)
        if np.isfinite([*position, *quaternion]).all() and any(quaternion):
            matrix = np.eye(4)
            matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
            self._parents[child] = parent, matrix

    def between(self, base: str, frame: str) -> Floats | None:
        """The frame as seen from the base, as a 4 x 4 matrix, if the tree joins the two."""
        above_base = dict(self._lineage(base))
        for ancestor, matrix in self._lineage(frame):
            if ancestor in above_base:
                return np.linalg.inv(above_base[ancestor]) @ matrix
        return None

    def _lineage(self, frame: str) -> Iterator[tuple[str, Floats]]:
        """The frame and each one above it, with the frame as seen from there."""
        matrix = np.eye(4)
        for _ in range(len(self._parents) + 1):  # a bound, as a faulty tree may have a cycle
            yield frame, matrix
            if frame not in self._parents:
                return
            frame, step = self._parents[frame]
            matrix = step @ matrix
