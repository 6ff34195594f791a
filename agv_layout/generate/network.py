"""The lanes as an undirected graph of points. An edge that is part of a straight line has that `line`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import networkx as nx
import numpy as np
import shapely
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Point
from agv_layout.generate.floor import Floor
from agv_layout.generate.lines import Line
from agv_layout.generate.paths import find_path

ON_LANE = 0.12  # m within which a lane bends to pass through a station
SHORTCUT_WITHIN = 3  # pitches
LONG_WAY_ROUND = 8  # pitches
EDGES_TRIED = 6  # for a straight spur

Edge = tuple[Point, Point]


class Network:
    def __init__(self, floor: Floor, lines: Sequence[Line]) -> None:
        self.graph = nx.Graph()
        self._floor = floor
        self._stations: set[Point] = set()
        junctions = _junctions(floor, lines)
        for line in lines:
            marks = sorted(junctions[line])
            tips = [tip for tip in (line.low, line.high) if all(abs(tip - mark) > floor.cell for mark in marks)]
            nx.add_path(self.graph, map(line.at, sorted(marks + tips)), line=line)
        for part in self._parts()[1:]:  # scraps of line in corners
            if np.ptp(list(part), axis=0).sum() < 3 * floor.pitch:
                self.graph.remove_nodes_from(part)

    def standing_places(self) -> Iterator[tuple[Point, Point]]:
        """Junctions, and points of the lines that are clear of them, each with the direction across its lane."""
        for start, end, line in self.graph.edges(data="line"):
            parts = int(math.dist(start, end) / self._floor.least_pitch)
            for x, y in np.linspace(start, end, parts + 1).tolist() if parts else ():
                yield (x, y), (line.axis, 1 - line.axis)

    def add_station(self, station: Point) -> None:
        """On the lanes, or at the end of a spur from them. It is left out if the vehicle cannot get there."""
        edge, foot = next(_nearest(station, list(self.graph.edges)))
        self._stations.add(station)
        if math.dist(foot, station) > ON_LANE:
            self._add_spur(station, ())
        elif math.dist(node := min(edge, key=partial(math.dist, station)), station) > 2 * ON_LANE or (
            node in self._stations and node != station
        ):
            self._divide(edge, station)
        else:
            nx.relabel_nodes(self.graph, {node: station}, copy=False)

    def add_bays(self, bays: Sequence[Point]) -> None:
        """Each on a spur of its own, which passes no other."""
        self._stations.update(bays)
        for bay in bays:
            if bay not in self.graph:
                self._add_spur(bay, [other for other in bays if other != bay])

    def join_parts(self) -> None:
        """Parts that no path reaches are dropped."""
        while len(parts := self._parts()) > 1:
            ours, theirs = (list(self.graph.edges(part)) for part in (parts[-1], set().union(*parts[:-1])))
            if path := self._path_between(ours, theirs):
                self._link(path, ours, theirs)
            else:
                self.graph.remove_nodes_from(parts[-1])

    def add_shortcuts(self, bays: Sequence[Point]) -> None:
        """Join lanes that are close together, yet a long way round from each other: as a rule, through a door."""
        pitch, points = self._floor.pitch, list(self.graph)
        tree = cKDTree(points)
        for start in [point for point in points if self.graph.degree(point) < 4]:
            ways = nx.single_source_dijkstra_path_length(self.graph, start, LONG_WAY_ROUND * pitch, length)
            around = [points[i] for i in tree.query_ball_point(start, SHORTCUT_WITHIN * pitch)]
            edges, ours = list(self.graph.edges(around)), list(self.graph.edges(start))
            far = [edge for edge in edges if ways.keys().isdisjoint(edge)]
            if far and (path := self._path_between(ours, far, is_local=True)) and self._is_clear_of(bays, *path):
                # Away from its ends, it has to break new ground, and not run beside a lane that is there already.
                middle = shapely.LineString(path) - shapely.MultiPoint([path[0], path[-1]]).buffer(pitch / 2)
                if not shapely.dwithin(middle, shapely.MultiLineString(edges), self._floor.half_width):
                    self._link(path, ours, far)

    def points_along(self, edges: Iterable[Edge]) -> Floats:
        steps = (np.linspace(a, b, int(math.dist(a, b) / (2 * self._floor.cell)) + 2) for a, b in edges)
        return np.concatenate([np.empty((0, 2)), *steps])

    def prune(self) -> None:
        """Remove the dead ends that lead to no station."""
        tips = list(self.graph)
        while tips:
            if (tip := tips.pop()) in self.graph and self.graph.degree(tip) <= 1 and tip not in self._stations:
                tips += self.graph[tip]
                self.graph.remove_node(tip)

    def _path_between(self, ours: list[Edge], theirs: list[Edge], is_local: bool = False) -> list[Point] | None:
        path = find_path(self._floor, self._turning_points(ours), self._turning_points(theirs), is_local)
        return path if path and len(path) > 1 else None

    def _link(self, path: list[Point], ours: list[Edge], theirs: list[Edge]) -> None:
        bends = [self._junction_near(path[0], path[1], ours), *path[1:-1]]
        nx.add_path(self.graph, [*bends, self._junction_near(path[-1], bends[-1], theirs)])

    def _add_spur(self, tip: Point, bays: Sequence[Point]) -> None:
        floor, lanes = self._floor, [(start, end) for start, end, spur in self.graph.edges(data="is_spur") if not spur]
        room = np.clip(floor.room_at(tip) - 2 * floor.cell, floor.half_width, floor.reach)
        for _, foot in islice(_nearest(tip, lanes), EDGES_TRIED):
            if (
                floor.room_at(foot) >= floor.reach
                and floor.room_along(tip, foot) >= room
                and self._is_clear_of(bays, tip, foot)
            ):
                bends = [tip]
                break
        else:
            if not (path := find_path(floor, np.array([tip]), self._turning_points(lanes))):
                return
            bends, foot = [tip, *path[1:-1]], path[-1]
        if (mouth := self._junction_near(foot, bends[-1], lanes)) != tip:
            nx.add_path(self.graph, [*bends, mouth], is_spur=True)

    def _is_clear_of(self, bays: Sequence[Point], *path: Point) -> bool:
        return not shapely.dwithin(shapely.LineString(path), shapely.MultiPoint(bays), 2 * self._floor.reach)

    def _parts(self) -> list[set[Point]]:
        """The one with the most stations first."""
        parts = nx.connected_components(self.graph)
        return sorted(parts, key=lambda part: (len(part & self._stations), len(part)), reverse=True)

    def _turning_points(self, edges: list[Edge]) -> Floats:
        points = self.points_along(edges)
        return points[self._floor.room[self._floor.cells_at(points)] >= self._floor.reach]

    def _junction_near(self, point: Point, coming_from: Point, lanes: list[Edge]) -> Point:
        """A node on the lanes. One that is there already will do, since robots cannot wait between close junctions."""
        floor, (edge, foot) = self._floor, next(_nearest(point, lanes))
        node = min(edge, key=partial(math.dist, foot))
        is_in_sight = floor.room_along(coming_from, node) >= floor.room_along(coming_from, foot) - floor.cell
        is_near = math.dist(node, foot) < min(floor.least_pitch, math.dist(coming_from, foot)) / 4
        if math.dist(node, foot) <= floor.cell or (is_near and is_in_sight and floor.room_at(node) >= floor.reach):
            return node
        self._divide(edge, foot)
        return foot

    def _divide(self, edge: Edge, point: Point) -> None:
        nx.add_path(self.graph, [edge[0], point, edge[1]], **self.graph.edges[edge])
        self.graph.remove_edge(*edge)


def length(start: Point, end: Point, _: object = None) -> float:
    """An edge's weight, as networkx asks for it."""
    return math.dist(start, end)


