"""Refines the winning particle's path once a log has ended.

A filter never revises its past: when a loop closes, it can only choose among the paths that it drew. Here every
keyframe is matched again to the submaps round it, whenever those were made, and the error is shared out over the loop.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Pose
from agv_nav.slam import submaps
from agv_nav.slam.filter import Keyframe
from agv_nav.slam.loops import close_loops
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import match, stiffness_of
from agv_nav.slam.particles import STEP_SPREAD
from agv_nav.slam.posegraph import GROUND, Edge, adjust
from agv_nav.slam.poses import relative

ROUNDS = 2
NEIGHBOURS = 24  # the nearest keyframes, whose submaps a keyframe is matched to
REACH = 4.0  # m between the middles of what two keyframes see, at most, for them to be neighbours
MAX_SUBMAPS = 5  # for one keyframe
LEAST_OVERLAP = 0.3  # the share of a keyframe that must lie on a submap
GUESS_SPREAD = (0.2, 0.05)  # m and rad
PINNED = (1e-4, 1e-4)


def refine(keyframes: Sequence[Keyframe], path: Floats, tracked: Floats, known: SurfelMaps) -> Floats:
    """`path` and `tracked` are the filter's and the front end's poses for the keyframes. `known` stays where it is."""
    steps = relative(tracked[:-1], tracked[1:]).tolist()
    chain = [Edge(at, at + 1, Pose(*step), np.diag(stiffness_of(STEP_SPREAD))) for at, step in enumerate(steps)]
    chain.append(Edge(GROUND, 0, Pose(*path[0]), np.diag(stiffness_of(PINNED))))
    grounded = list(_ties(GROUND, known, keyframes, dict(enumerate(path)))) if known.tiles_in_use else []
    path = close_loops(keyframes, path, [0, *(edge.end for edge in grounded)])
    shape = tracked  # of the submaps. The filter's path would blur them with its noise.
    for _ in range(ROUNDS):
        path = shape = adjust(path, [*chain, *grounded, *_submap_ties(keyframes, path, shape)])
    return path


def _submap_ties(keyframes: Sequence[Keyframe], path: Floats, shape: Floats) -> Iterator[Edge]:
    for first, visitors in _visitors(keyframes, path).items():
        submap = submaps.build(keyframes, shape, first)
        guesses = relative(path[first], path[visitors])
        yield from _ties(first, submap, keyframes, dict(zip(visitors, guesses, strict=True)))


def _ties(origin: int, submap: SurfelMaps, keyframes: Sequence[Keyframe], guesses: dict[int, Floats]) -> Iterator[Edge]:
    for visitor, guess in guesses.items():
        surfels = keyframes[visitor].surfels
        found = match(submap, surfels, guess[None], GUESS_SPREAD)
        if visitor != origin and found.fits[0] >= LEAST_OVERLAP * len(surfels):
            yield Edge(origin, visitor, found.pose(0), found.information[0])


def _visitors(keyframes: Sequence[Keyframe], path: Floats) -> dict[int, list[int]]:
    """For each submap, by its first keyframe: the keyframes to match to it.

    Revisits lead to no submap, which keeps the work linear however often a place is passed.
    """
    middles, mapped = submaps.middles(keyframes, path), submaps.mapped(keyframes)
    _, nearest = cKDTree(middles[mapped]).query(middles, NEIGHBOURS, distance_upper_bound=REACH)
    visitors = defaultdict(list)
    for visitor, neighbours in enumerate(nearest):
        for first in submaps.holding(mapped[neighbours[neighbours < len(mapped)]])[:MAX_SUBMAPS]:
            visitors[first].append(visitor)
    return visitors
