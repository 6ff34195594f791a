"""The localiser: matching tracks the pose, particles offer rivals to it, and a search takes over when it is lost."""

import math
from functools import partial

import numpy as np

from agv_core.geometry import Floats, Pose, wrap
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.covariance import rotation
from agv_nav.localiser import Estimate
from agv_nav.mcl import particles
from agv_nav.mcl.agreement import Agreement, outdoes
from agv_nav.mcl.field import TRACKING_BLUR, Field
from agv_nav.mcl.matching import match, thinned
from agv_nav.mcl.search import Search
from agv_nav.mcl.settings import MonteCarloSettings
from agv_nav.mcl.trust import BEYOND_DOUBT, State, Trust

FEWEST_RETURNS = 10  # a scan with fewer says nothing
JITTER = np.diag([1e-6, 1e-6, 1e-7])  # keeps a covariance invertible, and a standing robot's estimate alive
COARSE = np.diag([1.0, 1.0, 0.25]) * TRACKING_BLUR**2  # particles are no sharper than the field that weighs them
EXACT = np.diag([0.02, 0.02, 0.01]) ** 2  # a start is taken at its word; the particles look for a better one round it
SAME_MODE = 0.05  # m or rad between the particles' mean and the estimate
LOST_SPREAD = 0.5  # m of uncertainty at which the pose is no use, however well the scan fits


class MonteCarlo:
    """`start` is checked against the first scans before it is trusted. Without one, the whole map is searched.

    A start that is `doubtful`, such as one saved before a power cut, must also hold its own against every other place.
    """

    def __init__(
        self,
        grid: OccupancyGrid,
        start: Pose | None,
        rng: np.random.Generator,
        settings: MonteCarloSettings | None = None,
        *,
        doubtful: bool = False,
    ) -> None:
        self._grid, self._rng = grid, rng
        self._settings = settings or MonteCarloSettings()
        self._field, self._check = Field.of(grid), Agreement(grid)
        self._to_map = rotation(grid.origin.yaw)
        self._odometry: Pose | None = None  # at the latest scan
        self._trust = Trust(start is not None, doubtful, self._settings, self._new_search)
        self._scatter(grid.origin.relative(start or grid.origin))

    @property
    def agreement(self) -> float:
        """Of the latest scan with the map, from 0 to 1."""
        return self._trust.agreement

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        step = Pose() if self._odometry is None else self._odometry.relative(odometry)
        self._odometry = odometry
        self._predict(step)
        if len(scan.points) >= FEWEST_RETURNS:
            points = thinned(scan.points, self._settings.matched_beams)
            self._correct(points, scan.mount)
            agreement = partial(self._check.at, self._pose, scan.mount, thinned(points, self._settings.beams))
            self._trust.judge(agreement, scan.stamp)
            if better := self._trust.better_pose(self._pose, step, scan.mount, points):
                self._scatter(better)
        vague = self._covariance[0, 0] + self._covariance[1, 1] > LOST_SPREAD**2
        lost = self._trust.state is not State.TRACKING or bool(vague)
        covariance = self._to_map @ self._covariance @ self._to_map.T if self._grid.origin.yaw else self._covariance
        return Estimate(self._grid.origin.compose(self._pose), covariance, lost)

    def particles(self) -> Floats:
        """While the robot is lost, the places where it might be."""
        search = self._trust.search
        if self._trust.state is State.LOST and search and search.places:
            poses = [place.pose for place in search.places]
        else:
            poses = [Pose(*row).compose(self._unapplied) for row in self._particles.tolist()]
        return np.array([self._grid.origin.compose(pose) for pose in poses])

    def grid(self) -> OccupancyGrid:
        return self._grid

    def use(self, grid: OccupancyGrid) -> None:
        """Go on with a corrected map, in the same frame."""
        self._grid, self._field, self._check = grid, Field.of(grid), Agreement(grid)
        if self._trust.search:
            self._trust.search = self._new_search()

    def _new_search(self) -> Search:
        return Search(self._field, self._check, self._settings, self._rng)

    def _scatter(self, pose: Pose) -> None:
        settings = self._settings
        spread = np.array([settings.start_spread, settings.start_spread, settings.start_yaw_spread])
        self._pose, self._covariance = pose, EXACT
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
        """Match the scan from where odometry leads. If the particles favour another pose, weigh the two."""
        settings, moved = self._settings, self._unapplied
        spread = math.sqrt(self._covariance[0, 0])
        self._pose, self._covariance = match(self._field, points, np.array(self._pose), self._covariance, spread)
        due = math.hypot(moved.x, moved.y) > settings.update_distance or abs(moved.yaw) > settings.update_angle
        if not due and not self._fresh:
            return
        mean, covariance = self._filter(thinned(points, settings.beams))
        offset = self._pose.x - mean[0], self._pose.y - mean[1], wrap(self._pose.yaw - mean[2])
        if max(map(abs, offset)) < SAME_MODE:
            return
        rival, covariance = match(self._field, points, mean, covariance, TRACKING_BLUR)
        ours, theirs = self._check.at(self._pose, mount, points), self._check.at(rival, mount, points)
        # Slip spoils the fit at a stroke. A rack that has moved spoils it little by little, and must not drag the pose.
        slipped = ours < self._trust.agreement - settings.sudden_drop
        mistaken = ours < settings.found_above and theirs >= BEYOND_DOUBT
        if self._trust.state is State.UNCHECKED:
            yields = self._check.supersedes(rival, self._pose, points)
        else:
            yields = mistaken or (slipped and outdoes(theirs, ours, 1.0))
        if yields:
            self._pose, self._covariance = rival, covariance
        else:
            self._particles += offset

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
        return mean, covariance + COARSE