def _nearest(point: Point, edges: list[Edge]) -> Iterator[tuple[Edge, Point]]:
    """The edges from the nearest on, each with its nearest point."""
    starts, ends = np.reshape(edges, (-1, 2, 2)).transpose(1, 0, 2)
    shares = ((point - starts) * (ends - starts)).sum(axis=1) / np.square(ends - starts).sum(axis=1)
    feet = starts + shares.clip(0, 1)[:, None] * (ends - starts)
    return ((edges[i], (float(feet[i, 0]), float(feet[i, 1]))) for i in np.hypot(*(feet - point).T).argsort())


def _junctions(floor: Floor, lines: Sequence[Line]) -> dict[Line, list[float]]:
    """How far along each line others cross it, where there is room to turn."""
    found = defaultdict[Line, list[float]](list)
    columns = [line for line in lines if line.axis]
    _, xs, lows, highs = np.reshape(columns, (-1, 4)).T
    for row in (line for line in lines if not line.axis):
        slack = floor.cell / 2  # a line through a station is off the cells' centres
        crosses = (lows - slack <= row.across) & (row.across <= highs + slack)
        for i in np.flatnonzero(crosses & (row.low - slack <= xs) & (xs <= row.high + slack)):
            if floor.room_at((xs[i], row.across)) >= floor.reach:
                found[row].append(columns[i].across)
                found[columns[i]].append(row.across)
    return found
