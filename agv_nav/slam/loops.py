"""Closes the loops that the filter missed: those so long that no particle came back near enough to notice.

A warehouse is full of places that look alike, so a match alone moves nothing. The map as it stands must contradict
itself there, the match must have no rival and must end the contradiction, and drift must be able to explain it.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Pose
from agv_core.grid import FREE
from agv_nav.slam import occupancy, submaps
from agv_nav.slam.filter import Keyframe
from agv_nav.slam.matching import match, stiffness_of
from agv_nav.slam.posegraph import GROUND, Edge, adjust, strain
from agv_nav.slam.poses import relative
from agv_nav.slam.tracker import SUBMAP_KEYFRAMES
from agv_nav.slam.views import View
from agv_nav.slam.voting import align

REACH = 6.0  # m between two keyframes, at most, for their submaps to be compared
SHORTEST_LOOP = 4 * SUBMAP_KEYFRAMES
DRIFT = (0.05, 0.005)  # m and rad from one keyframe to the next. Along a bare corridor there are only the wheels.
MATCH_SPREAD = (0.1, 0.02)  # m and rad, of a match between submaps
AGREED = (0.2, 0.03)  # m and rad by which it may differ from the path, and be left to refinement
CONTRADICTION = 0.1  # the share of a submap that must lie where the other saw free floor
MAX_STRAIN = 25.0  # squared standard deviations


def close_loops(keyframes: Sequence[Keyframe], path: Floats, grounded: Sequence[int]) -> Floats:
    """The `grounded` keyframes are to stay where they are."""
    mapped = submaps.mapped(keyframes)
    revisits = np.setdiff1d(np.arange(len(path)), mapped)
    hosts = mapped[cKDTree(path[mapped, :2]).query(path[revisits, :2])[1]]
    settled = [*zip(hosts.tolist(), revisits.tolist(), strict=True), *((GROUND, at) for at in grounded)]
    for later in submaps.holding(mapped):
        past = mapped[mapped < later - SHORTEST_LOOP]
        distances = np.hypot(*(path[past] - path[later + len(path[later : later + SUBMAP_KEYFRAMES]) // 2])[:, :2].T)
        near = submaps.holding(past[np.argsort(distances)[: np.count_nonzero(distances < REACH)]])
        for earlier in sorted({near[0], min(near)}) if near else ():
            if (closed := _close(keyframes, path, settled, earlier, later)) is not None:
                path = closed
                settled.append((earlier, later))
    return path


def _close(
    keyframes: Sequence[Keyframe], path: Floats, settled: list[tuple[int, int]], earlier: int, later: int
) -> Floats | None:
    """A path on which two submaps agree, if they are surely of one place."""
    target, surfels = submaps.build(keyframes, path, earlier), submaps.build(keyframes, path, later).surfels()
    believed = Pose(*relative(path[earlier], path[later]).tolist())
    if (rough := align(surfels, target.surfels(), believed)) is None:
        return None
    found = match(target, surfels, np.array([rough]), MATCH_SPREAD).pose(0)
    if math.dist(found.point, believed.point) < AGREED[0] and abs(found.yaw - believed.yaw) < AGREED[1]:
        return path
    members = submaps.members(keyframes, path, earlier)
    points = surfels[:, :2].astype(float)
    floor = occupancy.sketch([View(Pose(*pose), it.outline) for pose, it in members if it.outline is not None])
    before, after = (np.mean(floor.at(pose.transform(points)) == FREE) for pose in (believed, found))
    if before < after + CONTRADICTION:
        return None
    return _bend(path, settled, Edge(earlier, later, found, np.diag(stiffness_of(MATCH_SPREAD))))


def _bend(path: Floats, settled: list[tuple[int, int]], closure: Edge) -> Floats | None:
    """The path bent to meet the closure, unless that takes more than drift could have done."""
    chain = [(at - 1, at) for at in range(len(path))]
    edges = [closure, *_as_they_lie(path, chain, DRIFT), *_as_they_lie(path, settled, MATCH_SPREAD)]
    bent = adjust(path, edges, outlier=math.inf)
    return bent if strain(bent, edges) < MAX_STRAIN else None


def _as_they_lie(path: Floats, pairs: list[tuple[int, int]], spread: tuple[float, float]) -> list[Edge]:
    nodes, information = [Pose(*pose) for pose in [*path.tolist(), Pose()]], np.diag(stiffness_of(spread))
    return [Edge(start, end, nodes[start].relative(nodes[end]), information) for start, end in pairs]
