"""A map with the changes that a fleet has learned, which it shares as one blob for each square tile."""

import zlib
from itertools import product

import numpy as np
from numpy.typing import NDArray

from agv_core.blob import MAP_PREFIX, Blob
from agv_core.errors import InputError
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_nav.mcl.disputes import Window

SIDE = 128  # cells


class Tiles:
    def __init__(self, original: OccupancyGrid) -> None:
        self.original = original
        self.cells = original.cells  # copied when it first changes
        self._prefix = f"{MAP_PREFIX}tile/{zlib.crc32(np.ascontiguousarray(original.cells).data):08x}/"
        self._held: dict[str, Blob] = {}
        self._changed: dict[str, Window] = {}

    def hear(self, blob: Blob) -> None:
        """Blobs that are not this map's tiles are ignored, so a new map starts afresh."""
        if not blob.name.startswith(self._prefix) or not blob.replaces(self._held.get(blob.name)):
            return
        try:
            window = _window(*map(int, blob.name.removeprefix(self._prefix).split(",")))
            was = self.original.cells[window]
            cells = was ^ np.frombuffer(zlib.decompressobj().decompress(blob.body, SIDE**2), np.int8).reshape(was.shape)
            if not np.isin(cells, (FREE, OCCUPIED, UNKNOWN)).all():
                raise ValueError("a cell is out of range")
        except (ValueError, TypeError, zlib.error) as error:
            raise InputError(f"{blob.name} is not a tile of this map: {error}") from None
        if self.cells is self.original.cells:
            self.cells = self.cells.copy()
        self.cells[window], self._held[blob.name], self._changed[blob.name] = cells, blob, window

    def edit(self, window: Window, cells: NDArray[np.int8]) -> list[Blob]:
        """Put these cells in the window, and return the new versions of the tiles that this changes."""
        edited, blobs = self.cells.copy(), []
        edited[window] = cells
        for row, column in product(*(range(span.start // SIDE, span.stop // SIDE + 1) for span in window)):
            tile, name = _window(row, column), f"{self._prefix}{row},{column}"
            if (edited[tile] != self.cells[tile]).any():
                version = self._held[name].version + 1 if name in self._held else 1
                blobs.append(Blob(name, version, zlib.compress((edited[tile] ^ self.original.cells[tile]).tobytes())))
                self.hear(blobs[-1])
        return blobs

    def take_changed(self) -> list[Window]:
        changed, self._changed = self._changed, {}
        return list(changed.values())


def _window(row: int, column: int) -> Window:
    return slice(row * SIDE, (row + 1) * SIDE), slice(column * SIDE, (column + 1) * SIDE)
