"""Follows a recording on a known map, with SLAM's front end standing between the wheels and the localiser."""

from dataclasses import replace

import numpy as np

from agv_core.errors import InputError
from agv_core.geometry import Floats, Pose
from agv_core.sensors import Scan
from agv_nav.localiser import Localiser
from agv_nav.slam.poses import bridge
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.surfels import extract
from agv_nav.slam.tracker import Tracker
from agv_nav.slam.views import outline_of


class Retrace:
    """The front end mends faulty odometry, and fills in wherever the localiser was lost."""

    def __init__(self, localiser: Localiser) -> None:
        self.fixes: dict[int, Pose] = {}  # by the scan's number, for those at which it was not lost
        self._localiser = localiser
        self._settings = SlamSettings()
        self._tracker = Tracker(self._settings)
        self._tracked: list[Pose] = []

    def add(self, odometry: Pose, scan: Scan) -> None:
        scan, tracker = replace(scan), self._tracker  # a copy, or the cached points of a whole log would pile up
        surfels = extract(outline_of(scan, self._settings.max_range))
        tracker.track(odometry, surfels)
        if tracker.wants_keyframe(scan.scanner, surfels):
            tracker.add_keyframe(scan.scanner, surfels)
        estimate = self._localiser.update(tracker.pose, scan)
        if not estimate.lost:
            self.fixes[len(self._tracked)] = estimate.pose
        self._tracked.append(tracker.pose)

    def finish(self) -> Floats:
        """The pose at each scan."""
        if not self.fixes:
            raise InputError("the scans fit no one place on the map; if it is the right map, give --start")
        return bridge(np.array(self._tracked), np.array(list(self.fixes)), np.array(list(self.fixes.values())))
