"""Trajectories in the TUM format: `t x y z qx qy qz qw` on each line."""

from pathlib import Path

import numpy as np

from agv_core.geometry import Floats
from agv_fleet.logs.log import Log
from agv_nav.slam.poses import bridge


def write_trajectory(log: Log, scan_poses: Floats, file: Path) -> None:
    """One line for each stamp of the log, in order of time. Odometry fills in between the scans."""
    scanned = np.flatnonzero([reading.scan is not None for reading in log.readings])
    poses = bridge(np.array([reading.odometry for reading in log.readings]), scanned, scan_poses)
    stamps = np.array([reading.stamp for reading in log.readings]).round(6)
    # Where a scan and odometry share a stamp, the scan's pose is the better one.
    preferred = np.concatenate([scanned, np.arange(len(stamps))])
    rows = preferred[np.unique(stamps[preferred], return_index=True)[1]]
    x, y, yaw = poses[rows].T
    table = np.column_stack([stamps[rows], x, y, np.sin(yaw / 2), np.cos(yaw / 2)])
    np.savetxt(file, table, "%.6f %.5f %.5f 0 0 0 %.7f %.7f")
