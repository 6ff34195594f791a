"""The filter's main step."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.localiser import Estimate
from agv_nav.slam import occupancy
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.particles import Particles
from agv_nav.slam.poses import compose
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.surfels import Surfels, extract
from agv_nav.slam.tracker import Tracker
from agv_nav.slam.views import Outline, View, outline_of

VIEWS_OF_A_PLACE = 4  # keyframes mapped from one square metre, facing one way. More would only use up memory.


class Keyframe(NamedTuple):
    scan_number: int
    surfels: Surfels
    outline: Outline | None  # None for a revisit: one that was not mapped, as its place has views enough


class ParticleSlam:
    """A `Localiser` that builds its map as it goes, in the frame in which the first scan is taken at `start`.

    It carries on from the `known` views of an earlier run, if given. Its memory grows with the area seen and not with
    time, unless it is to `keep_revisits` among its keyframes.
    """

    def __init__(
        self,
        start: Pose,
        rng: np.random.Generator,
        settings: SlamSettings | None = None,
        *,
        known: Sequence[View] = (),
        keep_revisits: bool = False,
    ) -> None:
        self.settings = settings or SlamSettings()
        self.tracker = Tracker(self.settings)
        self.keyframes: list[Keyframe] = []
        self._rng = rng
        self._known = known
        self._has_map = bool(known)
        self._keep_revisits = keep_revisits
        self._particles = Particles(start, SurfelMaps.of_views(known), rng, self.settings)
        self._mean, self._covariance = self._particles.summary()
        self._pose = start
        self._scans = 0
        self._visits = Counter(_place(view.pose) for view in known)
        self._grid: OccupancyGrid | None = None

    @property
    def keyframe_pose(self) -> Pose:
        """The particles' mean at the latest keyframe."""
        return self._mean

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        self.absorb(scan.scanner, *self.track(odometry, scan))
        return self.estimate()

    def track(self, odometry: Pose, scan: Scan) -> tuple[Outline, Surfels]:
        """The first half of `update`, which leaves the map as it is."""
        outline = outline_of(scan, self.settings.max_range)
        surfels = extract(outline)
        self._pose = self._pose.compose(self.tracker.track(odometry, surfels))
        return outline, surfels

    def absorb(self, scanner: str, outline: Outline, surfels: Surfels) -> bool:
        """The second half. Returns whether the scan became a keyframe."""
        if is_keyframe := self.tracker.wants_keyframe(scanner, surfels):
            self._filter(surfels)
            self._map(outline, surfels)
            self.tracker.add_keyframe(scanner, surfels)
        self._scans += 1
        self._pose = self._eased(self._pose, self._mean.compose(self.tracker.since_keyframe))
        return is_keyframe

    def estimate(self) -> Estimate:
        return Estimate(self._pose, self._covariance)

    def move_onto(self, maps: SurfelMaps, correction: Pose) -> None:
        """Give up the particles' maps and paths for this map, in whose frame the old one's origin is `correction`."""
        self._mean, self._has_map = correction.compose(self._mean), True
        self._particles = Particles(self._mean, maps, self._rng, self.settings)
        self.keyframes, self._known, self._visits, self._grid = [], (), Counter(), None

    def particles(self) -> Floats:
        return compose(self._particles.poses, np.array(self.tracker.since_keyframe))

    def path(self) -> Floats:
        """The best particle's pose at each of `keyframes`."""
        return self._particles.best_path()

    def views(self, path: Floats | None = None) -> list[View]:
        """What the map is made of, with the keyframes on the given path or else the best particle's."""
        poses = (self.path() if path is None else path).tolist()
        outlines = (keyframe.outline for keyframe in self.keyframes)
        placed = zip(poses, outlines, strict=True)
        return [*self._known, *(View(Pose(*pose), outline) for pose, outline in placed if outline is not None)]

    def grid(self) -> OccupancyGrid:
        """The best particle's map. It is drawn afresh whenever it has grown, so ask seldom."""
        if self._grid is None:
            views = self.views() or [View(self._pose, np.zeros((1, 2)))]
            self._grid = occupancy.draw(views, self.settings.resolution)
        return self._grid

    def _filter(self, surfels: Surfels) -> None:
        if self._has_map:
            self._particles.resample_if_depleted()
            self._particles.advance(self.tracker.since_keyframe, surfels)
        else:
            self._particles.poses = self.particles()  # the first keyframe fixes the frame, so no noise is drawn
            self._has_map = True
        self._mean, self._covariance = self._particles.summary()

    def _map(self, outline: Outline, surfels: Surfels) -> None:
        place = _place(self._mean)
        self._visits[place] += 1
        novel = self._visits[place] <= VIEWS_OF_A_PLACE
        if novel:
            self._particles.maps.insert(self._particles.poses, surfels)
            self._grid = None
        if novel or self._keep_revisits:
            self._particles.extend_paths()
            self.keyframes.append(Keyframe(self._scans, surfels, outline if novel else None))

    def _eased(self, pose: Pose, target: Pose) -> Pose:
        """A correction is spread over several scans, because a controller steers by this pose."""
        x, y, yaw = pose.relative(target)
        excess = max(1.0, math.hypot(x, y) / self.settings.max_shift, abs(yaw) / self.settings.max_swing)
        return pose.compose(Pose(x / excess, y / excess, yaw / excess))


def _place(pose: Pose) -> tuple[int, int, int]:
    return round(pose.x), round(pose.y), round(pose.yaw / (math.pi / 2)) % 4


def compile_kernels() -> None:
    """Map a round room, so that a robot's first scans do not wait for the compiler."""
    slam = ParticleSlam(Pose(), np.random.default_rng(0))
    slam.update(Pose(), Scan(0.0, np.full(90, 2.0), 0.0, math.tau / 90, 0.0, 10.0))
    slam.grid()
