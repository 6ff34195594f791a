"""What exports have in common: directed edges, and extra keys for what a format has no field for."""

import math
from itertools import pairwise

import networkx as nx

from agv_core.errors import InputError
from agv_core.files.document import Members
from agv_core.files.sites import MAX_NEEDS
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.check.findings import node_names
from agv_layout.formats.draft import Rules
from agv_swarm.roadmap.lanes import drawn_lanes


def directed_ways(site: Site, vehicle: Vehicle) -> dict[tuple[str, str], Rules]:
    """To other tools, a node that merely lies on a lane is no junction. So lanes are divided at such nodes."""
    if not site.lanes:
        raise InputError("has no lanes to export", site.file)
    graph, names = drawn_lanes(site, (site.largest_vehicle or vehicle).radius + LANE_MARGIN), node_names(site)
    ways: dict[tuple[str, str], Rules] = {}
    for lane in site.lanes:
        ends = site.nodes[lane.start], site.nodes[lane.end]
        points = nx.bidirectional_dijkstra(graph, *ends, weight=lambda tail, head, _: math.dist(tail, head))[1]
        path = [names[point] for point in points]
        for way in (*pairwise(path), *(() if lane.one_way else pairwise(path[::-1]))):
            ways[way] = Rules(lane.max_speed, lane.zone, lane.needs).with_those_of(ways.get(way, Rules()))
    return ways


def stations_by_node(site: Site) -> dict[str, dict[str, Station]]:
    """Of several nodes at one place, the first stands for all."""
    names = node_names(site)
    found: dict[str, dict[str, Station]] = {name: {} for name, point in site.nodes.items() if names[point] == name}
    for name, station in site.stations.items():
        found[names[site.point_of(name)]][name] = station
    return found


def describe_rules(rules: Rules) -> dict[str, object]:
    return {key: value for key, value in (("zone", rules.zone), ("needs", list(rules.needs))) if value}


def parse_rules(extras: Members, max_speed: float) -> Rules:
    zone = extras["zone"].name() if "zone" in extras else None
    return Rules(max_speed, zone, tuple(need.name() for need in extras.listed("needs", MAX_NEEDS)))


def describe_station(station: Station) -> dict[str, object]:
    return {"kind": station.kind.value} | ({} if station.heading is None else {"heading": station.heading})


def parse_station(extras: Members, node: str) -> Station:
    kind = StationKind(extras["kind"].keyword(list(map(str, StationKind)), "kind"))
    return Station(node, kind, extras["heading"].number(-math.tau, math.tau) if "heading" in extras else None)
