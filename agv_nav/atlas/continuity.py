"""Notices that a scan is not of the same place as the one before it, as when a robot has been carried off."""

import numpy as np

from agv_core.geometry import Pose
from agv_core.sensors import Scan
from agv_nav.slam.surfels import Surfels
from agv_nav.slam.tracker import MIN_SURFELS

USUAL_FIT = 0.8  # of the last scan's share that lay on the map. Only a worse one is looked into.
THROUGH = 0.3  # m beyond a surface at which a beam has passed through it
BROKEN = 0.25  # the shares of the two scans' surfaces that the other sees through, together


class Continuity:
    """A corner spoils the fit too, but what it brings into view was hidden before, and not seen to be empty."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Pose, Scan, Surfels, float]] = {}  # by scanner

    def holds(self, pose: Pose, scan: Scan, surfels: Surfels, fit: float) -> bool:
        """`pose` and `fit` are the front end's best for this scan."""
        if len(surfels) < MIN_SURFELS:
            return True
        latest = pose, scan, surfels, fit / len(surfels)
        last_pose, last_scan, last_surfels, last_share = self._latest.get(scan.scanner, latest)
        self._latest[scan.scanner] = latest
        if fit / len(surfels) >= USUAL_FIT * last_share:
            return True
        appeared = _seen_through(last_scan, last_pose.relative(pose), surfels)
        return appeared + _seen_through(scan, pose.relative(last_pose), last_surfels) < BROKEN


def _seen_through(scan: Scan, origin: Pose, surfels: Surfels) -> float:
    """Of the surfels that the scan has a say on. Their frame's origin is given in the robot's frame."""
    x, y = scan.mount.relative(origin).transform(surfels[:, :2].astype(float)).T
    beams = np.rint((np.arctan2(y, x) - scan.first_angle) / scan.angle_step % (2 * np.pi / abs(scan.angle_step)))
    ranges = np.where((scan.ranges > scan.min_range) & (scan.ranges < scan.max_range), scan.ranges, 0.0)
    neighbours = (beams.astype(int) + np.array([[0], [1], [2]])).clip(max=len(ranges) + 1)
    beyond = np.pad(ranges, 1)[neighbours].min(axis=0) - np.hypot(x, y)
    return int(np.sum(beyond > THROUGH)) / max(int(np.sum(beyond > -THROUGH)), MIN_SURFELS)
