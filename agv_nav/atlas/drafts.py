"""Gathers a robot's views of new places into submaps, without the other robots in them."""

import math
from collections import deque

import numpy as np

from agv_core.geometry import Pose
from agv_nav.atlas.atlas import Place, place_of
from agv_nav.atlas.submap import MOST_VIEWS
from agv_nav.company import NEWS_TAKES, Company
from agv_nav.slam.views import View

SPAN = 12.0  # m from a submap's first view
PATIENCE = 20.0  # s for which a view waits for others to join it


class Drafts:
    def __init__(self, company: Company) -> None:
        self._company = company
        self._fresh: deque[tuple[float, View]] = deque()  # which may still have robots in them
        self._clean: list[tuple[float, View]] = []

    @property
    def views(self) -> list[View]:
        return [view for _, view in (*self._clean, *self._fresh)]

    @property
    def places(self) -> set[Place]:
        return {place_of(pose) for pose, _ in self.views}

    def add(self, stamp: float, view: View) -> None:
        self._fresh.append((stamp, view))

    def shift(self, correction: Pose) -> None:
        for entries in (self._fresh, self._clean):
            for at, (stamp, (pose, outline)) in enumerate(list(entries)):
                entries[at] = stamp, View(correction.compose(pose), outline)

    def take_finished(self, now: float) -> list[View]:
        """The views of a submap, or none."""
        if self._fresh and now - self._fresh[0][0] >= NEWS_TAKES:
            stamp, (pose, outline) = self._fresh[0]
            if self._clean and math.dist(pose.point, self._clean[0][1].pose.point) > SPAN:
                return self._take()
            kept = np.append(True, ~self._company.covers(pose.transform(outline[1:])))
            self._clean.append((stamp, View(pose, outline[kept])))
            self._fresh.popleft()
        is_due = len(self._clean) >= MOST_VIEWS or (self._clean and now - self._clean[0][0] >= PATIENCE)
        return self._take() if is_due else []

    def _take(self) -> list[View]:
        clean, self._clean = self._clean, []
        return [view for _, view in clean]
