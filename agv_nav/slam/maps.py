"""One surfel map for each particle, made of tiles that are shared until they are written to."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_nav.slam.surfels import Surfels, extract, placed
from agv_nav.slam.views import View

Tiles = NDArray[np.float32]  # [tile, cell row, cell column, slot, field]
Tables = NDArray[np.int32]  # [map, tile row, tile column]: the tile that lies there

CELL = 0.2  # m
TILE = 8  # cells along a tile's side
SLOTS = 2  # surfels in a cell: both faces of a thin wall, or of a corner
X, Y, NORMAL_X, NORMAL_Y, SIGHTINGS = range(5)  # a slot's fields. The first four are means over the sightings.
EMPTY = 0  # the tile that stands for all that is unseen, and is never written to
SAME_FACING = 0.7  # the least cosine between two normals of one surface
MARGIN = 4  # tiles of room added when the maps are outgrown


class SurfelMaps:
    """Starts as one empty map. `inherit` makes more."""

    def __init__(self) -> None:
        self.tiles: Tiles = np.zeros((1, TILE, TILE, SLOTS, 5), np.float32)
        self.tables: Tables = np.full((1, 1, 1), EMPTY, np.int32)
        self.corner = np.zeros(2)  # (x, y) of the tables' first cell
        self._users: Ints = np.ones(1, np.int64)  # how many maps hold each tile

    @classmethod
    def of_views(cls, views: Sequence[View]) -> Self:
        maps = cls()
        for pose, outline in views:
            maps.insert(np.array([pose], float), extract(outline))
        return maps

    @property
    def tiles_in_use(self) -> int:
        return int(np.count_nonzero(self._users[EMPTY + 1 :]))

    def surfels(self) -> Surfels:
        """All that the first map holds."""
        slots = self.tiles[np.unique(self.tables[0])].reshape(-1, SIGHTINGS + 1)
        return np.ascontiguousarray(slots[slots[:, SIGHTINGS] > 0, :SIGHTINGS])

    def insert(self, poses: Floats, surfels: Surfels) -> None:
        """Add one scan to every map, each at its own pose."""
        if not len(surfels):
            return
        reach = math.sqrt(2) * float(np.abs(surfels[:, :2]).max()) + CELL
        self._cover(poses[:, :2].min(axis=0) - reach, poses[:, :2].max(axis=0) + reach)
        done = 0
        while done < len(poses):
            spare = self._spare_tiles(len(surfels))
            done = _insert(self.tiles, self.tables, self.corner, self._users, spare, poses, surfels, done)

    def inherit(self, parents: Ints) -> None:
        """Make each map a copy of its parent's. No tile is copied."""
        self.tables = self.tables[parents]
        self._users = np.bincount(self.tables.ravel(), minlength=len(self.tiles))
        self._users[EMPTY] = 1

    def _cover(self, low: Floats, high: Floats) -> None:
        side = CELL * TILE
        short = np.array([self.corner - low, high - self.corner]) / side
        short[1] -= self.tables.shape[:0:-1]
        if short.max() > 0:
            (west, south), (east, north) = np.where(short > 0, np.ceil(short) + MARGIN, 0).astype(int)
            count, rows, columns = self.tables.shape
            tables = np.full((count, south + rows + north, west + columns + east), EMPTY, np.int32)
            tables[:, south : south + rows, west : west + columns] = self.tables
            self.tables, self.corner = tables, self.corner - (west * side, south * side)

    def _spare_tiles(self, least: int) -> Ints:
        if np.count_nonzero(self._users == 0) < least:
            more = least + len(self.tiles) // 2
            self.tiles = np.concatenate([self.tiles, np.empty((more, *self.tiles.shape[1:]), np.float32)])
            self._users = np.concatenate([self._users, np.zeros(more, np.int64)])
        return np.flatnonzero(self._users == 0)


@kernel
def _insert(
    tiles: Tiles, tables: Tables, corner: Floats, users: Ints, spare: Ints, poses: Floats, surfels: Surfels, first: int
) -> int:
    """Write to the maps from `first` on, while spare tiles are sure to last. Return the first map not written to."""
    flat = tiles.reshape(len(tiles), -1)
    taken = 0
    for owner in range(first, len(poses)):
        if taken + len(surfels) > len(spare):
            return owner
        cos, sin = math.cos(poses[owner, 2]), math.sin(poses[owner, 2])
        for index in range(len(surfels)):
            x, y, normal_x, normal_y = placed(surfels, index, poses[owner, 0], poses[owner, 1], cos, sin)
            row, column = cell_at(corner, x, y)
            tile = tables[owner, row // TILE, column // TILE]
            if tile == EMPTY or users[tile] > 1:
                copy = spare[taken]
                taken += 1
                for value in range(flat.shape[1]):
                    flat[copy, value] = flat[tile, value]
                users[tile] -= tile != EMPTY
                users[copy] = 1
                tile = tables[owner, row // TILE, column // TILE] = copy
            _merge(tiles[tile, row % TILE, column % TILE], (x, y, normal_x, normal_y))
    return len(poses)


@kernel
def _merge(cell: NDArray[np.float32], surfel: tuple[float, ...]) -> None:
    """Average a surfel into the slot that faces its way, or else the first free one."""
    shapeless = surfel[NORMAL_X] == 0 and surfel[NORMAL_Y] == 0
    for slot in range(SLOTS):
        facing = cell[slot, NORMAL_X] * surfel[NORMAL_X] + cell[slot, NORMAL_Y] * surfel[NORMAL_Y]
        both_shapeless = shapeless and cell[slot, NORMAL_X] == 0 and cell[slot, NORMAL_Y] == 0
        if cell[slot, SIGHTINGS] == 0 or facing > SAME_FACING or both_shapeless:
            cell[slot, SIGHTINGS] += 1
            for field in range(SIGHTINGS):
                cell[slot, field] += (surfel[field] - cell[slot, field]) / cell[slot, SIGHTINGS]
            return


@kernel
def cell_at(corner: Floats, x: float, y: float) -> tuple[int, int]:
    return math.floor((y - corner[1]) / CELL), math.floor((x - corner[0]) / CELL)
