"""Warehouses of any size at one density: halls of ten robots in a square, with streets between them."""

import math
from collections.abc import Iterator
from itertools import count, pairwise, takewhile
from random import Random

import numpy as np

from agv_core.geometry import Point, Pose
from agv_core.grid import FREE, OccupancyGrid
from agv_core.order import Order
from agv_core.site import Lane, Site, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.scenario import RadioModel, Release, Scenario, Sensing
from agv_sim.warehouse import SECONDS_AN_ORDER, generate_site

ROBOTS_A_HALL = 10
PITCH = 27.0  # m from one hall to the next
STREETS = 21.0, 24.0  # x in a hall of the lanes that go north and south
LEAVING = 0.2  # of the orders, that go to the next hall
RUSH, RUSH_LASTS = 4, 12.0  # times as many orders come for these first seconds, so that the fleet is soon at work

Hall = tuple[int, int]


def campus(robots: int, seconds: float, seed: int) -> Scenario:
    """Each robot has as much floor and as many orders, whatever the size of the fleet."""
    side = math.ceil(math.sqrt(robots / ROBOTS_A_HALL))
    halls = [divmod(number, side) for number in range(math.ceil(robots / ROBOTS_A_HALL))]
    hall = generate_site(aisles=6)
    bays = [name for name, station in hall.stations.items() if station.kind is StationKind.PARKING][:ROBOTS_A_HALL]
    starts = [_named(at, bay) for at in halls for bay in bays][:robots]
    return Scenario(
        site=_site(hall, halls, side),
        vehicle=Vehicle(),
        robots={f"agv_{number}": bay for number, bay in enumerate(starts, start=1)},
        orders=tuple(takewhile(lambda release: release.time < seconds, _orders(hall, halls, robots, Random(seed)))),
        duration=seconds,
        sensing=Sensing.IDEAL,
        radio=RadioModel(range=30.0, loss=0.1, delay=0.02),
    )


def _site(hall: Site, halls: list[Hall], side: int) -> Site:
    nodes = {_named(at, name): _placed(at, point) for at in halls for name, point in hall.nodes.items()}
    lanes = [
        lane._replace(start=_named(at, lane.start), end=_named(at, lane.end)) for at in halls for lane in hall.lanes
    ]
    names = {point: name for name, point in nodes.items()}
    for street in _streets(hall, halls):
        ends = [names.setdefault(point, str(point)) for point in street]
        lanes += [Lane(start, end, one_way=True) for start, end in pairwise(ends)]
    stations = {
        _named(at, name): station._replace(node=_named(at, station.node))
        for at in halls
        for name, station in hall.stations.items()
    }
    floor = OccupancyGrid(np.full((round(side * PITCH) + 10,) * 2, FREE, np.int8), 1.0, Pose(-5.0, -5.0))
    return Site(floor, {name: point for point, name in names.items()}, tuple(lanes), stations)


def _streets(hall: Site, halls: list[Hall]) -> Iterator[list[Point]]:
    """A hall's four cross lanes go on eastwards, over a pair of streets, into the next hall."""
    east = max(x for x, _ in hall.nodes.values())
    lanes = ((hall.nodes[lane.start], hall.nodes[lane.end]) for lane in hall.lanes if lane.one_way)
    eastwards = {start[1]: end[0] > start[0] for start, end in lanes if start[1] == end[1]}
    for row, column in halls:
        for y, is_eastwards in eastwards.items():
            xs = [east, *STREETS, *[PITCH] * ((row, column + 1) in halls)]
            yield [_placed((row, column), (x, y)) for x in xs][:: 1 if is_eastwards else -1]
        ys = sorted(eastwards) + [PITCH + min(eastwards)] * ((row + 1, column) in halls)
        for x, direction in zip(STREETS, (1, -1), strict=True):
            yield [_placed((row, column), (x, y)) for y in ys][::direction]


def _orders(hall: Site, halls: list[Hall], robots: int, rng: Random) -> Iterator[Release]:
    docks, racks = ([name for name in hall.stations if name.startswith(kind)] for kind in ("dock", "rack"))
    time = 0.0
    for number in count(1):
        here = rng.choice(halls)
        beside = [at for at in halls if math.dist(at, here) == 1]
        there = rng.choice(beside) if beside and rng.random() < LEAVING else here
        ends = [_named(here, rng.choice(docks)), _named(there, rng.choice(racks))]
        rng.shuffle(ends)
        yield Release(round(time, 1), Order(f"order_{number}", *ends))
        time += rng.expovariate(robots / SECONDS_AN_ORDER * (RUSH if time < RUSH_LASTS else 1))


def _named(hall: Hall, name: str) -> str:
    return f"{name}/{hall[0]}.{hall[1]}"


def _placed(hall: Hall, point: Point) -> Point:
    return round(point[0] + PITCH * hall[1], 2), round(point[1] + PITCH * hall[0], 2)
