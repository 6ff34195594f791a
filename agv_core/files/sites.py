"""Site files."""

import math
from collections.abc import Callable
from pathlib import Path

import yaml

from agv_core.files.document import Tally, Value, read_document
from agv_core.files.maps import read_map, write_map
from agv_core.files.vehicles import parse_size
from agv_core.geometry import Point
from agv_core.grid import OccupancyGrid
from agv_core.site import Lane, Site, Station, StationKind

FORMAT = 1
MAX_NODES = 100_000
MAX_LANES = 400_000
MAX_STATIONS = 20_000
MAX_NEEDS = 8
SHORTEST_LANE = 0.01  # m
LONGEST_LANE = 5000.0  # m
SPEED_LIMITS = 0.05, 100.0  # m/s
TALLIES = Tally("nodes", MAX_NODES, r":\s*\[\s*[-\d]"), Tally("lanes", MAX_LANES, r'from"?:')


def read_site(file: Path, as_draft: bool = False) -> Site:
    """A draft may lack stations, or ways out of them. It can be checked and exported, but not run."""
    return parse_site(read_document(file, TALLIES), lambda value: read_map(value.path()), as_draft)


def parse_site(document: Value, find_map: Callable[[Value], OccupancyGrid], as_draft: bool = False) -> Site:
    fields = document.fields(("map", "nodes", "lanes", "stations"), ("format", "keepout", "largest_vehicle"))
    if "format" in fields:
        fields["format"].check_format(FORMAT)
    nodes = {name: value.point() for name, value in fields["nodes"].entries(MAX_NODES).items()}
    lanes = tuple(_lane(value, nodes) for value in fields["lanes"].items(MAX_LANES))
    entries = fields["stations"].entries(MAX_STATIONS)
    stations = {name: _station(value, nodes) for name, value in entries.items()}
    if not as_draft:
        if not stations:
            raise fields["stations"].error("a site needs a station")
        with_a_way_out = {lane.start for lane in lanes} | {lane.end for lane in lanes if not lane.one_way}
        for name, station in stations.items():
            if station.node not in with_a_way_out:
                raise entries[name].error(f"no lane leaves node {station.node!r}")
    keepout = find_map(fields["keepout"]) if "keepout" in fields else None
    largest = parse_size(fields["largest_vehicle"]) if "largest_vehicle" in fields else None
    return Site(find_map(fields["map"]), nodes, lanes, stations, document.file, keepout, largest)


def write_site(site: Site, file: Path) -> None:
    """Write the site, and its maps beside it."""

    def write_beside(key: str, grid: OccupancyGrid) -> str:
        write_map(grid, beside := file.with_name(f"{file.stem}_{key}.yaml"))
        return beside.name

    file.write_text(site_text(site, write_beside), encoding="utf-8")


def site_text(site: Site, name_map: Callable[[str, OccupancyGrid], str]) -> str:
    maps = {key: name_map(key, grid) for key, grid in (("map", site.grid), ("keepout", site.keepout)) if grid}
    description = {
        "format": FORMAT,
        **maps,
        **({"largest_vehicle": site.largest_vehicle._asdict()} if site.largest_vehicle else {}),
        "nodes": {name: [round(float(value), 4) for value in point] for name, point in site.nodes.items()},
        "lanes": [_describe_lane(lane) for lane in site.lanes],
        "stations": {name: _describe_station(station) for name, station in site.stations.items()},
    }
    return yaml.dump(description, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _lane(value: Value, nodes: dict[str, Point]) -> Lane:
    fields = value.fields(("from", "to"), ("one_way", "max_speed", "zone", "needs"))
    start, end = fields["from"].one_of(nodes, "node"), fields["to"].one_of(nodes, "node")
    if not SHORTEST_LANE <= (length := math.dist(nodes[start], nodes[end])) <= LONGEST_LANE:
        raise value.error(f"{start} and {end} are {length:g} m apart; a lane is {SHORTEST_LANE} to {LONGEST_LANE:g} m")
    return Lane(
        start,
        end,
        one_way="one_way" in fields and fields["one_way"].flag(),
        max_speed=fields["max_speed"].number(*SPEED_LIMITS) if "max_speed" in fields else math.inf,
        zone=fields["zone"].name() if "zone" in fields else None,
        needs=tuple(need.name() for need in fields["needs"].items(MAX_NEEDS)) if "needs" in fields else (),
    )


def _describe_lane(lane: Lane) -> dict[str, object]:
    options = {key: value for key, default in Lane._field_defaults.items() if (value := getattr(lane, key)) != default}
    return {"from": lane.start, "to": lane.end} | options


def _describe_station(station: Station) -> dict[str, object]:
    kind = {} if station.kind is StationKind.LOAD else {"kind": station.kind.value}
    return {"node": station.node} | kind | ({} if station.heading is None else {"heading": round(station.heading, 4)})


def _station(value: Value, nodes: dict[str, Point]) -> Station:
    fields = value.fields(("node",), ("kind", "heading"))
    node = fields["node"].one_of(nodes, "node")
    kind = fields["kind"].keyword([kind.value for kind in StationKind], "kind") if "kind" in fields else "load"
    heading = fields["heading"].number(-math.tau, math.tau) if "heading" in fields else None
    return Station(node, StationKind(kind), heading)
