"""Station lists: a table of names and places, from which a site is laid out."""

import math
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agv_core.errors import InputError, unknown
from agv_core.files.document import MAX_COORDINATE
from agv_core.files.sites import MAX_STATIONS
from agv_core.files.tables import Row, read_table
from agv_core.geometry import Point
from agv_core.order import MAX_NAME_BYTES
from agv_core.site import StationKind

FEWEST_TO_ADD_UP = 3  # with two, the sum is just the fourth corner of a rectangle


class Spot(NamedTuple):
    """A station that is on no lane yet."""

    point: Point
    kind: StationKind = StationKind.LOAD
    heading: float | None = None


def read_stations(file: Path) -> dict[str, Spot]:
    rows = read_table(file, ("name", "x", "y"), ("kind", "heading"), numbers=("x", "y", "heading"))
    if not 0 < len(rows) <= MAX_STATIONS:
        raise InputError(f"has {len(rows)} stations, and a site takes 1 to {MAX_STATIONS}", file)
    spots, lines = {}, dict[str, int]()
    for row in rows:
        if len((name := row.text("name")).encode()) > MAX_NAME_BYTES:
            raise row.error(f"a name takes {MAX_NAME_BYTES} bytes at most", "name")
        if any(unicodedata.category(character) == "Cc" for character in name):
            raise row.error(f"{name!r} has a line break, a tab or another control character in it", "name")
        if lines.setdefault(name, row.line) != row.line:
            raise row.error(f"{name!r} is also the name on line {lines[name]}")
        spots[name] = _spot(row)
    *others, last = (spot.point for spot in spots.values())
    if len(others) >= FEWEST_TO_ADD_UP and np.allclose(np.sum(others, axis=0), last):
        raise rows[-1].error("is the total of the rows above; delete it, or move it up if it is a station")
    return spots


def _spot(row: Row) -> Spot:
    x, y = (row.number(axis, -MAX_COORDINATE, MAX_COORDINATE) for axis in "xy")
    if (kind := row.cells["kind"].lower() or "load") not in list(StationKind):
        raise row.error(unknown("kind", kind, map(str, StationKind)), "kind")
    heading = row.number("heading", -math.tau, math.tau) if row.cells["heading"] else None
    return Spot((x, y), StationKind(kind), heading)
