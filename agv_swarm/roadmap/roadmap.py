"""The compiled site. Stops and moves are both *places*, numbered in one series with the stops first."""

import math
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse

from agv_core.geometry import Floats, Point, bearing
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.lanes import bend
from agv_swarm.roadmap.search import Network, Turning, times_to, turn_time

REMEMBERED_TIMES = 20_000_000  # numbers in the tables of travel times, in all


class Move(NamedTuple):
    start: int
    end: int
    path: tuple[Point, ...]  # from stop to stop
    length: float
    duration: float  # s at full speed, with the turns along it


class Roadmap:
    def __init__(
        self,
        site: Site,
        vehicle: Vehicle,
        stops: Sequence[Point],
        paths: Sequence[tuple[Point, ...]],
        no_turning: Collection[Point],
        outward: Mapping[Point, Point],
        conflicts: sparse.csr_array,
        oppositions: sparse.csr_array,
    ) -> None:
        """`paths` come in the order of their first stops. `outward` leads from stop to stop out of dead ends."""
        numbers = {point: stop for stop, point in enumerate(stops)}
        turning = Turning.of(vehicle)
        self.site = site
        self.vehicle = vehicle
        self.stops = stops
        self.stations = {name: numbers[site.nodes[station.node]] for name, station in site.stations.items()}
        self.moves = {len(stops) + i: _move(path, numbers, vehicle, turning) for i, path in enumerate(paths)}
        self.places = range(len(stops) + len(paths))
        self.visit_time = vehicle.handling_time + turning.halt  # s that calling at a station adds to a trip
        self.no_turning = frozenset(no_turning)
        self.network = _network(len(stops), list(self.moves.values()), turning)
        self.digest = zlib.crc32(np.round(np.array(stops) * 100).astype("<i8").tobytes() + self.network.ends.tobytes())

        self.conflicts = cache(lambda place: _row(conflicts, place))
        """The places that no other robot may hold together with this one."""
        self.oppositions = cache(lambda move: _row(oppositions, move))
        """The moves that meet this one head on."""
        self.times_to = lru_cache(REMEMBERED_TIMES // len(stops))(self._times_to)
        self._exit = {
            move.start: place for place, move in self.moves.items() if outward.get(move.path[0]) == move.path[-1]
        }

    def exits(self, stop: int) -> range:
        return range(*self.network.first_exit[stop : stop + 2])

    def blocked_by(self, places: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*map(self.conflicts, places))

    def way_out(self, stop: int) -> tuple[int, ...]:
        """The moves that lead out of the dead end that a stop is in, if any."""
        moves = []
        while (move := self._exit.get(stop)) is not None:
            moves.append(move)
            stop = self.moves[move].end
        return tuple(moves)

    def moves_near(self, point: Point, distance: float) -> list[int]:
        return sorted((self._move_tree.query(shapely.Point(point), "dwithin", distance) + len(self.stops)).tolist())

    @cached_property
    def adjacent(self) -> list[set[int]]:
        """For each stop, those one move away in either direction."""
        adjacent: list[set[int]] = [set() for _ in self.stops]
        for move in self.moves.values():
            adjacent[move.start].add(move.end)
            adjacent[move.end].add(move.start)
        return adjacent

    @cached_property
    def longest_move(self) -> float:
        return max((move.length for move in self.moves.values()), default=0.0)

    def _times_to(self, goal: int) -> Floats:
        """Seconds from each stop to the goal on an empty floor, setting off in the best direction."""
        return times_to(self.network, goal)

    @cached_property
    def _move_tree(self) -> shapely.STRtree:
        return shapely.STRtree([shapely.LineString(move.path) for move in self.moves.values()])


def _move(path: tuple[Point, ...], numbers: Mapping[Point, int], vehicle: Vehicle, turning: Turning) -> Move:
    length = sum(math.dist(*leg) for leg in pairwise(path))
    turns = sum(turn_time(turning, bend(*path[i : i + 3])) for i in range(len(path) - 2))
    return Move(numbers[path[0]], numbers[path[-1]], path, length, length / vehicle.max_speed + turns)


def _network(stops: int, moves: Sequence[Move], turning: Turning) -> Network:
    padding = [0.0] * stops
    starts = np.array([*range(stops), *(move.start for move in moves)])
    ends = np.array([*range(stops), *(move.end for move in moves)], "<i8")
    entrances = stops + np.argsort(ends[stops:], kind="stable")
    return Network(
        starts=starts,
        ends=ends,
        durations=np.array(padding + [move.duration for move in moves]),
        first_headings=np.array(padding + [bearing(*move.path[:2]) for move in moves]),
        last_headings=np.array(padding + [bearing(*move.path[-2:]) for move in moves]),
        first_exit=stops + np.searchsorted(starts[stops:], np.arange(stops + 1)),
        entrances=entrances,
        first_entrance=np.searchsorted(ends[entrances], np.arange(stops + 1)),
        turning=turning,
    )


def _row(table: sparse.csr_array, row: int) -> frozenset[int]:
    return frozenset(table.indices[table.indptr[row] : table.indptr[row + 1]].tolist())
