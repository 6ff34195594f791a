"""Localisation on a map that the robot and its fleet keep current."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from agv_core.blob import Blob
from agv_core.geometry import Floats, Pose
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Scan
from agv_nav.company import Company
from agv_nav.localiser import Estimate
from agv_nav.mcl import changes
from agv_nav.mcl.disputes import Disputes
from agv_nav.mcl.field import Field
from agv_nav.mcl.filter import MonteCarlo
from agv_nav.mcl.tiles import Tiles
from agv_nav.mcl.trust import BEYOND_DOUBT, PLAUSIBLE

LOOK_EVERY = 0.5  # m of travel
GLANCE_EVERY = 3.0  # m, while scans fit the map all but perfectly
LOOK_AFTER = 15.0  # s at most
REVIEW_PERIOD = 30.0  # s


class Upkeep:
    """A `MapKeeper` for a given map. `known` are the blobs on the robot's disk."""

    def __init__(
        self,
        grid: OccupancyGrid,
        start: Pose | None,
        rng: np.random.Generator,
        company: Company,
        known: Iterable[Blob] = (),
        *,
        doubtful: bool = False,
    ) -> None:
        self.company = company
        self._rng = rng
        self._last_known, self._is_doubtful = start, doubtful
        self._looks: dict[str, tuple[float, Pose]] = {}  # each scanner's latest
        self._review_at = -math.inf
        self._chores: Iterator[bool]
        self._made: list[Blob] = []
        self._begin_on(grid, known)

    def update(self, odometry: Pose, scan: Scan) -> Estimate:
        estimate = self._filter.update(odometry, scan)
        self._last_known, self._is_doubtful = self._last_known if estimate.lost else estimate.pose, estimate.lost
        if not estimate.lost and self._should_look(estimate.pose, scan):
            self._look(estimate.pose, scan)
        if not next(self._chores, False) and scan.stamp >= self._review_at:
            self._review_at, self._chores = scan.stamp + REVIEW_PERIOD, self._review()
        return estimate

    def restart(self, pose: Pose) -> None:
        self._last_known, self._is_doubtful = pose, False
        self._filter = MonteCarlo(self.grid(), pose, self._rng)

    def change_map(self, grid: OccupancyGrid, known: Iterable[Blob]) -> None:
        if not grid.is_like(self._tiles.original):
            self._begin_on(grid, known)

    def hear(self, blob: Blob) -> None:
        self._tiles.hear(blob)

    def take_blobs(self) -> list[Blob]:
        made, self._made = self._made, []
        return made

    def particles(self) -> Floats:
        return self._filter.particles()

    def grid(self) -> OccupancyGrid:
        return self._filter.grid()

    def _begin_on(self, grid: OccupancyGrid, known: Iterable[Blob]) -> None:
        self._tiles = Tiles(grid)
        for blob in known:
            self.hear(blob)
        grid = replace(grid, cells=self._tiles.cells.copy()) if self._tiles.take_changed() else grid
        self._filter = MonteCarlo(grid, self._last_known, self._rng, doubtful=self._is_doubtful)
        self._disputes = Disputes(grid.cells.shape, (changes.MOVED_AFTER, changes.BUILT_AFTER))
        self._chores = iter(())

    def _should_look(self, pose: Pose, scan: Scan) -> bool:
        stamp, where = self._looks.get(scan.scanner, (-math.inf, pose))
        spacing = GLANCE_EVERY if self._filter.agreement >= BEYOND_DOUBT else LOOK_EVERY
        is_due = scan.stamp - stamp >= LOOK_AFTER or math.dist(pose.point, where.point) >= spacing
        return is_due and self._filter.agreement >= PLAUSIBLE

    def _look(self, pose: Pose, scan: Scan) -> None:
        self._looks[scan.scanner] = scan.stamp, pose
        outline = self.grid().origin.relative(pose).transform(np.vstack([scan.mount.point, scan.points]))
        self._disputes.observe(self.grid(), outline, scan.stamp)

    def _review(self) -> Iterator[bool]:
        """Draw conclusions, and localise by them and by the fleet's. It pauses often, for the control loop's sake."""
        tiles, original = self._tiles, self._tiles.original
        if news := self._disputes.take_news():
            window = changes.widened(news, math.ceil(changes.NEAR / original.resolution))
            cells = changes.revised(original, tiles.cells, self._disputes.evidence, window, self.company)
            self._made += tiles.edit(window, cells)
            yield True
        if windows := tiles.take_changed():
            grid = replace(original, cells=tiles.cells.copy())
            field = Field.of(self.grid()).copy_for(grid)
            for window in windows:
                field.redraw(grid, window)
                self._disputes.settle(window, grid.cells[window] != self.grid().cells[window])
                yield True
            self._filter.use(grid)
