"""From a site's lanes to stops and moves, spaced for the largest vehicle and timed for one."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

import networkx as nx

from agv_core.geometry import Point
from agv_core.ports import LANE_MARGIN
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.checks import check_fit, check_headings, check_size, widest_zone
from agv_swarm.roadmap.corners import find_roundings
from agv_swarm.roadmap.footprints import oppositions, overlaps, sharing
from agv_swarm.roadmap.lanes import bend, follow_chain, lane_graph, needs_along, neighbours, zones_along, zones_at
from agv_swarm.roadmap.roadmap import Move, Roadmap
from agv_swarm.roadmap.search import Turning, turn_time
from agv_swarm.roadmap.stops import Stops

WORTH_AN_ARC = 0.1  # s that a right-angle turn on the spot has to take


def compile_roadmap(site: Site, vehicle: Vehicle) -> Roadmap:
    """Raises `InputError` where the vehicle does not fit the lanes, or they do not join all the stations."""
    largest = site.largest_vehicle or vehicle.size
    graph = lane_graph(site, turning_radius=largest.radius + LANE_MARGIN)
    check_size(graph, site)
    check_fit(graph, site, vehicle.size)
    stops = Stops(graph, site, largest)
    check_headings(graph, site, stops.no_turning)
    numbers = {point: stop for stop, point in enumerate(stops.points)}
    turns_slowly = math.pi / 2 / vehicle.max_turn_rate >= WORTH_AN_ARC
    roundings = find_roundings(graph, site, largest, stops.areas(stops.paths)) if turns_slowly else {}
    moves = [_move(graph, path, numbers, roundings, vehicle) for path in stops.paths]
    joined = {(move.start, move.end) for move in moves}
    moves += [_the_wrong_way(move) for move in moves if (move.end, move.start) not in joined]
    moves.sort()

    paths = [move.path for move in moves]
    zones = [zones_at(graph, point) for point in stops.points] + [zones_along(graph, path) for path in paths]
    areas = stops.areas(paths)
    return Roadmap(
        site=site,
        vehicle=vehicle,
        stops=stops.points,
        moves=moves,
        no_turning=stops.no_turning,
        roundings=roundings,
        outward=dict(_ways_out(graph, numbers)),
        exclusive=[place for place, its_zones in enumerate(zones) if its_zones],
        areas=areas,
        needs=[frozenset()] * len(stops.points) + [needs_along(graph, path) for path in paths],
        span=max([widest_zone(site), *(move.length for move in moves)]),
        conflicts=overlaps(areas, largest) + sharing(zones),
        oppositions=oppositions([(point,) for point in stops.points] + paths),
    )


def _move(
    graph: nx.DiGraph, path: Sequence[Point], numbers: Mapping[Point, int], rounded: Collection[Point], vehicle: Vehicle
) -> Move:
    lengths = [math.dist(*leg) for leg in pairwise(path)]
    speeds = tuple(min(graph.edges[leg]["speed"], vehicle.max_speed) for leg in pairwise(path))
    driving = sum(length / speed for length, speed in zip(lengths, speeds, strict=True))
    turning = sum(
        turn_time(Turning.of(vehicle), bend(*path[i : i + 3]), path[i + 1] in rounded) for i in range(len(path) - 2)
    )
    return Move(numbers[path[0]], numbers[path[-1]], tuple(path), speeds, sum(lengths), driving + turning)


def _the_wrong_way(move: Move) -> Move:
    return move._replace(start=move.end, end=move.start, path=move.path[::-1], speeds=move.speeds[::-1], wrong_way=True)


def _ways_out(graph: nx.DiGraph, stops: Mapping[Point, int]) -> Iterator[tuple[int, int]]:
    """For each stop in a dead end, the next stop towards its mouth."""
    branches = {point: len(neighbours(graph, point)) for point in graph}
    ends = {point for point, count in branches.items() if count != 2}
    for tip in (point for point in ends if branches[point] == 1):
        chain = follow_chain(graph, tip, neighbours(graph, tip)[0], ends)
        if branches[chain[-1]] > 2:
            yield from pairwise(stops[point] for point in chain if point in stops)
