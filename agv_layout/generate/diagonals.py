"""Diagonals across open floor, where trips between the stations would gain most from them."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import shapely
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Ints, Point
from agv_layout.generate.floor import Floor
from agv_layout.generate.trips import LEAST_GAIN, Trips

MOST_NODES = 400  # between which diagonals are tried; those that most trips pass
LONGEST = 12  # pitches
NUISANCE = 0.5  # m that a diagonal has to save a trip, since it crowds the junctions at its ends
SPARE_ROOM = 0.1  # m


def add_diagonals(floor: Floor, lanes: nx.Graph, stations: Sequence[Point], bays: Sequence[Point]) -> None:
    """One at a time, each the best given those before it. None crosses another, or passes a standing robot."""
    trips = Trips(lanes, stations)
    ends, added = _candidates(floor, trips), list[tuple[Point, Point]]()
    while len(ends):
        gains = _gains(trips, ends)
        worthwhile = np.flatnonzero(gains >= LEAST_GAIN)
        ends = ends[worthwhile[np.argsort(-gains[worthwhile], kind="stable")]]
        while len(ends):
            (start, end), ends = map(tuple, trips.points[ends[0]].tolist()), ends[1:]
            if _is_clear(floor, start, end, [*stations, *bays], added):
                lanes.add_edge(start, end)
                added.append((start, end))
                trips = Trips(lanes, stations)
                break


def _candidates(floor: Floor, trips: Trips) -> Ints:
    """Pairs of nodes."""
    costs = trips.to(np.arange(len(trips.points)))
    passing = sum((row + costs < row[trips.ends, None] + 2 * floor.pitch).sum(axis=0) for row in costs)
    busiest = np.argsort(-passing, kind="stable")[:MOST_NODES]
    return busiest[cKDTree(trips.points[busiest]).query_pairs(LONGEST * floor.pitch, output_type="ndarray")]


def _gains(trips: Trips, ends: Ints) -> Floats:
    """The share by which each diagonal would shorten all trips."""
    steps = (trips.points[ends[:, 1]] - trips.points[ends[:, 0]]) @ (1, 1j)
    to_it, from_it = trips.to(ends[:, 0], np.angle(steps)), trips.to(ends[:, 1], np.angle(-steps))
    onward = abs(steps) + NUISANCE + from_it
    saved = sum(
        (now[:, None] - first - onward).clip(0).sum(axis=0) for now, first in zip(trips.between, to_it, strict=True)
    )
    return 2 * saved / trips.between.sum()


def _is_clear(floor: Floor, start: Point, end: Point, stations: list[Point], added: list[tuple[Point, Point]]) -> bool:
    line, others = shapely.LineString([start, end]), [point for point in stations if point not in (start, end)]
    return (
        floor.room_along(start, end) >= floor.reach + SPARE_ROOM
        and not shapely.dwithin(line, shapely.MultiPoint(others), floor.least_pitch)
        and not any(line.crosses(shapely.LineString(other)) for other in added)
    )
