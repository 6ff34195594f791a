"""Inputs of any size for `bench.growth`, all about one made-up hall of uneven racks."""

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product
from pathlib import Path
from random import Random

import numpy as np
import yaml
from rosbags import rosbag2, typesys

from agv_core.geometry import Pose, bearing, wrap
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.sensors import Scan
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_fleet.rule_files import describe_rules
from agv_nav.fuzzy.rules import DEFAULT, Rule
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar
from agv_sim.scenario import RadioModel, Scenario, Sensing
from agv_sim.scenario_files import write_scenario
from agv_sim.warehouse import order_stream

BLOCK = 12.0, 8.0  # m, with a lane along its south and west sides, a rack, a load station and a bay
MARGIN = 2.0  # m from the south and west walls to the first lanes
CELL = 0.05
STRIDE = 0.25  # m or rad between scans
LIDAR = Lidar(beams=181, first_angle=-math.pi / 2, angle_step=math.pi / 180)

Drive = Sequence[tuple[Pose, Scan]]  # odometry, and the scan there


def hall(columns: int, rows: int) -> Site:
    """The last column and row of blocks are dead ends, so nodes, lanes and cells all go with the number of blocks."""
    rng, (width, depth) = Random(1), BLOCK
    cells = np.full((round(rows * depth / CELL), round(columns * width / CELL)), FREE, np.int8)
    cells[[0, -1]] = cells[:, [0, -1]] = OCCUPIED
    nodes, lanes, stations = {}, [], {}
    for i, j in product(range(columns), range(rows)):
        x, y = MARGIN + i * width, MARGIN + j * depth
        rack = np.add((x + 4.2, y + 1.5, x + 8, y + 4.2), [rng.uniform(0, 1.3) for _ in range(4)])
        west, south, east, north = (rack / CELL).astype(int)
        cells[south:north, west:east] = OCCUPIED
        corner, load, mouth, bay = (f"{kind}_{i}_{j}" for kind in ("corner", "load", "mouth", "bay"))
        nodes |= {corner: (x, y), load: (x + 6, y), mouth: (x, y + 4), bay: (x + 2.2, y + 4)}
        lanes += [Lane(corner, load), Lane(corner, mouth), Lane(mouth, bay)]
        lanes += [Lane(load, f"corner_{i + 1}_{j}")] * (i + 1 < columns)
        lanes += [Lane(mouth, f"corner_{i}_{j + 1}")] * (j + 1 < rows)
        stations |= {load: Station(load), bay: Station(bay, StationKind.PARKING)}
    return Site(OccupancyGrid(cells, CELL, Pose()), nodes, tuple(lanes), stations)


def shift(site: Site, robots: int, orders: int, gap: float, duration: float, sensing: Sensing) -> Scenario:
    bays = Random(1).sample([name for name in site.stations if name.startswith("bay")], robots)
    releases = tuple(islice(order_stream(site, gap, Random(1)), orders))
    radio = RadioModel(loss=0.1, delay=0.02)
    return Scenario(site, Vehicle(), {bay: bay for bay in bays}, releases, duration, sensing, radio)


def write_shift(scenario: Scenario, folder: Path) -> Path:
    folder.mkdir()
    return write_scenario(scenario, folder)


def drive(site: Site, columns: int, scans: int) -> Drive:
    """To and fro along the rows, on wheels that are a few per cent off."""
    floor = Floor(site.grid, Vehicle(), {"robot": Pose()}, np.random.default_rng(1), LIDAR)
    odometry, before, moments = Pose(), Pose(MARGIN, MARGIN), []
    for pose in islice(_to_and_fro(site, columns), scans):
        floor.carry("robot", pose)
        floor.advance(0.1)
        (ahead, left, turn), before = before.relative(pose), pose
        odometry = odometry.compose(Pose(1.02 * ahead, left, 1.03 * turn + 0.005 * ahead))
        moments.append((odometry, floor.scan("robot")))
    return moments


