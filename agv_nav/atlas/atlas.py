"""The fleet's submaps, aligned. The result depends only on which are held, so robots that hold the same ones agree."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from agv_core.geometry import Pose
from agv_nav.atlas.submap import Submap
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import match, search, stiffness_of
from agv_nav.slam.posegraph import GROUND, Edge, adjust
from agv_nav.slam.poses import compose
from agv_nav.slam.refinement import LEAST_OVERLAP
from agv_nav.slam.views import View

MAX_SUBMAPS = 1000
PLACE = 1.5  # m a side of the squares that are each mapped once in each of four headings
OWN_TIES, OTHER_TIES = 2, 3  # for each submap: to the nearest of its author's, and of the others'
REACH = 15.0  # m between two that are compared
CLAIM_SPREAD = (0.3, 0.05)  # m and rad by which an author may be wrong about where its submap lies
GUESSES = np.array([*product((-0.6, 0.0, 0.6), (-0.6, 0.0, 0.6), (-0.08, 0.0, 0.08))])
GOOD_FIT = 0.6  # the share of a submap that lies on another, below which the guesses are tried
CLEARLY_BETTER = 1.3  # times the fit, for a guess to overrule the authors
CORRELATION = 10  # surfels that err together

Place = tuple[int, int, int]


def place_of(pose: Pose) -> Place:
    return round(pose.x / PLACE), round(pose.y / PLACE), round(pose.yaw / (math.pi / 2)) % 4


class Atlas:
    def __init__(self) -> None:
        self.submaps: dict[str, Submap] = {}
        self.origins: dict[str, Pose] = {}  # of the submaps, as last aligned; for newer ones, as claimed
        self.places: set[Place] = set()
        self._ties: dict[tuple[str, str], Edge | None] = {}

    @property
    def is_full(self) -> bool:
        return len(self.submaps) >= MAX_SUBMAPS

    def add(self, name: str, submap: Submap) -> None:
        self.submaps[name], self.origins[name] = submap, submap.claimed
        self.places.update(place_of(pose) for pose, _ in submap.views_at(submap.claimed))

    def views(self) -> list[View]:
        return [view for name in sorted(self.submaps) for view in self.submaps[name].views_at(self.origins[name])]

    def align(self, origins: dict[str, Pose]) -> Iterator[bool]:
        """Fill in where each of the submaps now held lies. It pauses after each match."""
        names = sorted(self.submaps)
        claims, pairs = [self.submaps[name].claimed for name in names], self._pairs(names)
        edges = [Edge(GROUND, at, claim, np.diag(stiffness_of(CLAIM_SPREAD))) for at, claim in enumerate(claims)]
        for start, end in pairs:
            if (pair := (names[start], names[end])) not in self._ties:
                self._ties[pair] = _tie(*(self.submaps[name] for name in pair))
                yield True
            if tie := self._ties[pair]:
                edges.append(tie._replace(start=start, end=end))
        origins.update(zip(names, map(Pose._make, adjust(np.array(claims), edges).tolist()), strict=True))

    def _pairs(self, names: list[str]) -> list[tuple[int, int]]:
        middles = np.array([self.submaps[name].middle for name in names])
        authors = np.array([self.submaps[name].author for name in names])
        pairs: set[tuple[int, int]] = set()
        for at, middle in enumerate(middles):
            distances = np.hypot(*(middles - middle).T)
            distances[at] = math.inf
            near = np.argsort(distances, kind="stable")[: np.count_nonzero(distances < REACH)]
            own = authors[near] == authors[at]
            others = [*near[own][:OWN_TIES].tolist(), *near[~own][:OTHER_TIES].tolist()]
            pairs.update((min(at, other), max(at, other)) for other in others)
        return sorted(pairs)


def _tie(one: Submap, other: Submap) -> Edge | None:
    """Where the other lies in the one's frame, if they overlap."""
    target, believed = SurfelMaps(), np.array([one.claimed.relative(other.claimed)])
    target.insert(np.zeros((1, 3)), one.surfels)
    found = match(target, other.surfels, believed, CLAIM_SPREAD)
    if found.fits[0] < GOOD_FIT * len(other.surfels):
        guess = search(target, other.surfels, compose(believed[0], GUESSES), CLAIM_SPREAD)
        rival = match(target, other.surfels, np.array([guess]), CLAIM_SPREAD)
        found = rival if rival.fits[0] > CLEARLY_BETTER * found.fits[0] else found
    if found.fits[0] <= LEAST_OVERLAP * min(len(one.surfels), len(other.surfels)):
        return None
    return Edge(0, 0, found.pose(0), found.information[0] / CORRELATION)
