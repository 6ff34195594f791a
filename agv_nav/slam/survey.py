"""Mapping from a recording, where hindsight can improve on the filter."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agv_core.errors import InputError
from agv_core.geometry import Floats, Pose
from agv_core.grid import FREE, UNKNOWN
from agv_core.sensors import Scan
from agv_nav.slam import occupancy
from agv_nav.slam.filter import Keyframe, ParticleSlam
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import match, search
from agv_nav.slam.poses import bridge, compose
from agv_nav.slam.refinement import refine
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.surfels import extract
from agv_nav.slam.views import View, outline_of

MAX_SPAN = 350.0  # m that a path may cover along either axis
START_SPREAD = (1.0, 0.5)  # m and rad by which a start on a known map may be off
START_FIT = 0.6  # the share of the first scan that must then lie on that map
MAX_CONTRADICTION = 0.15  # the share of all later returns on its known cells that may lie on its free floor


class Findings(NamedTuple):
    filtered: Floats  # the best particle's pose at each scan
    refined: Floats
    views: list[View]  # on the refined path


class Survey:
    def __init__(
        self, start: Pose, rng: np.random.Generator, settings: SlamSettings | None = None, known: Sequence[View] = ()
    ) -> None:
        self._slam = ParticleSlam(start, rng, settings, known=known, keep_revisits=True)
        self._known = known
        self._tracked: list[Pose] = []
        self._low = self._high = np.array(start.point)

    def add(self, odometry: Pose, scan: Scan) -> None:
        # A scan caches its points. The copy keeps those of a whole log from piling up.
        point = self._slam.update(odometry, replace(scan)).pose.point
        self._tracked.append(self._slam.tracker.pose)
        self._low, self._high = np.minimum(self._low, point), np.maximum(self._high, point)
        if (self._high - self._low).max() > MAX_SPAN:
            raise InputError(f"the path spans more than the limit of {MAX_SPAN:g} m")

    def finish(self) -> Findings:
        keyframes, tracked, path = self._slam.keyframes, np.array(self._tracked), self._slam.path()
        if not keyframes:
            raise InputError("no scan has enough returns to map")
        numbers = np.array([keyframe.scan_number for keyframe in keyframes])
        refined = refine(keyframes, path, tracked[numbers], SurfelMaps.of_views(self._known))
        views = self._slam.views(refined)
        if self._known and _contradicts(self._known, keyframes, refined):
            raise InputError("the scans contradict the saved map; say where the first was taken with --start")
        return Findings(bridge(tracked, numbers, path), bridge(tracked, numbers, refined), views)


def _contradicts(known: Sequence[View], keyframes: Sequence[Keyframe], path: Floats) -> bool:
    """One corner looks much like another. A start at the wrong one shows in the walls that it puts on open floor."""
    grid = occupancy.sketch(known)
    seen = [Pose(*pose).transform(it.surfels[:, :2].astype(float)) for pose, it in zip(path, keyframes, strict=True)]
    cells = grid.at(np.vstack(seen))
    return bool(np.sum(cells == FREE) > MAX_CONTRADICTION * np.sum(cells != UNKNOWN))


def find_start(known: Sequence[View], guess: Pose, scan: Scan, settings: SlamSettings) -> Pose | None:
    """Where near the guess a scan fits a known map, if anywhere."""
    maps, surfels = SurfelMaps.of_views(known), extract(outline_of(scan, settings.max_range))
    shift, turn = (np.linspace(-spread, spread, 7) for spread in START_SPREAD)
    guesses = compose(np.array(guess), np.array(list(itertools.product(shift, shift, turn))))
    found = match(maps, surfels, np.array([search(maps, surfels, guesses, START_SPREAD)]), START_SPREAD)
    return found.pose(0) if found.fits[0] > START_FIT * len(surfels) else None
