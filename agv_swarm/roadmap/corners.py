"""Corners with room to be taken on an arc, without a halt."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise

import networkx as nx
import shapely

from agv_core.geometry import Point, arc_round
from agv_core.ports import LANE_MARGIN, SHARPEST_ARC
from agv_core.site import Site
from agv_core.vehicle import Size
from agv_swarm.roadmap.footprints import Piece, outlines, overlaps, path_pieces
from agv_swarm.roadmap.lanes import SLIGHT_BEND, bend, neighbours

TIGHTEST, WIDEST = 0.7, 1.0  # vehicle lengths before a corner at which its arc begins


def find_roundings(graph: nx.DiGraph, site: Site, vehicle: Size, places: Sequence[list[Piece]]) -> dict[Point, float]:
    """For each such corner, how far before it the arc begins.

    A robot on an arc holds the lanes on both sides of the corner. So the arc is safe if it comes near no wall, and
    near no place or other arc that those lanes do not conflict with already.
    """
    roundings, corners, square, rounded = {}, [], [], []
    for point in graph:
        around = sorted(neighbours(graph, point))
        rounding = min(WIDEST * vehicle.length, *(math.dist(point, other) / 2 for other in around))
        for before, after in combinations(around, 2) if rounding >= TIGHTEST * vehicle.length else ():
            if SLIGHT_BEND < bend(before, point, after) <= SHARPEST_ARC:
                roundings[point] = rounding
                corners.append(point)
                square.append(path_pieces([before, point, after]))
                rounded.append(arc_pieces(before, point, after, rounding))
    if not corners:
        return {}
    with_arcs = [lanes + arc for lanes, arc in zip(square, rounded, strict=True)]
    added = overlaps([*places, *with_arcs], vehicle) > overlaps([*places, *square], vehicle)
    cramped = {*added[len(places) :].nonzero()[0].tolist(), *_near_walls(rounded, site, vehicle)}
    refused = {corners[corner] for corner in cramped}
    return {point: rounding for point, rounding in roundings.items() if point not in refused}


def arc_pieces(before: Point, corner: Point, after: Point, rounding: float) -> list[Piece]:
    """Room to face any way along the arc, and for as far again on either side, where steering settles."""
    run_in, run_out = arc_round(before, corner, after, 2 * rounding, chords=1)
    return [Piece(*chord) for chord in pairwise([run_in, *arc_round(before, corner, after, rounding, 2), run_out])]


def _near_walls(arcs: Sequence[list[Piece]], site: Site, vehicle: Size) -> set[int]:
    owners = [number for number, arc in enumerate(arcs) for _ in arc]
    tree = shapely.STRtree(outlines([piece for arc in arcs for piece in arc], vehicle))
    return {owners[piece] for piece in tree.query(shapely.points(site.grid.walls), "dwithin", LANE_MARGIN)[1].tolist()}
