"""The compiled site. Stops and moves are both *places*, numbered in one series with the stops first."""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse import csgraph

from agv_core.geometry import Floats, Ints, Point, bearing
from agv_core.site import Site, StationKind
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap.access import Access
from agv_swarm.roadmap.footprints import Piece
from agv_swarm.roadmap.search import Network, Turning, times_to

REMEMBERED_TIMES = 20_000_000  # numbers in the tables of travel times, in all


class Move(NamedTuple):
    start: int
    end: int
    path: tuple[Point, ...]  # from stop to stop
    speeds: tuple[float, ...]  # the limit on each leg
    length: float
    duration: float  # s at those speeds, with the turns along it
    wrong_way: bool = False  # against a one-way lane, which only a closure can call for


class Roadmap:
    def __init__(
        self,
        site: Site,
        vehicle: Vehicle,
        stops: Sequence[Point],
        moves: Sequence[Move],
        no_turning: Collection[Point],
        roundings: Mapping[Point, float],
        outward: Mapping[int, int],
        exclusive: Collection[int],
        areas: Sequence[Sequence[Piece]],
        needs: Sequence[frozenset[str]],
        span: float,
        conflicts: sparse.csr_array,
        oppositions: sparse.csr_array,
    ) -> None:
        """`moves` come in the order of their starts. `outward` leads from stop to stop out of dead ends."""
        numbers = {point: stop for stop, point in enumerate(stops)}
        turning = Turning.of(vehicle)
        self.site = site
        self.vehicle = vehicle
        self.largest = site.largest_vehicle or vehicle.size  # which the places are spaced for
        self.stops = stops
        self.stations = {name: numbers[site.nodes[station.node]] for name, station in site.stations.items()}
        self.bay_headings = {
            self.stations[name]: station.heading
            for name, station in site.stations.items()
            if station.kind is not StationKind.LOAD and station.heading is not None
        }
        self.moves = dict(enumerate(moves, start=len(stops)))
        self.places = range(len(stops) + len(moves))
        self.visit_time = vehicle.handling_time + turning.halt  # s that calling at a station adds to a trip
        self.no_turning = frozenset(no_turning)
        self.roundings = roundings  # for each corner with room for an arc, how far before it that begins
        self.exclusive = frozenset(exclusive)  # the places in zones
        self.span = span  # m across the longest move or the widest zone
        self.all_lanes = _network(len(stops), moves, [point in roundings for point in stops], turning)
        self.access = Access(site, self.all_lanes, self.stations.values(), areas, needs)
        self.open_places = self.access.open_to(vehicle.size, vehicle.capabilities)  # to this vehicle
        self.network = self.all_lanes._replace(barred=self.all_lanes.wrong_way | ~self.open_places)
        # Robots may differ. They must agree on the places, and on what each takes up.
        shape = np.round(100 * np.array([*stops, self.largest]))
        self.digest = zlib.crc32(
            np.concatenate([shape.ravel(), self.network.ends, sorted(exclusive)]).astype("<i8").tobytes()
        )

        self.conflicts = cache(lambda place: _row(conflicts, place))
        """The places that no other robot may hold together with this one."""
        self.oppositions = cache(lambda move: _row(oppositions, move))
        """The moves that meet this one head on."""
        self.times_to = lru_cache(REMEMBERED_TIMES // len(stops))(self._times_to)
        self._exit = {move.start: place for place, move in self.moves.items() if outward.get(move.start) == move.end}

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

    def wrong_ways_round(self, closed: Collection[int]) -> Ints:
        """The wrong-way moves that rejoin the stops which closing some moves would trap or cut off."""
        network, count = self.network, len(self.stops)
        usable = ~network.barred
        usable[list(closed)] = False
        links = sparse.csr_array((usable[usable], (network.starts[usable], network.ends[usable])), (count, count))
        _, parts = csgraph.connected_components(links, connection="strong")
        return np.flatnonzero(network.wrong_way & self.open_places & (parts[network.starts] != parts[network.ends]))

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

    def _times_to(self, goal: int) -> Floats:
        """Seconds from each stop to the goal on an empty floor, setting off in the best direction."""
        return times_to(self.network, goal)

    @cached_property
    def _move_tree(self) -> shapely.STRtree:
        return shapely.STRtree([shapely.LineString(move.path) for move in self.moves.values()])


def _network(stops: int, moves: Sequence[Move], rounded: list[bool], turning: Turning) -> Network:
    padding = [0.0] * stops
    starts = np.array([*range(stops), *(move.start for move in moves)])
    ends = np.array([*range(stops), *(move.end for move in moves)])
    entrances = stops + np.argsort(ends[stops:], kind="stable")
    wrong_way = np.array([False] * stops + [move.wrong_way for move in moves])
    return Network(
        starts=starts,
        ends=ends,
        durations=np.array(padding + [move.duration for move in moves]),
        first_headings=np.array(padding + [bearing(*move.path[:2]) for move in moves]),
        last_headings=np.array(padding + [bearing(*move.path[-2:]) for move in moves]),
        wrong_way=wrong_way,
        barred=wrong_way,
        rounded=np.array(rounded),
        first_exit=stops + np.searchsorted(starts[stops:], np.arange(stops + 1)),
        entrances=entrances,
        first_entrance=np.searchsorted(ends[entrances], np.arange(stops + 1)),
        turning=turning,
    )


def _row(table: sparse.csr_array, row: int) -> frozenset[int]:
    return frozenset(table.indices[table.indptr[row] : table.indptr[row + 1]].tolist())