def _to_and_fro(site: Site, columns: int) -> Iterator[Pose]:
    rows = round(site.grid.size[1] / BLOCK[1])
    corners = [site.nodes[f"corner_{i}_{j}"] for j in range(rows) for i in (0, columns - 1)[:: -1 if j % 2 else 1]]
    pose = Pose(*corners[0])
    for here, there in pairwise(corners):
        for motion in (Pose(yaw=wrap(bearing(here, there) - pose.yaw)), Pose(x=math.dist(here, there))):
            steps = math.ceil(max(map(abs, motion)) / STRIDE)
            for _ in range(steps):
                yield (pose := pose.compose(Pose(*(part / steps for part in motion))))


def write_carmen(moments: Drive, file: Path) -> None:
    with file.open("w") as stream:
        for odometry, scan in moments:
            numbers = " ".join(f"{value:.3f}" for value in (*scan.ranges, *odometry, *odometry, scan.stamp))
            stream.write(f"FLASER {len(scan.ranges)} {numbers} nohost 0\n")


def write_bag(moments: Drive, folder: Path) -> None:
    store = typesys.get_typestore(typesys.Stores.LATEST)
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    still = types["TwistWithCovariance"](types["Twist"](*[types["Vector3"](0.0, 0.0, 0.0)] * 2), np.zeros(36))
    with rosbag2.Writer(folder, version=8) as bag:
        kinds = {"/odom": types["Odometry"], "/scan": types["LaserScan"]}
        topics = [bag.add_connection(topic, kind.__msgtype__, typestore=store) for topic, kind in kinds.items()]
        for (x, y, yaw), scan in moments:
            time = round(scan.stamp * 1e9)
            header = types["Header"](types["Time"](*divmod(time, 10**9)), "base")
            turn = types["Quaternion"](0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
            pose = types["PoseWithCovariance"](types["Pose"](types["Point"](x, y, 0.0), turn), np.zeros(36))
            sweep = scan.first_angle, -scan.first_angle, scan.angle_step, 0.0, 0.1, scan.min_range, scan.max_range
            ranges = scan.ranges.astype(np.float32), np.empty(0, np.float32)
            messages = types["Odometry"](header, "base", pose, still), types["LaserScan"](header, *sweep, *ranges)
            for topic, message in zip(topics, messages, strict=True):
                bag.write(topic, time, store.serialize_cdr(message, topic.msgtype))


def write_stations(site: Site, file: Path) -> None:
    with file.open("w", newline="") as stream:
        rows = [(name, *site.point_of(name), station.kind) for name, station in site.stations.items()]
        csv.writer(stream).writerows([("name", "x", "y", "kind"), *rows])


def write_rmf(site: Site, file: Path) -> None:
    numbers = {name: number for number, name in enumerate(site.nodes)}
    vertices = [[*point, {"name": name if name in site.stations else ""}] for name, point in site.nodes.items()]
    lanes = [[numbers[start], numbers[end], {}] for lane in site.lanes for start, end in (lane[:2], lane[1::-1])]
    file.write_text(yaml.safe_dump({"levels": {"L1": {"vertices": vertices, "lanes": lanes}}}))


def write_opentcs(site: Site, file: Path) -> None:
    speeds = 'maxVelocity="1000" maxReverseVelocity="1000"'
    lines = [
        f'<point name="{name}" positionX="{1000 * x}" positionY="{1000 * y}"/>' for name, (x, y) in site.nodes.items()
    ]
    lines += [f'<path name="{a}{b}" sourcePoint="{a}" destinationPoint="{b}" {speeds}/>' for a, b, *_ in site.lanes]
    lines += [f'<location name="{name}" type="any"><link point="{name}"/></location>' for name in site.stations]
    file.write_text("\n".join(["<model>", *lines, "</model>"]))


def write_rules(distances: int, speeds: int, file: Path) -> None:
    """With a rule for every combination of so many sets."""

    def triangles(stem: str, count: int, top: float) -> dict[str, tuple[tuple[float, float], ...]]:
        step = top / (count - 1)
        return {f"{stem}{i}": (((i - 1) * step, 0), (i * step, 1), ((i + 1) * step, 0)) for i in range(count)}

    rng, near, fast = Random(1), triangles("D", distances, 2.0), triangles("S", speeds, 1.0)
    rules = [Rule(*sets, *rng.choices(list(DEFAULT.accelerations), k=2)) for sets in product(near, near, near, fast)]
    file.write_text(describe_rules(replace(DEFAULT, distances=near, speeds=fast, rules=tuple(rules))))
