"""Finds scanners that are upside down without saying so: the world then turns the wrong way round in their scans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agv_core.geometry import Pose
from agv_core.sensors import Scan
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import search
from agv_nav.slam.surfels import extract
from agv_nav.slam.views import View, outline_of

Sighting = tuple[Pose, Scan]  # odometry, and the scan taken there

CLEAR_TURN = 0.2  # rad
SHORT_WAY = 0.7  # m within which it must be made, for the two scans to overlap
MAX_VOTES = 40
LEAST_VOTES = 3
MAJORITY = 0.75
SPREAD = (0.3, 0.2)  # m and rad
MAX_RANGE = 15.0  # m


def is_upside_down(sightings: Sequence[Sighting]) -> bool:
    """Whether most of the turns that one scanner saw run against the wheels'."""
    turns = _turns(sightings)
    votes = [_runs_against_wheels(*turn) for turn in turns[:: len(turns) // MAX_VOTES + 1]]
    return len(votes) >= LEAST_VOTES and sum(votes) >= MAJORITY * len(votes)


def turned_over(scan: Scan) -> Scan:
    return replace(scan, first_angle=-scan.first_angle, angle_step=-scan.angle_step)


def _turns(sightings: Sequence[Sighting]) -> list[tuple[Pose, Scan, Scan]]:
    """The wheels' step over each clear turn, with the scans before and after it."""
    turns = []
    since, before = sightings[0]
    for odometry, scan in sightings:
        step = since.relative(odometry)
        too_far = np.hypot(step.x, step.y) > SHORT_WAY
        if too_far or abs(step.yaw) > CLEAR_TURN:
            if not too_far:
                turns.append((step, before, scan))
            since, before = odometry, scan
    return turns


def _runs_against_wheels(step: Pose, before: Scan, after: Scan) -> bool:
    maps = SurfelMaps.of_views([View(Pose(), outline_of(before, MAX_RANGE))])
    guesses = np.array([(step.x, step.y * share, step.yaw * share) for share in (1.0, 0.6, 1.4, -1.0, -0.6, -1.4)])
    return search(maps, extract(outline_of(after, MAX_RANGE)), guesses, SPREAD).yaw * step.yaw < 0
