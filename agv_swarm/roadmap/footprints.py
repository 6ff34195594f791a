"""The floor that a vehicle covers, standing at a stop or making a move, and where two such areas meet."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import shapely
from scipy import sparse

from agv_core.geometry import Floats, Point, bearing
from agv_core.ports import LANE_MARGIN
from agv_core.vehicle import Size, Vehicle
from agv_swarm.roadmap.gaps import near_pairs
from agv_swarm.roadmap.lanes import SLIGHT_BEND, bend

Member = TypeVar("Member", bound=Hashable)


class Piece(NamedTuple):
    """What the body sweeps from one point to another, or, with no heading, facing any way."""

    start: Point
    end: Point
    heading: float | None = None


def path_pieces(path: Sequence[Point]) -> list[Piece]:
    """All that a path sweeps between its two stops."""
    legs = [Piece(start, end, bearing(start, end)) for start, end in map(sorted, pairwise(path))]
    corners = [
        at for before, at, after in zip(path, path[1:], path[2:], strict=False) if bend(before, at, after) > SLIGHT_BEND
    ]
    return legs + [Piece(corner, corner) for corner in corners]


def outlines(pieces: Sequence[Piece], vehicle: Size | Vehicle) -> np.ndarray:
    """One shapely polygon for each piece."""
    corners, radii = _shapes(pieces, vehicle)
    shapes, turns = shapely.polygons(corners), radii > 0
    shapes[turns] = shapely.buffer(shapely.linestrings(corners[turns, :2]), vehicle.radius)
    return shapes


def _shapes(pieces: Sequence[Piece], vehicle: Size | Vehicle) -> tuple[Floats, Floats]:
    """Four corners for each piece, and how far it reaches beyond them. Those of a turn lie on its line."""
    table = np.array([(*start, *end, heading or 0.0, heading is None) for start, end, heading in pieces], float)
    starts, ends, headings, turns = table[:, :2], table[:, 2:4], table[:, 4], table[:, 5]
    along = np.column_stack([np.cos(headings), np.sin(headings)]) * (1 - turns[:, None])
    nose, side = along * vehicle.length / 2, along[:, ::-1] * (-1, 1) * vehicle.width / 2
    corners = [starts - nose - side, ends + nose - side, ends + nose + side, starts - nose + side]
    return np.stack(corners, axis=1), turns * vehicle.radius


def overlaps(areas: Sequence[Sequence[Piece]], vehicle: Size) -> sparse.csr_array:
    """For each pair of areas, whether robots in them could touch, given that each may be `LANE_MARGIN` astray."""
    covers, pieces = _incidence(areas)
    first, second = near_pairs(*_shapes(pieces, vehicle), 2 * LANE_MARGIN)
    touches = sparse.csr_array((np.ones(len(first), bool), (first, second)))
    return covers @ touches @ covers.T


def sharing(zones: Sequence[Iterable[str]]) -> sparse.csr_array:
    """For each pair of places, whether they are in one zone."""
    table, _ = _incidence(zones)
    return table @ table.T


def oppositions(paths: Sequence[Sequence[Point]]) -> sparse.csr_array:
    """For each pair of paths, whether they use some leg in opposite directions."""
    both, _ = _incidence([pairwise(path) for path in (*paths, *(path[::-1] for path in paths))])
    return both[: len(paths)] @ both[len(paths) :].T


def _incidence(groups: Sequence[Iterable[Member]]) -> tuple[sparse.csr_array, list[Member]]:
    """A table with a row for each group and a column for each distinct member, and those members."""
    columns: dict[Member, int] = {}
    cells = [(row, columns.setdefault(member, len(columns))) for row, group in enumerate(groups) for member in group]
    where = tuple(np.array(cells, int).reshape(-1, 2).T)
    return sparse.csr_array((np.ones(len(cells), bool), where), shape=(len(groups), len(columns))), list(columns)
