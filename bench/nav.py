"""One robot's navigation on a site's map and lanes: accuracy, robustness and cost."""

import math
import time
import timeit
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import networkx as nx
import numpy as np
import shapely
from scipy import ndimage

from agv_core.errors import InputError
from agv_core.files.sites import read_site
from agv_core.geometry import Point, Pose, Twist, bearing, wrap
from agv_core.grid import FREE, OccupancyGrid
from agv_core.ports import LANE_MARGIN, Course, Waypoint
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_nav.fuzzy.inference import Mamdani
from agv_nav.fuzzy.rules import DEFAULT
from agv_nav.mcl import MonteCarlo, MonteCarloSettings
from agv_nav.navigator import Navigator
from agv_nav.warmup import compile_kernels
from agv_sim.floor import Floor
from agv_sim.rig import Rig

VEHICLE = Vehicle()
ROBOT = "agv"
TRIPS = 15
REARRANGEMENTS = 8
TRIALS = 100
RACK_SHIFT = 0.3  # m along each axis


def lanes_of(site: Site) -> list[tuple[Point, Point]]:
    return [(site.nodes[lane.start], site.nodes[lane.end]) for lane in site.lanes]


def on_a_lane(site: Site, rng: np.random.Generator) -> Pose:
    """Along a lane, with at least a metre of it ahead."""
    lanes = [lane for lane in lanes_of(site) if math.dist(*lane) > 2]
    start, end = rng.permutation(lanes[rng.integers(len(lanes))]).tolist()
    return Pose(*start, bearing(start, end)).compose(Pose(rng.uniform(0, math.dist(start, end) - 1)))


def rig_at(site: Site, start: Pose, rng: np.random.Generator, world: OccupancyGrid | None = None) -> Rig:
    floor = Floor(world or site.grid, VEHICLE, {ROBOT: start}, rng)
    return Rig(floor, ROBOT, Navigator(VEHICLE, MonteCarlo(site.grid, start, rng)))


def error(rig: Rig) -> float:
    """Of the estimate, which is of the moment before the latest tick."""
    return math.dist(rig.navigator.status().pose.point, rig.trail[-2].point)


def with_racks_moved(grid: OccupancyGrid, rng: np.random.Generator) -> OccupancyGrid:
    """A fifth of the free-standing things over a square metre in size, each shifted diagonally."""
    labels, _ = ndimage.label(ndimage.binary_dilation(grid.cells != FREE, iterations=3))
    areas = np.bincount(labels.ravel()) * grid.resolution**2
    at_edge = np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    racks = np.setdiff1d(np.flatnonzero(areas > 1), at_edge)
    cells = grid.cells.copy()
    for rack in rng.choice(racks, math.ceil(len(racks) / 5), replace=False):
        where = np.argwhere((labels == rack) & (grid.cells != FREE))
        moved = np.clip(
            where + rng.choice([-1, 1], 2) * round(RACK_SHIFT / grid.resolution), 0, np.array(cells.shape) - 1
        )
        cells[tuple(where.T)] = FREE
        cells[tuple(moved.T)] = grid.cells[tuple(where.T)]
    return replace(grid, cells=cells)


def tour(site: Site, rng: np.random.Generator, people: int = 0, world: OccupancyGrid | None = None) -> str:
    """Shortest routes between random nodes."""
    graph, station = nx.Graph([lane[:2] for lane in site.lanes]), next(iter(site.stations))
    rig, node = rig_at(site, site.starting_pose(station), rng, world), site.stations[station].node
    rig.floor.add_people(people, lanes_of(site))
    errors, misses, lost, course, began = [], [], 0, Course(0, ()), time.process_time()
    for _ in range(TRIPS):
        route = nx.shortest_path(graph, node, str(rng.choice([other for other in graph if other != node])))
        course = Course(course.last + 1, tuple(Waypoint(*site.nodes[stop], VEHICLE.max_speed) for stop in route))
        rig.navigator.follow(course)
        deadline, node = rig.floor.now + 600, route[-1]
        while rig.navigator.status().reached < course.last:
            if rig.floor.now > deadline:
                return f"did not arrive at {node}: {rig.navigator.halted}"
            rig.tick()
            errors.append(error(rig))
            lost += rig.navigator.status().lost
        misses.append(math.dist(rig.pose.point, site.nodes[node]))
    cost = (time.process_time() - began) / len(errors)
    off_lane = shapely.distance(shapely.points(np.array(rig.trail)[:, :2]), shapely.multilinestrings(lanes_of(site)))
    rms = math.sqrt(np.mean(np.square(errors)))
    return (
        f"{rig.floor.now:.0f} s; error {1e3 * rms:.1f} mm RMS; at worst {1e3 * max(errors):.0f} mm of error,"
        f" {1e3 * off_lane.max():.0f} mm off the lane, {1e3 * max(misses):.0f} mm from a goal;"
        f" lost for {lost / 10:.1f} s; {1e3 * cost:.2f} ms a tick"
    )


