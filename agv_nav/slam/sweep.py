"""Undoes the warp in scans taken while turning: the beams of a slow scanner leave at different headings."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

import numpy as np

from agv_core.geometry import Pose
from agv_core.sensors import Scan
from agv_nav.slam.handedness import MAX_RANGE, SPREAD, Sighting
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import match
from agv_nav.slam.surfels import extract
from agv_nav.slam.views import View, outline_of

APART = 8  # scans between the two of a pair that is compared
MAX_PAIRS = 40


class Order(Enum):
    """When the first and the last beam leave, as shares of the sweep. Drivers often report this wrongly."""

    AT_ONCE = (0, 0)
    AS_LISTED = (0, 1)
    REVERSED = (1, 0)


def straightened(sightings: Sequence[Sighting], turns: Sequence[float]) -> list[Scan]:
    """One scanner's scans, given the angle that the robot turned during each, in the order that fits them best."""
    # Two scans that are warped alike agree under any order, so compare those that differ most.
    contrast = np.abs(np.subtract(turns[APART:], turns[:-APART]))
    telling = [int(at) for at in np.argsort(-contrast, kind="stable")[:MAX_PAIRS] if contrast[at]]

    def straight(at: int, order: Order) -> Sighting:
        odometry, scan = sightings[at]
        return odometry, _unwarped(scan, turns[at], order)

    best = max(Order, key=lambda order: sum(_fit(straight(at, order), straight(at + APART, order)) for at in telling))
    return [straight(at, best)[1] for at in range(len(sightings))]


def _unwarped(scan: Scan, turn: float, order: Order) -> Scan:
    first, last = order.value
    stretch = turn * (last - first) / max(len(scan.ranges), 1)
    return replace(scan, first_angle=scan.first_angle + turn * first, angle_step=scan.angle_step + stretch)


def _fit(before: Sighting, after: Sighting) -> float:
    maps = SurfelMaps.of_views([View(Pose(), outline_of(before[1], MAX_RANGE))])
    guess = np.array([before[0].relative(after[0])])
    return float(match(maps, extract(outline_of(after[1], MAX_RANGE)), guess, SPREAD).fits[0])
