"""The lanes as an undirected graph of points. An edge that is part of a straight line has that `line`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
SHORTCUT_WITHIN = 4  # pitches
LONG_WAY_ROUND = 12  # pitches
EDGES_TRIED = 6  # for a straight spur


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
        edge, foot = next(self._nearest(station))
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
            part, rest = self.graph.subgraph(parts[-1]), nx.restricted_view(self.graph, parts[-1], ())
            ends = self._turning_points(part), self._turning_points(rest)
            if all(map(len, ends)) and (path := find_path(self._floor, *ends)):
                bends = [self._junction_near(path[0], path[min(1, len(path) - 1)], part), *path[1:-1]]
                rest = nx.restricted_view(self.graph, nx.node_connected_component(self.graph, bends[0]), ())
                nx.add_path(self.graph, [*bends, self._junction_near(path[-1], bends[-1], rest)])
            else:
                self.graph.remove_nodes_from(parts[-1])

    def add_shortcuts(self, bays: Sequence[Point]) -> None:
        """Join ends and corners to nodes that are close by, yet a long way off by the lanes."""
        floor, graph = self._floor, self.graph
        points = [point for point in graph if floor.room_at(point) >= floor.reach]
        tree, lanes = cKDTree(np.reshape(points, (-1, 2))), shapely.STRtree(shapely.linestrings(list(graph.edges)))
        for start in [point for point in points if graph.degree(point) < 3]:
            ways = nx.single_source_dijkstra_path_length(graph, start, LONG_WAY_ROUND * floor.pitch, length)
            near = (points[i] for i in tree.query_ball_point(start, SHORTCUT_WITHIN * floor.pitch))
            for end in sorted((end for end in near if end not in ways), key=partial(math.dist, start)):
                if (
                    floor.room_along(start, end) >= floor.half_width + floor.cell
                    and not len(lanes.query(shapely.LineString([start, end]), "crosses"))
                    and self._is_clear_of(bays, start, end)
                ):
                    graph.add_edge(start, end)
                    break

    def prune(self) -> None:
        """Remove the dead ends that lead to no station."""
        tips = list(self.graph)
        while tips:
            if (tip := tips.pop()) in self.graph and self.graph.degree(tip) <= 1 and tip not in self._stations:
                tips += self.graph[tip]
                self.graph.remove_node(tip)

    def _add_spur(self, tip: Point, bays: Sequence[Point]) -> None:
        floor, lanes = self._floor, nx.subgraph_view(self.graph, filter_edge=self._is_thoroughfare)
        room = np.clip(floor.room_at(tip) - 2 * floor.cell, floor.half_width, floor.reach)
        for _, foot in islice(self._nearest(tip, lanes), EDGES_TRIED):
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

    def _is_thoroughfare(self, start: Point, end: Point) -> bool:
        return "is_spur" not in self.graph[start][end]

    def _is_clear_of(self, bays: Sequence[Point], start: Point, end: Point) -> bool:
        return not shapely.dwithin(shapely.LineString([start, end]), shapely.MultiPoint(bays), 2 * self._floor.reach)

    def _parts(self) -> list[set[Point]]:
        """The one with the most stations first."""
        parts = nx.connected_components(self.graph)
        return sorted(parts, key=lambda part: (len(part & self._stations), len(part)), reverse=True)

    def _turning_points(self, graph: nx.Graph) -> Floats:
        steps = (np.linspace(a, b, int(math.dist(a, b) / (4 * self._floor.cell)) + 2) for a, b in graph.edges)
        points = np.concatenate([np.empty((0, 2)), *steps])
        return points[self._floor.room[self._floor.cells_at(points)] >= self._floor.reach]

    def _nearest(self, point: Point, lanes: nx.Graph | None = None) -> Iterator[tuple[tuple[Point, Point], Point]]:
        """The edges from the nearest on, each with its nearest point."""
        edges = list((lanes or self.graph).edges)
        starts, ends = np.reshape(edges, (-1, 2, 2)).transpose(1, 0, 2)
        shares = ((point - starts) * (ends - starts)).sum(axis=1) / np.square(ends - starts).sum(axis=1)
        feet = starts + shares.clip(0, 1)[:, None] * (ends - starts)
        return ((edges[i], (float(feet[i, 0]), float(feet[i, 1]))) for i in np.hypot(*(feet - point).T).argsort())

    def _junction_near(self, point: Point, coming_from: Point, lanes: nx.Graph) -> Point:
        """A node on the lanes. One that is there already will do, since robots cannot wait between close junctions."""
        floor, (edge, foot) = self._floor, next(self._nearest(point, lanes))
        node = min(edge, key=partial(math.dist, foot))
        is_in_sight = floor.room_along(coming_from, node) >= floor.room_along(coming_from, foot) - floor.cell
        is_near = math.dist(node, foot) < min(floor.least_pitch, math.dist(coming_from, foot)) / 4
        if math.dist(node, foot) <= floor.cell or (is_near and is_in_sight and floor.room_at(node) >= floor.reach):
            return node
        self._divide(edge, foot)
        return foot

    def _divide(self, edge: tuple[Point, Point], point: Point) -> None:
        nx.add_path(self.graph, [edge[0], point, edge[1]], **self.graph.edges[edge])
        self.graph.remove_edge(*edge)


def length(start: Point, end: Point, _: object = None) -> float:
    """An edge's weight, as networkx asks for it."""
    return math.dist(start, end)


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
