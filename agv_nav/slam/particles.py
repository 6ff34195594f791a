"""The particles: each is a path through the keyframes, and the map that follows from it."""

from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.matching import match
from agv_nav.slam.poses import compose, difference
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.surfels import Surfels

STEP_SPREAD = (0.03, 0.01)  # m and rad by which the front end may err from one keyframe to the next
DOUBT = 2.0  # the proposal's width, in the match's standard deviations, for a scan of which nothing fits


class Trail(NamedTuple):
    """A path as a linked list, newest first. Kin share their past, and a line that dies out is freed."""

    pose: list[float]
    before: "Trail | None"


class Particles:
    def __init__(self, start: Pose, known: SurfelMaps, rng: np.random.Generator, settings: SlamSettings) -> None:
        self.poses = np.tile(np.array(start, float), (settings.particles, 1))
        self.weights = np.full(settings.particles, 1 / settings.particles)
        self.maps = known
        self.maps.inherit(np.zeros(settings.particles, np.int64))
        self._trails: list[Trail | None] = [None] * settings.particles
        self._proposal = np.zeros((3, 3))
        self._rng = rng
        self._settings = settings

    def advance(self, step: Pose, surfels: Surfels) -> None:
        """Draw each pose from round its best match to its own map, and weigh it by that match.

        This is the proposal of Grisetti, Stachniss and Burgard (2007), with the Gaussian taken from the match's
        Hessian instead of from samples. It narrows as more of the scan fits: on known ground, noise would only make the
        frame wander, while on new ground the particles must spread for one of them to close the loop.
        """
        found = match(self.maps, surfels, compose(self.poses, np.array(step)), STEP_SPREAD)
        covariances = np.linalg.inv(found.information)
        noise = np.linalg.cholesky(covariances) @ self._rng.standard_normal((len(self.poses), 3, 1))
        self.poses = found.poses + DOUBT * (1 - found.fits.mean() / len(surfels)) * noise[..., 0]
        self.weights *= np.exp(self._settings.evidence * (found.scores - found.scores.max())) + 1e-300
        self.weights /= self.weights.sum()
        self._proposal = covariances.mean(axis=0)

    def resample_if_depleted(self) -> None:
        """Only then, as each resampling loses paths that a loop yet to close may need."""
        count = len(self.weights)
        if 1 / (self.weights @ self.weights) >= self._settings.resample_below * count:
            return
        parents = np.searchsorted(np.cumsum(self.weights[:-1]), (self._rng.random() + np.arange(count)) / count)
        self.poses, self.weights = self.poses[parents], np.full(count, 1 / count)
        self._trails = [self._trails[parent] for parent in parents]
        self.maps.inherit(parents)

    def extend_paths(self) -> None:
        self._trails = [Trail(pose, trail) for pose, trail in zip(self.poses.tolist(), self._trails, strict=True)]

    def best_path(self) -> Floats:
        """The heaviest particle's pose at each keyframe."""
        path = []
        trail = self._trails[self.weights.argmax()]
        while trail:
            path.append(trail.pose)
            trail = trail.before
        return np.array(path[::-1]).reshape(-1, 3)

    def summary(self) -> tuple[Pose, Floats]:
        """The mean pose and its covariance."""
        offsets = difference(self.poses, self.poses[0])
        mean = self.weights @ offsets
        offsets -= mean
        return Pose(*(self.poses[0] + mean).tolist()), (offsets.T * self.weights) @ offsets + self._proposal
