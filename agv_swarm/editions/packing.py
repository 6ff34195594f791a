"""A site as two blobs: its file, and the maps that the file names by their digests. New lanes need no new map."""

import zlib
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agv_comms.blobs import MAX_BYTES
from agv_comms.wire import WireError, pack, unpack
from agv_core.blob import Blob
from agv_core.errors import InputError
from agv_core.files.document import Value, parse_document
from agv_core.files.maps import MAX_CELLS
from agv_core.files.sites import parse_site, site_text
from agv_core.files.text import MAX_FILE_BYTES
from agv_core.geometry import Pose
from agv_core.grid import OccupancyGrid
from agv_core.site import Site

LANES, MAPS = "site/lanes", "site/maps"
SOURCE = Path("the published site")


class MapMissingError(Exception):
    """The site names a map that has not arrived yet."""


class _Map(NamedTuple):
    columns: int
    resolution: float
    origin: Pose
    cells: bytes  # compressed


def pack_site(site: Site, version: int) -> tuple[Blob, Blob]:
    maps = [
        _Map(
            grid.cells.shape[1],
            float(grid.resolution),
            Pose(*map(float, grid.origin)),
            zlib.compress(grid.cells.tobytes()),
        )
        for grid in _grids(site)
    ]
    return Blob(LANES, version, zlib.compress(_text(site).encode())), Blob(MAPS, version, pack(maps))


def check_size(site: Site) -> None:
    for part, blob in zip(("lanes", "maps"), pack_site(site, 0), strict=True):
        if len(blob.body) > MAX_BYTES:
            raise InputError(
                f"its {part} take {len(blob.body):,} bytes compressed, and the mesh carries {MAX_BYTES:,}", site.file
            )


def unpack_site(lanes: bytes, maps: bytes, known: Site) -> Site:
    """Maps are taken from the known site where they are the same. Raises `InputError` or `MapMissingError`."""
    try:
        text = _inflate(lanes, MAX_FILE_BYTES).decode()
        sent = [_grid(packed) for packed in unpack(tuple[_Map, ...], maps)] if maps else []
    except (zlib.error, ValueError, WireError) as error:
        raise InputError(f"is damaged: {error}", SOURCE) from None
    grids = {_name(grid): grid for grid in (*sent, *_grids(known))}

    def find_map(value: Value) -> OccupancyGrid:
        if value.text() not in grids:
            raise MapMissingError
        return grids[value.text()]

    return parse_site(parse_document(text, SOURCE), find_map)


def fingerprint(site: Site) -> bytes:
    return blake2b(_text(site).encode(), digest_size=8).digest()


def _text(site: Site) -> str:
    return site_text(site, lambda key, grid: _name(grid))


def _grids(site: Site) -> Iterable[OccupancyGrid]:
    return filter(None, (site.grid, site.keepout))


def _name(grid: OccupancyGrid) -> str:
    frame = np.array([grid.cells.shape[1], grid.resolution, *grid.origin], "<f8")
    return blake2b(frame.tobytes() + grid.cells.tobytes(), digest_size=8).hexdigest()


def _grid(packed: _Map) -> OccupancyGrid:
    cells = np.frombuffer(_inflate(packed.cells, MAX_CELLS), np.int8).reshape(-1, packed.columns)
    if not packed.resolution > 0:
        raise ValueError("a map has no resolution")
    return OccupancyGrid(cells.copy(), packed.resolution, packed.origin)


def _inflate(data: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, most)
    if not inflater.eof:
        raise ValueError("cut short, or too large")
    return inflated
