"""One robot's part in mapping: it adds the places that nobody has seen, and localises on what all have."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from agv_core.blob import Blob
from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.atlas import submap
from agv_nav.atlas.atlas import Atlas, place_of
from agv_nav.atlas.continuity import Continuity
from agv_nav.atlas.drafts import Drafts
from agv_nav.company import Company
from agv_nav.localiser import Estimate
from agv_nav.mcl import MonteCarlo, MonteCarloSettings
from agv_nav.slam import ParticleSlam, View, occupancy
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.surfels import extract

MERGE_PERIOD = 20.0  # s at least
CHORES_A_SCAN = 4
HALTING_TIME = 0.3  # s from being lost to drawing the map to search, which holds up the control loop
FINDING = MonteCarloSettings(found_above=0.9)  # stricter than usual: the robot may be where nobody has mapped


class Explorer:
    """A `MapKeeper` with no map given. `known` are the blobs on the robot's disk.

    If there are submaps among them, `start` must be borne out by those. Otherwise it fixes the map's frame.
    """

    def __init__(
        self, start: Pose | None, rng: np.random.Generator, company: Company, known: Iterable[Blob] = ()
    ) -> None:
        self.company = company
        self._rng, self._author = rng, int(rng.integers(2**32))
        self._atlas, self._drafts, self._continuity = Atlas(), Drafts(company), Continuity()
        self._slam = ParticleSlam(start or Pose(), rng)
        self._estimate = Estimate(start or Pose(), np.zeros((3, 3)))
        self._made: list[Blob] = []
        self._footing: list[str] = []  # the submaps that the filter's map is made of
        self._is_shared = self._has_joined = self._has_news = False
        self._merge_at = self._lost_at = -math.inf
        self._chores: Iterator[bool] = iter(())
        self._grid: OccupancyGrid | None = None
        self._finder: MonteCarlo | None = None
        self._last_known = start
        for blob in known:
            self.hear(blob)
        if self._is_shared:
            self._estimate = self._estimate._replace(lost=True)
            all(self._merge())

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        self._estimate = self._find(odometry, scan) if self._estimate.lost else self._explore(odometry, scan)
        if (views := self._drafts.take_finished(scan.stamp)) and not self._atlas.is_full:
            self._made.append(blob := submap.encode(self._author, views))
            self._add(blob)
            self._footing.append(blob.name)
        is_idle = not list(islice(self._chores, CHORES_A_SCAN))
        if is_idle and self._is_shared and self._has_news and self._footing and scan.stamp >= self._merge_at:
            self._merge_at, self._chores = scan.stamp + MERGE_PERIOD, self._merge()
        return self._estimate

    def restart(self, pose: Pose) -> None:
        self._estimate, self._last_known = self._estimate._replace(pose=pose, lost=True), pose
        self._finder = MonteCarlo(self.grid(), pose, self._rng, FINDING)

    def change_map(self, grid: OccupancyGrid, known: Iterable[Blob]) -> None:
        """It goes by the fleet's own map, whatever the site's."""

    def hear(self, blob: Blob) -> None:
        if blob.name.startswith(submap.PREFIX) and blob.name not in self._atlas.submaps:
            self._add(blob)
            self._is_shared = True

    def take_blobs(self) -> list[Blob]:
        made, self._made = self._made, []
        return made

    def particles(self) -> Floats:
        return (self._finder or self._slam).particles()

    def grid(self) -> OccupancyGrid:
        """It is drawn afresh whenever it has changed, so ask seldom."""
        if not self._has_joined:
            return self._slam.grid()
        if self._grid is None:
            self._grid = occupancy.draw(self._atlas.views(), self._slam.settings.resolution)
        return self._grid

    def _explore(self, odometry: Pose, scan: Scan) -> Estimate:
        slam = self._slam
        outline, surfels = slam.track(odometry, scan)
        if not self._continuity.holds(slam.tracker.pose, scan, surfels, slam.tracker.fit):
            self._lost_at, self._last_known = scan.stamp, self._estimate.pose
            return self._estimate._replace(lost=True)
        if slam.absorb(scan.scanner, outline, surfels):
            place = place_of(slam.keyframe_pose)
            is_wanted = place not in self._atlas.places or not self._footing  # a first submap ties it to the others
            if is_wanted and place not in self._drafts.places:
                self._drafts.add(scan.stamp, View(slam.keyframe_pose, outline))
        return slam.estimate()

    def _find(self, odometry: Pose, scan: Scan) -> Estimate:
        if scan.stamp - self._lost_at < HALTING_TIME:
            return self._estimate
        self._finder = self._finder or MonteCarlo(self.grid(), self._last_known, self._rng, FINDING, doubtful=True)
        if (estimate := self._finder.update(odometry, scan)).lost:
            return estimate
        self._finder, self._continuity = None, Continuity()
        self._slam = ParticleSlam(estimate.pose, self._rng, known=() if self._has_joined else self._slam.views())
        if self._has_joined:
            all(self._draw(maps := SurfelMaps(), self._atlas.origins))
            self._move_onto(maps, Pose())
        return self._explore(odometry, scan)

    def _add(self, blob: Blob) -> None:
        self._atlas.add(blob.name, submap.decode(blob))
        self._has_news, self._grid = True, None

    def _merge(self) -> Iterator[bool]:
        """Align the submaps, and go on from the map that they make. It pauses often, for the control loop's sake."""
        self._has_news, atlas, maps = False, self._atlas, SurfelMaps()
        origins: dict[str, Pose] = {}
        yield from atlas.align(origins)
        yield from self._draw(maps, origins)
        # The robot moves with the nearest submap that it has been localising by.
        here, correction = self._estimate.pose.point, Pose()
        if footing := [name for name in self._footing if name in origins]:
            nearest = min(footing, key=lambda name: math.dist(atlas.submaps[name].middle, here))
            correction = origins[nearest].compose(atlas.origins[nearest].inverse())
        for name in [name for name in self._footing if name not in origins]:  # made while this was under way
            origins[name] = correction.compose(atlas.origins[name])
            maps.insert(np.array([origins[name]]), atlas.submaps[name].surfels)
        atlas.origins.update(origins)
        self._drafts.shift(correction)
        self._footing, self._has_joined, self._grid, self._finder = list(origins), True, None, None
        self._move_onto(maps, correction)

    def _draw(self, maps: SurfelMaps, origins: dict[str, Pose]) -> Iterator[bool]:
        for count, (name, origin) in enumerate(origins.items()):
            maps.insert(np.array([origin]), self._atlas.submaps[name].surfels)
            if count % 10 == 0:
                yield True

    def _move_onto(self, maps: SurfelMaps, correction: Pose) -> None:
        for pose, outline in self._drafts.views:
            maps.insert(np.array([pose]), extract(outline))
        self._slam.move_onto(maps, correction)
