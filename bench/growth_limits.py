"""Inputs that are just past each limit that the docs state. Each function writes one, and returns the command."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from agv_core.files.document import MAX_DEPTH
from agv_core.files.maps import MAX_CELLS, write_map
from agv_core.files.sites import LONGEST_LANE, MAX_LANES, MAX_NODES, MAX_STATIONS, write_site
from agv_core.files.tables import MAX_ROWS
from agv_core.files.text import MAX_FILE_BYTES
from agv_core.geometry import Pose
from agv_core.grid import OCCUPIED, OccupancyGrid
from agv_core.order import MAX_NAME_BYTES
from agv_fleet.logs.log import MAX_MESSAGES, MAX_RANGES
from agv_sim.scenario import Sensing
from agv_sim.scenario_files import MAX_FAULTS, MAX_PEERS, MAX_PEOPLE
from bench import growth_inputs as inputs

Command = list[object]
Lines = Callable[[], Iterable[str]]


def _shift(folder: Path) -> Path:
    """A small scenario that is within every limit. Its site and orders lie beside it."""
    return inputs.write_shift(inputs.shift(inputs.hall(2, 2), 1, 1, 1.0, 10.0, Sensing.IDEAL), folder / "shift")


def site_with(key: str, lines: Lines, folder: Path) -> Command:
    site = _shift(folder).with_name("site.yaml")
    site.write_text(site.read_text().replace(f"\n{key}:\n", "\n".join(["", f"{key}:", *lines(), ""])))
    return ["site", "check", site]


def scenario_with(changes: Callable[[], dict[str, object]], folder: Path) -> Command:
    scenario = _shift(folder)
    scenario.write_text(yaml.safe_dump(yaml.safe_load(scenario.read_text()) | changes(), default_flow_style=None))
    return ["sim", scenario]


def long_lane(folder: Path) -> Command:
    site = inputs.hall(2, 2)
    write_site(replace(site, nodes=site.nodes | {"bay_0_0": (LONGEST_LANE + 9, 0.0)}), folder / "site.yaml")
    return ["site", "check", folder / "site.yaml"]


def long_lanes(folder: Path) -> Command:
    count, site = 21, _shift(folder).with_name("site.yaml")
    write_map(OccupancyGrid(np.zeros((30, 510), np.int8), 10.0, Pose(-10.0, -10.0)), site.with_name("wide.yaml"))
    nodes = {f"{end}{i}": [x, 10 * i] for i in range(count) for end, x in (("w", 0), ("e", 4900))}
    lanes = [{"from": f"w{i}", "to": to} for i in range(count) for to in (f"e{i}", f"w{(i + 1) % count}")]
    site.write_text(yaml.dump({"map": "wide.yaml", "nodes": nodes, "lanes": lanes, "stations": {"s": {"node": "w0"}}}))
    return ["site", "check", site]


def large_map(folder: Path) -> Command:
    write_map(OccupancyGrid(np.zeros((10_000, MAX_CELLS // 10_000 + 1), np.int8), 0.05, Pose()), folder / "map.yaml")
    return ["site", "generate", folder / "map.yaml", "--out", folder / "site.yaml"]


def long_order_list(folder: Path) -> Command:
    scenario, rows = _shift(folder), (f"order_{i},{i},load_0_0,load_1_1\n" for i in range(MAX_ROWS + 1))
    scenario.with_name("orders.csv").write_text("id,release,pickup,dropoff\n" + "".join(rows))
    return ["sim", scenario]


def long_station_list(folder: Path) -> Command:
    grid, file = _shift(folder).with_name("site_map.yaml"), folder / "stations.csv"
    file.write_text("name,x,y\n" + "".join(f"s{i},{i % 20},{i % 13}\n" for i in range(MAX_STATIONS + 1)))
    return ["site", "generate", grid, "--stations", file, "--out", folder / "site.yaml"]


def large_route_graph(folder: Path) -> Command:
    points = [{"type": "Point", "coordinates": [i % 300, i // 300]} for i in range(MAX_NODES + 1)]
    features = [{"type": "Feature", "properties": {"id": i}, "geometry": point} for i, point in enumerate(points)]
    (folder / "graph.geojson").write_text(json.dumps({"features": features}))
    return ["site", "import", folder / "graph.geojson", "--out", folder / "site.yaml"]


def site_too_large_to_publish(folder: Path) -> Command:
    site, cells = inputs.hall(2, 2), OCCUPIED * np.random.default_rng(1).integers(2, size=(4000, 4000), dtype=np.int8)
    write_site(replace(site, grid=replace(site.grid, cells=cells)), folder / "site.yaml")
    return ["site", "publish", folder / "site.yaml", "--key", folder / "no.key"]


def long_log(line: str, count: int, folder: Path) -> Command:
    with (folder / "log.clf").open("w") as stream:
        stream.writelines([line * 1000] * (count // 1000 + 1))
    return ["map", folder / "log.clf", "--out", folder / "out"]


ODOM = "ODOM 1.000 2.000 0.500 0 0 0 1234.567 nohost 0\n"
FLASER = f"FLASER 360 {'2.34 ' * 360}0 0 0 0 0 0 1234.567 nohost 0\n"

LIMITS: dict[str, Callable[[Path], Command]] = {
    "32 MB of text": partial(site_with, "nodes", lambda: ["#" * MAX_FILE_BYTES]),
    "Nested 20 deep": partial(site_with, "nodes", lambda: [f"  deep: {'[' * MAX_DEPTH}{']' * MAX_DEPTH}"]),
    "A name of 120 bytes": partial(site_with, "nodes", lambda: [f"  {'n' * (MAX_NAME_BYTES + 1)}: [0, 0]"]),
    "100,000 nodes": partial(site_with, "nodes", lambda: (f"  n{i}: [{i}.5, 1.5]" for i in range(MAX_NODES))),
    "400,000 lanes": partial(site_with, "lanes", lambda: ["- {from: load_0_0, to: corner_0_0}"] * MAX_LANES),
    "20,000 stations": partial(
        site_with, "stations", lambda: (f"  s{i}: {{node: bay_0_0}}" for i in range(MAX_STATIONS))
    ),
    "A lane of 5 km": long_lane,
    "200 km of lanes": long_lanes,
    "80 million cells": large_map,
    "20,000 listed stations": long_station_list,
    "100,000 imported nodes": large_route_graph,
    "2 MB to publish": site_too_large_to_publish,
    "5000 peers": partial(scenario_with, lambda: {"relays": {f"r{i}": [i, 0] for i in range(MAX_PEERS + 1)}}),
    "1000 people": partial(scenario_with, lambda: {"people": MAX_PEOPLE + 1}),
    "10,000 faults": partial(
        scenario_with, lambda: {"faults": [{"at": i, "obstacle": [1, 1], "radius": 1} for i in range(MAX_FAULTS + 1)]}
    ),
    "500,000 orders": long_order_list,
    "3 million messages": partial(long_log, ODOM, MAX_MESSAGES),
    "200 million ranges": partial(long_log, FLASER, MAX_RANGES // 360),
}