def kidnappings(site: Site, rng: np.random.Generator) -> str:
    """Carried between two scans from one lane to another, under way, and left there for 10 s."""
    noticed, found, wrong = 0, 0, 0
    for _ in range(TRIALS):
        start, elsewhere = on_a_lane(site, rng), on_a_lane(site, rng)
        while math.dist(start.point, elsewhere.point) < 2:
            elsewhere = on_a_lane(site, rng)
        rig = rig_at(site, start, rng)
        rig.navigator.follow(Course(0, (Waypoint(*start.point, 0.5), Waypoint(*start.compose(Pose(1.0)).point, 0.5))))
        rig.run(1)
        rig.floor.carry(ROBOT, elsewhere)
        noticed += rig.run(2, until=lambda rig=rig: rig.navigator.status().lost)
        rig.run(10)
        if not rig.navigator.status().lost:
            found, wrong = found + (error(rig) < 0.1), wrong + (error(rig) >= 0.1)
    return f"of {TRIALS}: {noticed} noticed within 2 s; {found} found again, {wrong} sure of a wrong place"


def dockings(site: Site, rng: np.random.Generator) -> str:
    """Every other one in reverse, from up to 0.2 m and any angle off the start of the run-in."""
    misses = []
    while len(misses) < TRIALS:
        start, reverse = on_a_lane(site, rng), bool(len(misses) % 2)
        dock = start.compose(Pose(2 * VEHICLE.length, 0.0, math.pi * reverse))
        if site.grid.clearance(np.array([start.point, dock.point])).min() < VEHICLE.radius + 0.35:
            continue
        rig = rig_at(site, start.compose(Pose(*rng.uniform(-0.2, 0.2, 2), rng.uniform(-math.pi, math.pi))), rng)
        rig.navigator.dock(dock, reverse)
        rig.run(90, until=lambda rig=rig: rig.navigator.arrived)
        misses.append(miss(rig.pose, dock))
    return landings(misses)


def dockings_on_course(site: Site, rng: np.random.Generator) -> str:
    """As in a fleet: at the end of a metre of lane; forwards, in reverse, or to any heading, in turn."""
    misses = []
    while len(misses) < TRIALS:
        start, kind = on_a_lane(site, rng), len(misses) % 3
        dock = start.compose(Pose(1.0, 0.0, (0.0, math.pi, rng.uniform(-math.pi, math.pi))[kind]))
        if site.grid.clearance(np.array([start.point, dock.point])).min() < VEHICLE.radius + LANE_MARGIN:
            continue
        rig = rig_at(site, start.compose(Pose(*rng.uniform(-0.03, 0.03, 2))), rng)
        last = Waypoint(*dock.point, VEHICLE.max_speed, reverse=kind == 1, heading=dock.yaw)
        rig.navigator.follow(Course(0, (Waypoint(*start.point, VEHICLE.max_speed), last)))
        is_confirmed = rig.run(90, until=lambda rig=rig: rig.navigator.status().reached == 1)
        misses.append(miss(rig.pose, dock) if is_confirmed else (math.inf, math.inf))
    return landings(misses)


def miss(pose: Pose, dock: Pose) -> tuple[float, float]:
    return math.dist(pose.point, dock.point), math.degrees(abs(wrap(pose.yaw - dock.yaw)))


def landings(misses: list[tuple[float, float]]) -> str:
    landed = sum(distance <= 0.01 and angle <= 1 for distance, angle in misses)
    distance, angle = np.max(misses, axis=0)
    return f"{landed} of {TRIALS} within 1 cm and 1 degree; {1e3 * distance:.1f} mm and {angle:.2f} degrees at worst"


def update_time(site: Site, rng: np.random.Generator) -> str:
    """Every scan moves, weighs and resamples 2000 particles, and is matched and checked."""
    settings, spent = MonteCarloSettings(min_particles=2000, update_distance=1e-6), []
    for _ in range(TRIALS):
        start = on_a_lane(site, rng)
        floor, localiser = Floor(site.grid, VEHICLE, {ROBOT: start}, rng), MonteCarlo(site.grid, start, rng, settings)
        floor.command(ROBOT, Twist(0.5, 0.0))
        for _ in range(20):
            floor.advance(0.1)
            odometry, scan, began = floor.odometry(ROBOT), floor.scan(ROBOT), time.process_time()
            localiser.update(odometry.pose, scan)
            spent.append(time.process_time() - began)
    return f"{1e3 * np.mean(spent):.2f} ms"


def inference_time() -> str:
    controller = Mamdani(DEFAULT)
    seconds = timeit.timeit(lambda: controller.infer(0.4, 1.1, 0.8, 0.6), timer=time.process_time, number=100_000)
    return f"{10 * seconds:.1f} us"


def measure(site: Site, rng: np.random.Generator) -> Iterator[tuple[str, str]]:
    yield "tour", tour(site, rng)
    yield "tour among 30 people", tour(site, rng, people=30)
    for _ in range(REARRANGEMENTS):
        yield "tour with racks moved", tour(site, rng, world=with_racks_moved(site.grid, rng))
    yield "kidnappings", kidnappings(site, rng)
    yield "dockings", dockings(site, rng)
    yield "dockings on a course", dockings_on_course(site, rng)
    yield "update of 2000 particles x 60 beams", update_time(site, rng)
    yield "fuzzy inference", inference_time()


@click.command(help=__doc__)
@click.argument("site", type=click.Path(path_type=Path))
@click.option("--seed", type=click.IntRange(0), default=1)
def main(site: Path, seed: int) -> None:
    try:
        layout = read_site(site)
    except InputError as problem:
        raise click.ClickException(str(problem)) from None
    compile_kernels()
    for name, result in measure(layout, np.random.default_rng(seed)):
        click.echo(f"{name}: {result}")


if __name__ == "__main__":
    main()
