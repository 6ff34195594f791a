"""From a site's lanes to the stops and moves of one vehicle."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
import shapely
from scipy import sparse

from agv_core.errors import InputError
from agv_core.geometry import Point, bearing
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.footprints import Piece, oppositions, outlines, overlaps, path_pieces
from agv_swarm.roadmap.lanes import follow_chain, is_straight, lane_graph, neighbours, spread_stops
from agv_swarm.roadmap.roadmap import Roadmap

MAX_LANE_LENGTH = 200_000  # m in all, each direction counted
MAX_MOVES_FROM_A_STOP = 64

Path = tuple[Point, ...]


def compile_roadmap(site: Site, vehicle: Vehicle) -> Roadmap:
    """Raises `InputError` where the vehicle does not fit the lanes, or they do not join all the stations."""
    reach = vehicle.radius + LANE_MARGIN
    graph = lane_graph(site, reach)
    if (length := sum(math.dist(*leg) for leg in graph.edges)) > MAX_LANE_LENGTH:
        raise InputError(f"{length / 1000:.0f} km of lanes, and the limit is {MAX_LANE_LENGTH // 1000}", site.file)
    _check_fit(graph, site, vehicle)
    stations = {name: site.nodes[station.node] for name, station in site.stations.items()}
    stops = sorted(spread_stops(graph, set(stations.values()), spacing=2 * reach + 0.01))
    cramped = {stop for stop, room in zip(stops, site.grid.clearance(np.array(stops)), strict=True) if room < reach}
    draft = _Draft(site, graph, stops, no_turning={stop for stop in cramped if is_straight(graph, stop)})

    # A robot at a stop should block only the moves to and from it. Failing that it may not turn there, or not stop.
    while True:
        paths = draft.paths()
        conflicts = overlaps(draft.areas(paths), vehicle)
        in_the_way = set(draft.stops_in_the_way(paths, conflicts))
        if narrowed := {stop for stop in in_the_way - draft.no_turning if is_straight(graph, stop)}:
            draft.no_turning |= narrowed
        elif dropped := in_the_way.difference(stations.values()):
            draft.stops = [stop for stop in draft.stops if stop not in dropped]
        else:
            break

    return Roadmap(
        site=site,
        vehicle=vehicle,
        stops=draft.stops,
        paths=paths,
        no_turning=draft.no_turning,
        outward=dict(draft.ways_out()),
        conflicts=conflicts,
        oppositions=oppositions([(stop,) for stop in draft.stops] + paths),
    )


@dataclass
class _Draft:
    site: Site
    graph: nx.DiGraph
    stops: list[Point]
    no_turning: set[Point]

    def paths(self) -> list[Path]:
        """The shortest way from each stop to each that it reaches without passing a third."""
        stops = set(self.stops)
        return [path for stop in self.stops for path in self._paths_from(stop, stops)]

    def areas(self, paths: Sequence[Path]) -> list[list[Piece]]:
        """What a robot covers at each stop, and then on each path."""
        standing = {stop: Piece(stop, stop, self._heading_at(stop)) for stop in self.stops}
        moving = [[standing[path[0]], standing[path[-1]], *path_pieces(path)] for path in paths]
        return [[piece] for piece in standing.values()] + moving

    def stops_in_the_way(self, paths: Sequence[Path], conflicts: sparse.csr_array) -> Iterator[Point]:
        blocked = conflicts[: len(self.stops), len(self.stops) :].tolil().rows
        for stop, moves in zip(self.stops, blocked, strict=True):
            if any(stop not in (paths[move][0], paths[move][-1]) for move in moves):
                yield stop

    def ways_out(self) -> Iterator[tuple[Point, Point]]:
        """For each stop in a dead end, the next stop towards its mouth."""
        stops = set(self.stops)
        ends = {point for point in self.graph if len(neighbours(self.graph, point)) != 2}
        for end in ends:
            first, *others = neighbours(self.graph, end)
            if (
                not others
                and len(neighbours(self.graph, (chain := follow_chain(self.graph, end, first, ends))[-1])) > 2
            ):
                yield from pairwise(point for point in chain if point in stops)

    def _heading_at(self, stop: Point) -> float | None:
        return bearing(stop, min(neighbours(self.graph, stop))) if stop in self.no_turning else None

    def _paths_from(self, start: Point, stops: set[Point]) -> list[Path]:
        def length(tail: Point, head: Point, _: object) -> float | None:
            return None if tail in stops and tail != start else math.dist(tail, head)

        found = nx.single_source_dijkstra_path(self.graph, start, weight=length)
        paths = sorted(tuple(path) for end, path in found.items() if end in stops and end != start)
        if len(paths) > MAX_MOVES_FROM_A_STOP:
            cause = "the lanes here lie so close together that a robot of this size has nowhere to wait"
            raise InputError(cause, self.site.file, _near(self.site, start))
        return paths


def _check_fit(graph: nx.DiGraph, site: Site, vehicle: Vehicle) -> None:
    pieces = [Piece(start, end, bearing(start, end)) for start, end in graph.edges]
    pieces += [Piece(point, point) for point in graph if not is_straight(graph, point)]
    walls, touched = shapely.STRtree(outlines(pieces, vehicle)).query(shapely.points(site.grid.walls), "intersects")
    if len(walls):
        piece, (x, y) = pieces[touched.min()], site.grid.walls[walls[touched.argmin()]]
        doing = "turning" if piece.heading is None else f"driving to {_near(site, piece.end)}"
        cause = f"a {vehicle.length:g} x {vehicle.width:g} m vehicle {doing} hits the wall at ({x:.2f}, {y:.2f})"
        raise InputError(cause, site.file, _near(site, piece.start))


def _near(site: Site, point: Point) -> str:
    return "node " + min(site.nodes, key=lambda name: math.dist(site.nodes[name], point))
