"""Sites that cannot work, refused with the place and the cause."""

import math
from collections import defaultdict
from collections.abc import Collection

import networkx as nx
import numpy as np
import shapely

from agv_core.errors import InputError
from agv_core.geometry import Point, bearing, wrap
from agv_core.site import Site
from agv_core.vehicle import Size
from agv_swarm.roadmap.footprints import Piece, outlines
from agv_swarm.roadmap.lanes import ASKEW, is_straight, neighbours

MAX_LANE_LENGTH = 200_000  # m in all, each direction counted
MAX_ZONE_WIDTH = 20.0  # m. Robots at any two of its entrances have to be in earshot.


def check_size(graph: nx.DiGraph, site: Site) -> None:
    if (length := sum(math.dist(*leg) for leg in graph.edges)) > MAX_LANE_LENGTH:
        raise InputError(f"{length / 1000:.0f} km of lanes, and the limit is {MAX_LANE_LENGTH // 1000}", site.file)


def check_fit(graph: nx.DiGraph, site: Site, vehicle: Size) -> None:
    """Where vehicles differ in size, each keeps off the lanes that it does not fit."""
    for point, cell in zip(graph, site.grid.origin.inverse().transform(np.array(graph.nodes)), strict=True):
        if not ((cell >= 0) & (cell <= site.grid.size)).all():
            raise InputError("lies outside the map; is the map's origin right?", site.file, nearest_node(site, point))
    if largest := site.largest_vehicle:
        if not largest.holds(vehicle):
            cause = f"a {vehicle.length:g} x {vehicle.width:g} m vehicle is larger than that"
            raise InputError(cause, site.file, "largest_vehicle")
        return
    pieces = [Piece(start, end, bearing(start, end)) for start, end in graph.edges]
    pieces += [Piece(point, point) for point in graph if not is_straight(graph, point)]
    walls, touched = shapely.STRtree(outlines(pieces, vehicle)).query(shapely.points(site.grid.walls), "intersects")
    if len(walls):
        piece, (x, y) = pieces[touched.min()], site.grid.walls[walls[touched.argmin()]]
        doing = "turning" if piece.heading is None else f"driving to {nearest_node(site, piece.end)}"
        cause = f"a {vehicle.length:g} x {vehicle.width:g} m vehicle {doing} hits the wall at ({x:.2f}, {y:.2f})"
        raise InputError(cause, site.file, nearest_node(site, piece.start))


def check_headings(graph: nx.DiGraph, site: Site, no_turning: Collection[Point]) -> None:
    for name, station in site.stations.items():
        if station.heading is not None and (point := site.point_of(name)) in no_turning:
            lanes = [bearing(point, other) for other in neighbours(graph, point)]
            if any(abs(math.sin(station.heading - lane)) > ASKEW for lane in lanes):
                cause = f"there is no room to turn here, so it must be {lanes[0]:.4f} or {wrap(lanes[0] + math.pi):.4f}"
                raise InputError(cause, site.file, f"stations.{name}.heading")


def widest_zone(site: Site) -> float:
    """Metres across."""
    corners = defaultdict[str, list[Point]](list)
    for lane in site.lanes:
        if lane.zone:
            corners[lane.zone] += [site.nodes[lane.start], site.nodes[lane.end]]
    widths = [
        (2 * shapely.minimum_bounding_radius(shapely.MultiPoint(points)), zone) for zone, points in corners.items()
    ]
    width, zone = max(widths, default=(0.0, ""))
    if width > MAX_ZONE_WIDTH:
        raise InputError(f"{width:.1f} m across, and the limit is {MAX_ZONE_WIDTH:g}", site.file, f"zone {zone}")
    return float(width)


def nearest_node(site: Site, point: Point) -> str:
    return "node " + min(site.nodes, key=lambda name: math.dist(site.nodes[name], point))
