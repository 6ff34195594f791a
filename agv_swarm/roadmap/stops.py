"""Choosing the stops: points at which a standing robot blocks only the moves to and from it."""

import math
from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np

from agv_core.errors import InputError
from agv_core.geometry import Point, bearing
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site
from agv_core.vehicle import Size
from agv_swarm.roadmap.checks import nearest_node
from agv_swarm.roadmap.footprints import Piece, overlaps, path_pieces
from agv_swarm.roadmap.lanes import is_straight, neighbours, spread_stops, zones_at

MAX_MOVES_FROM_A_STOP = 64

Path = tuple[Point, ...]


class Stops:
    def __init__(self, graph: nx.DiGraph, site: Site, vehicle: Size) -> None:
        """Adds the stops to the graph. A station is always a stop, and nothing else inside a zone is."""
        self._graph, self._site, self._vehicle = graph, site, vehicle
        reach = vehicle.radius + LANE_MARGIN
        stations = {site.nodes[station.node] for station in site.stations.values()}
        candidates = sorted(spread_stops(graph, stations, spacing=2 * reach + 0.01))
        self.points = [point for point in candidates if point in stations or not zones_at(graph, point)]
        rooms = zip(self.points, site.grid.clearance(np.array(self.points)), strict=True)
        self.no_turning = {point for point, room in rooms if room < reach and is_straight(graph, point)}

        # Where a stop is in the way, robots may not turn at it. If that is not enough, it is dropped.
        while True:
            self.paths = self._find_paths()
            in_the_way = set(self._in_the_way())
            if narrowed := {point for point in in_the_way - self.no_turning if is_straight(graph, point)}:
                self.no_turning |= narrowed
            elif dropped := in_the_way - stations:
                self.points = [point for point in self.points if point not in dropped]
            else:
                break

    def areas(self, paths: Sequence[Path]) -> list[list[Piece]]:
        """What a robot covers at each stop, and then on each path."""
        standing = {point: Piece(point, point, self._heading_at(point)) for point in self.points}
        moving = [[standing[path[0]], standing[path[-1]], *path_pieces(path)] for path in paths]
        return [[piece] for piece in standing.values()] + moving

    def _heading_at(self, point: Point) -> float | None:
        return bearing(point, min(neighbours(self._graph, point))) if point in self.no_turning else None

    def _in_the_way(self) -> Iterator[Point]:
        count = len(self.points)
        blocked = overlaps(self.areas(self.paths), self._vehicle)[:count, count:].tolil().rows
        for point, moves in zip(self.points, blocked, strict=True):
            if any(point not in (self.paths[move][0], self.paths[move][-1]) for move in moves):
                yield point

    def _find_paths(self) -> list[Path]:
        """The shortest way from each stop to each that it reaches without passing a third."""
        stops = set(self.points)
        return [path for point in self.points for path in self._paths_from(point, stops)]

    def _paths_from(self, start: Point, stops: set[Point]) -> list[Path]:
        def length(tail: Point, head: Point, _: object) -> float | None:
            return None if tail in stops and tail != start else math.dist(tail, head)

        found = nx.single_source_dijkstra_path(self._graph, start, weight=length)
        paths = [tuple(path) for end, path in found.items() if end in stops and end != start]
        if len(paths) > MAX_MOVES_FROM_A_STOP:
            cause = "the lanes here lie so close together that a robot of this size has nowhere to wait"
            raise InputError(cause, self._site.file, nearest_node(self._site, start))
        return paths
