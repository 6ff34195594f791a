"""The lanes as a directed graph of points, with candidate stops spread along it."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import networkx as nx
import shapely

from agv_core.errors import InputError
from agv_core.geometry import Point, bearing, wrap
from agv_core.site import Site

ON_LANE = 0.01  # m within which a node lies on a lane
SLIGHT_BEND = 0.2  # rad that a vehicle takes without turning on the spot
ASKEW = 0.05  # rad by which a station's heading may miss its lane, and still count as along it


def lane_graph(site: Site, turning_radius: float) -> nx.DiGraph:
    """The lanes that lead to and from the stations."""
    graph = drawn_lanes(site, turning_radius)
    graph.remove_nodes_from(set(graph) - _served_part(graph, site))
    return graph


def drawn_lanes(site: Site, turning_radius: float) -> nx.DiGraph:
    """All the lanes. A node on another lane joins it, if there is room to turn.

    Each edge has its `speed` limit, its `zones` and its `needs`.
    """
    points = sorted(set(site.nodes.values()))
    clearances = site.grid.clearance(shapely.get_coordinates(shapely.points(points)))
    joinable = [point for point, room in zip(points, clearances, strict=True) if room > turning_radius]
    tree = shapely.STRtree([shapely.Point(point) for point in joinable])
    graph = nx.DiGraph(has_zones=any(lane.zone for lane in site.lanes))
    for lane in site.lanes:
        start, end = site.nodes[lane.start], site.nodes[lane.end]
        found = tree.query(shapely.LineString([start, end]), "dwithin", ON_LANE)
        between = [joinable[i] for i in found if min(math.dist(joinable[i], tip) for tip in (start, end)) > ON_LANE]
        path = [start, *sorted(between, key=lambda point: math.dist(start, point)), end]
        for leg in (*pairwise(path), *(() if lane.one_way else pairwise(path[::-1]))):
            # Where lanes are drawn over one another, the rules of all of them hold.
            rules = graph.get_edge_data(*leg, {"speed": math.inf, "zones": frozenset(), "needs": frozenset()})
            zones = rules["zones"] | {lane.zone} if lane.zone else rules["zones"]
            graph.add_edge(
                *leg, speed=min(rules["speed"], lane.max_speed), zones=zones, needs=rules["needs"].union(lane.needs)
            )
    return graph


def _served_part(graph: nx.DiGraph, site: Site) -> set[Point]:
    stations = {name: site.nodes[station.node] for name, station in site.stations.items()}
    served = max(nx.strongly_connected_components(graph), key=lambda part: len(part.intersection(stations.values())))
    hub = next(name for name, point in stations.items() if point in served)
    for name, point in stations.items():
        if point not in served:
            start, end = (name, hub) if nx.has_path(graph, stations[hub], point) else (hub, name)
            raise InputError(f"no lanes lead from {start!r} to {end!r}", site.file, f"stations.{name}")
    if len(served) == 1:
        raise InputError(f"no lanes lead back to {hub!r}", site.file, f"stations.{hub}")
    return served


def neighbours(graph: nx.DiGraph, point: Point) -> list[Point]:
    return list(graph.succ[point].keys() | graph.pred[point].keys())


def zones_along(graph: nx.DiGraph, path: Sequence[Point]) -> frozenset[str]:
    """A zone takes in both directions of its lanes."""
    if not graph.graph["has_zones"]:
        return frozenset()
    legs = (*pairwise(path), *pairwise(path[::-1]))
    return frozenset().union(*(graph.edges[leg]["zones"] for leg in legs if graph.has_edge(*leg)))


def needs_along(graph: nx.DiGraph, path: Sequence[Point]) -> frozenset[str]:
    """Against a one-way lane, those of the lane."""
    legs = (leg if graph.has_edge(*leg) else leg[::-1] for leg in pairwise(path))
    return frozenset().union(*(graph.edges[leg]["needs"] for leg in legs))


def zones_at(graph: nx.DiGraph, point: Point) -> frozenset[str]:
    """A point where a zone meets another lane is outside it."""
    if not graph.graph["has_zones"]:
        return frozenset()
    return frozenset.intersection(*(zones_along(graph, (point, other)) for other in neighbours(graph, point)))


def bend(before: Point, at: Point, after: Point) -> float:
    return abs(wrap(bearing(at, after) - bearing(before, at)))


def is_straight(graph: nx.DiGraph, point: Point) -> bool:
    """Whether every lane at the point lies along one line, so that no robot has to turn there."""
    around = neighbours(graph, point)
    return len(around) == 1 or (len(around) == 2 and bend(around[0], point, around[1]) <= SLIGHT_BEND)


def spread_stops(graph: nx.DiGraph, stations: set[Point], spacing: float) -> set[Point]:
    """Stations, junctions, corners and ends, and points at least `spacing` apart between them, added to the graph."""
    landmarks = stations | {p for p in graph if len(neighbours(graph, p)) != 2 or not is_straight(graph, p)}
    stops = set(landmarks)
    for chain in list(_chains(graph, landmarks)):
        stops.update(_divide(graph, chain, spacing))
    return stops


def follow_chain(graph: nx.DiGraph, start: Point, second: Point, ends: set[Point]) -> list[Point]:
    """The points along a lane with no branches, up to the first of `ends`."""
    chain = [start, second]
    while chain[-1] not in ends:
        chain.append(next(point for point in neighbours(graph, chain[-1]) if point != chain[-2]))
    return chain


def _chains(graph: nx.DiGraph, landmarks: set[Point]) -> Iterator[list[Point]]:
    for start in sorted(landmarks):
        for second in sorted(neighbours(graph, start)):
            chain = follow_chain(graph, start, second, landmarks)
            if chain < chain[::-1]:  # each is found from both ends
                yield chain


def _divide(graph: nx.DiGraph, chain: Sequence[Point], spacing: float) -> Iterator[Point]:
    marks = [0.0, *accumulate(math.dist(*leg) for leg in pairwise(chain))]
    parts = int(marks[-1] / spacing)
    wanted = [marks[-1] * part / parts for part in range(parts - 1, 0, -1)]
    for (start, end), (begins, ends) in zip(pairwise(chain), pairwise(marks), strict=True):
        path = [start]
        while wanted and wanted[-1] < ends + ON_LANE / 2:
            if (mark := wanted.pop()) > ends - ON_LANE / 2:
                yield end
            else:
                share = (mark - begins) / (ends - begins)
                path.append((start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])))
        yield from path[1:]
        for divided in ([*path, end], [end, *path[::-1]]):
            if len(path) > 1 and graph.has_edge(divided[0], divided[-1]):
                nx.add_path(graph, divided, **graph.edges[divided[0], divided[-1]])
                graph.remove_edge(divided[0], divided[-1])
