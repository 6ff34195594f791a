"""The localiser: particles find the pose, scan matching sharpens it, and a search takes over when it is lost."""

import math

import numpy as np

from agv_core.geometry import Floats, Pose, wrap
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.localiser import Estimate
from agv_nav.mcl import particles
from agv_nav.mcl.agreement import Agreement
from agv_nav.mcl.field import TRACKING_BLUR, Field
from agv_nav.mcl.matching import refine
from agv_nav.mcl.search import Search, thinned
from agv_nav.mcl.settings import MonteCarloSettings

FEWEST_RETURNS = 10  # a scan with fewer says nothing
JITTER = np.diag([1e-6, 1e-6, 1e-7])  # keeps a covariance invertible, and a standing robot's estimate alive
LOST_SPREAD = 0.5  # m of uncertainty at which the pose is no use, however well the scan fits


class MonteCarlo:
    """`start` is checked against the first scans before it is trusted. Without one, the whole map is searched."""

    def __init__(
        self,
        grid: OccupancyGrid,
        start: Pose | None,
        rng: np.random.Generator,
        settings: MonteCarloSettings | None = None,
    ) -> None:
        self.agreement = 0.0  # of the latest scan with the map, from 0 to 1
        self._grid, self._rng = grid, rng
        self._settings = settings or MonteCarloSettings()
        self._field, self._check = Field.of(grid), Agreement(grid)
        cos, sin = math.cos(grid.origin.yaw), math.sin(grid.origin.yaw)
        self._to_map = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        self._odometry: Pose | None = None  # at the latest scan
        self._agreed_at = -math.inf  # the stamp of the latest scan to agree with the map
        self._has_pose = start is not None
        self._search = None if self._has_pose else self._new_search()
        self._scatter(grid.origin.relative(start or grid.origin))

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        step = Pose() if self._odometry is None else self._odometry.relative(odometry)
        self._odometry = odometry
        self._predict(step)
        if len(scan.points) >= FEWEST_RETURNS:
            points = thinned(scan.points, self._settings.matched_beams)
            self._correct(points, scan.mount)
            self._judge(step, points, scan)
        vague = self._covariance[0, 0] + self._covariance[1, 1] > LOST_SPREAD**2
        lost = self._search is not None or bool(vague) or self._agreed_at == -math.inf
        covariance = self._to_map @ self._covariance @ self._to_map.T if self._grid.origin.yaw else self._covariance
        return Estimate(self._grid.origin.compose(self._pose), covariance, lost)

    def particles(self) -> Floats:
        """While the robot is lost, the places where it might be."""
        if self._search and self._search.places:
            poses = [place.pose for place in self._search.places]
        else:
            poses = [Pose(*row).compose(self._unapplied) for row in self._particles.tolist()]
        return np.array([self._grid.origin.compose(pose) for pose in poses])

    def grid(self) -> OccupancyGrid:
        return self._grid

    def _scatter(self, pose: Pose) -> None:
        settings = self._settings
        spread = np.array([settings.start_spread, settings.start_spread, settings.start_yaw_spread])
        self._pose, self._covariance = pose, np.diag(spread**2)
        self._particles = pose + spread * self._rng.standard_normal((settings.max_particles, 3))
        self._unapplied = Pose()  # the motion that the particles have yet to make
        self._fresh = True

    def _predict(self, step: Pose) -> None:
        self._pose, self._unapplied = self._pose.compose(step), self._unapplied.compose(step)
        self._covariance = self._covariance + JITTER + np.diag(self._motion_variances(step))

    def _motion_variances(self, step: Pose) -> tuple[float, float, float]:
        distance, turn = math.hypot(step.x, step.y), abs(step.yaw)
        travel = self._settings.travel_noise**2 * (distance + turn / 10)
        return travel, travel, self._settings.turn_noise**2 * (turn + distance / 2)

    def _correct(self, points: Floats, mount: Pose) -> None:
        settings, moved = self._settings, self._unapplied
        prior, covariance, tolerance = np.array(self._pose), self._covariance, 0.0
        if (
            self._fresh
            or math.hypot(moved.x, moved.y) > settings.update_distance
            or abs(moved.yaw) > settings.update_angle
        ):
            prior, covariance = self._filter(thinned(points, settings.beams))
            tolerance = TRACKING_BLUR
        field = self._field
        pose, self._covariance = refine(field.distances, field.resolution, points, prior, covariance, tolerance)
        x, y, yaw = pose.tolist()
        self._pose = Pose(x, y, wrap(yaw))
        self.agreement = self._check.at(self._pose, mount, thinned(points, settings.beams))

    def _filter(self, points: Floats) -> tuple[Floats, Floats]:
        """One round of the particle filter. Returns the belief's mean and covariance."""
        settings, cloud = self._settings, self._particles
        noise = self._rng.standard_normal(cloud.shape) * np.sqrt(self._motion_variances(self._unapplied))
        particles.move(cloud, *self._unapplied, noise)
        weights = particles.weigh(particles.misfits(cloud, points, *self._field.tracking))
        mean, covariance = particles.moments(cloud, weights)
        self._particles = particles.resample(
            cloud, weights, settings.min_particles, settings.max_particles, self._rng.random()
        )
        self._unapplied, self._fresh = Pose(), False
        return mean, covariance + 100 * JITTER

    def _judge(self, step: Pose, points: Floats, scan: Scan) -> None:
        """Decide whether the robot is lost, and if so look for it."""
        settings = self._settings
        if self._search is None:
            if self.agreement >= settings.lost_below:
                self._agreed_at = scan.stamp
            if scan.stamp - self._agreed_at < settings.lost_after:
                return
            self._search = self._new_search()
        found = self._search.update(step, scan.mount, points, self._pose if self._has_pose else None)
        if found is not None:
            self._scatter(found)
            self._search, self._has_pose, self._agreed_at = None, True, scan.stamp

    def _new_search(self) -> Search:
        return Search(self._field, self._check, self._settings, self._rng)
