"""Every station has to be reachable from every other."""

from collections.abc import Iterator

import networkx as nx

from agv_core.geometry import Point
from agv_core.site import Site
from agv_layout.check.findings import Finding, Severity, at_station, node_names, some_of


def main_part(graph: nx.DiGraph, site: Site) -> set[Point]:
    """Of the parts within which every point leads to every other, the one with the most stations."""
    stations = set(map(site.point_of, site.stations))
    parts = (part for part in nx.strongly_connected_components(graph) if len(part) > 1)
    return max(parts, key=lambda part: (len(part & stations), len(part)), default=set())


def unreachable_stations(graph: nx.DiGraph, site: Site, served: set[Point]) -> Iterator[Finding]:
    onward = nx.descendants(graph, min(served)) if served else set()
    back = nx.ancestors(graph, min(served)) if served else set()
    for name in site.stations:
        if (point := site.point_of(name)) not in served:
            if point in onward:
                cause, fix = "no lanes lead back from it", "Add a way out, or make the way in two-way"
            elif point in back:
                cause, fix = "no lanes lead to it", "Add a way in, or make the way out two-way"
            else:
                cause, fix = "no lanes lead to it and back", "Join it to the rest, at a node with room to turn"
            yield at_station(Severity.ERROR, site, name, cause, fix)


def unused_lanes(graph: nx.DiGraph, site: Site, served: set[Point]) -> Iterator[Finding]:
    names, stations = node_names(site), set(map(site.point_of, site.stations))
    for part in nx.weakly_connected_components(graph.subgraph(set(graph) - served)):
        if part.isdisjoint(stations):
            place = f"{'nodes' if len(part) > 1 else 'node'} {some_of(sorted(names[point] for point in part))}"
            cause = "no robot can get there and back, so the lanes there go unused"
            yield Finding(Severity.WARNING, place, cause, "Join them to the rest both ways, or delete them", min(part))
