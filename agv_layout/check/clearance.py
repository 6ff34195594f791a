"""The vehicle has to fit: along every lane, and all round wherever it turns."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import networkx as nx
import numpy as np
import shapely
from numpy.typing import NDArray

from agv_core.geometry import Point, bearing
from agv_core.grid import OCCUPIED, UNKNOWN, OccupancyGrid
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_layout.check.findings import Finding, Severity, node_names
from agv_swarm.roadmap.footprints import Piece, outlines
from agv_swarm.roadmap.lanes import is_straight, neighbours

IN_LINE = 0.05  # rad


class Obstacle(NamedTuple):
    name: str
    cells: shapely.STRtree
    margin: float  # m that the body should stay clear of it
    other_fix: str = ""


def clearance_findings(graph: nx.DiGraph, site: Site, vehicle: Vehicle) -> Iterator[Finding]:
    names = node_names(site)
    misplaced = list(_misplaced_nodes(list(graph), site))
    yield from (Finding(Severity.ERROR, f"node {names[point]}", *problem, point) for point, problem in misplaced)
    graph = graph.subgraph(set(graph).difference(point for point, _ in misplaced)).copy() if misplaced else graph
    if not graph.edges:
        return
    turns = [point for point in graph if graph.degree(point) and not is_straight(graph, point)]
    pieces = [Piece(point, point) for point in dict.fromkeys([*turns, *_facing_across(graph, site)])]
    pieces += [Piece(start, end, bearing(start, end)) for start, end in nx.Graph(graph.edges).edges]
    bodies, reported = outlines(pieces, vehicle), set[int]()
    found = [(obstacle, _nearest(bodies, obstacle)) for obstacle in _obstacles(site)]
    if site.largest_vehicle:  # then a lane that is too near a wall is simply closed to this vehicle
        reported.update(too_narrow := found[0][1])
        for number, (_, point) in too_narrow.items():
            cause, fix = "this vehicle does not fit, and keeps off", "Widen it, if the vehicle should come this way"
            yield Finding(Severity.WARNING, _place(pieces[number], names), cause, fix, point)
    for severity in Severity:
        for obstacle, nearest in found:
            for number, (gap, point) in nearest.items():
                if (gap == 0) == (severity is Severity.ERROR) and number not in reported:
                    reported.add(number)
                    yield _finding(severity, pieces[number], names, obstacle, gap, point)


def _facing_across(graph: nx.DiGraph, site: Site) -> Iterator[Point]:
    """The stations at which a robot has to turn off the line of its lane."""
    for name, station in site.stations.items():
        if station.heading is not None and (point := site.point_of(name)) in graph:
            errors = (math.sin(station.heading - bearing(point, other)) for other in neighbours(graph, point))
            if any(abs(error) > IN_LINE for error in errors):
                yield point


def _misplaced_nodes(points: list[Point], site: Site) -> Iterator[tuple[Point, tuple[str, str]]]:
    """Each with a cause and a fix. That their lanes do not fit either would say nothing more."""
    array = np.array(points)
    is_outside = ~site.grid.covers(array)
    is_kept_out = site.keepout.at(array) == OCCUPIED if site.keepout else np.zeros_like(is_outside)
    for point, outside, cell, kept_out in zip(points, is_outside, site.grid.at(array), is_kept_out, strict=True):
        if outside:
            yield point, ("it lies outside the map", "Move it, or correct the map's origin")
        elif cell == OCCUPIED:
            yield point, ("it lies in a wall", "Move it onto free floor")
        elif kept_out:
            yield point, ("it lies in the keepout", "Move it out, or change the mask")


def _finding(
    severity: Severity, piece: Piece, names: dict[Point, str], obstacle: Obstacle, gap: float, point: Point
) -> Finding:
    place = _place(piece, names)
    doing, point = ("turning", piece.start) if piece.heading is None else ("driving", point)
    if gap:
        cause = f"{doing} here, the vehicle comes within {gap:.2f} m of {obstacle.name}"
        return Finding(severity, place, cause, f"Leave {obstacle.margin:g} m for steering and localisation", point)
    fix = f"Move the {place.split()[0]} clear of it{obstacle.other_fix}"
    return Finding(severity, place, f"{doing} here, the vehicle runs into {obstacle.name}", fix, point)


def _place(piece: Piece, names: dict[Point, str]) -> str:
    return f"node {names[piece.start]}" if piece.heading is None else f"lane {names[piece.start]} - {names[piece.end]}"


def _obstacles(site: Site) -> Iterator[Obstacle]:
    """Walls first."""
    yield Obstacle("a wall", _tiles(site.grid, site.grid.cells == OCCUPIED), LANE_MARGIN)
    if mask := site.keepout:
        yield Obstacle("the keepout", _tiles(mask, mask.cells == OCCUPIED), 0.0, ", or change the mask")
    yield Obstacle("unmapped floor", _tiles(site.grid, site.grid.cells == UNKNOWN), 0.0, ", or map that floor")


def _tiles(grid: OccupancyGrid, chosen: NDArray[np.bool_]) -> shapely.STRtree:
    """The chosen cells as rectangles, one for each run along a row."""
    rows, columns = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
    bottom, left, right = rows[::2], columns[::2], columns[1::2]
    corners = np.array([(left, bottom), (right, bottom), (right, bottom + 1), (left, bottom + 1)]).transpose(2, 0, 1)
    return shapely.STRtree(shapely.polygons(grid.origin.transform(corners * grid.resolution)))


def _nearest(bodies: np.ndarray, obstacle: Obstacle) -> dict[int, tuple[float, Point]]:
    """For each body that is within the margin, the gap and where it is least."""
    near, tiles = obstacle.cells.query(bodies, "dwithin", obstacle.margin)
    gaps = shapely.shortest_line(bodies[near], obstacle.cells.geometries[tiles])
    lengths, points = shapely.length(gaps), shapely.get_coordinates(gaps)[1::2]
    return {int(near[i]): (float(lengths[i]), tuple(points[i].tolist())) for i in np.lexsort((-lengths, near))}
