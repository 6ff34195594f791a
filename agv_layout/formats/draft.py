"""A site being put together from another tool's file, with a list of what would not carry over."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from agv_core.errors import InputError, unknown
from agv_core.files.sites import LONGEST_LANE, MAX_NODES, SHORTEST_LANE, SPEED_LIMITS
from agv_core.files.station_lists import Spot
from agv_core.geometry import Floats, Point
from agv_core.grid import OccupancyGrid
from agv_core.site import Lane, Site, Station
from agv_core.vehicle import Vehicle
from agv_layout.check.findings import some_of
from agv_layout.formats.curves import corners
from agv_layout.formats.floor_plans import FloorPlan
from agv_swarm.roadmap.checks import MAX_ZONE_WIDTH

SAME_PLACE = 2 * SHORTEST_LANE  # m

Way = tuple[str, str]  # from one node to another


class Choices(NamedTuple):
    """Which part of a file to read, where it has several."""

    level: str | None = None
    fleet: str | None = None  # an RMF graph's number, or a LIF vehicle type
    max_speed: float = Vehicle.max_speed  # of the vehicle, for limits that are given as a share of it


class Rules(NamedTuple):
    max_speed: float = math.inf
    zone: str | None = None
    needs: tuple[str, ...] = ()

    def with_those_of(self, other: "Rules") -> "Rules":
        """Where lanes are drawn over one another, the rules of both hold."""
        needs = tuple(dict.fromkeys(self.needs + other.needs))
        return Rules(min(self.max_speed, other.max_speed), self.zone or other.zone, needs)


class Draft:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.nodes: dict[str, Point] = {}  # several may be at one place
        self.stations: dict[str, Station] = {}
        self.plan = FloorPlan()
        self._ways: dict[Way, Rules] = {}  # one for each direction
        self._standing_for: dict[str, str] = {}  # for each node, the first at its place
        self._squares = defaultdict[tuple[int, int], list[str]](list)
        self._numbers = defaultdict[str, Iterator[int]](lambda: count(1))  # the next for each stem of a name
        self._losses = defaultdict[str, dict[str, None]](dict)

    def lose(self, what: str, where: str) -> None:
        self._losses[what][where] = None

    def losses(self) -> list[str]:
        return [f"{what}: {some_of(places)}" for what, places in self._losses.items()]

    def choose(self, kind: str, names: Collection[str], wanted: str | None, option: str) -> str:
        """The one that is wanted, or else the first."""
        if not names:
            raise InputError(f"has no {kind}", self.file)
        if wanted is not None and wanted not in names:
            raise InputError(unknown(kind, wanted, names), self.file)
        chosen = wanted or next(iter(names))
        for name in names:
            if name != chosen:
                self.lose(f"every {kind} but {chosen} (choose with {option})", name)
        return chosen

    def add_node(self, name: str, point: Point) -> str:
        """Returns the name of the node that stands for all those at its place."""
        if name in self.nodes:
            raise InputError("is given twice", self.file, f"node {name}")
        if len(self.nodes) == MAX_NODES:
            raise InputError(f"has more than the limit of {MAX_NODES} nodes", self.file)
        column, row = (math.floor(value / SAME_PLACE) for value in point)
        near = (other for i in (-1, 0, 1) for j in (-1, 0, 1) for other in self._squares.get((column + i, row + j), ()))
        first = next((other for other in near if math.dist(self.nodes[other], point) < SAME_PLACE), name)
        self.nodes[name], self._standing_for[name] = point, first
        if first == name:
            self._squares[column, row].append(name)
        return first

    def add_way(self, start: str, end: str, rules: Rules, curve: Floats | None = None) -> None:
        """One direction of a lane. A curve is given as closely spaced points, from `start` to `end`."""
        start, end = self._standing_for[start], self._standing_for[end]
        if rules.max_speed < SPEED_LIMITS[0]:
            self.lose(f"speed limits below {SPEED_LIMITS[0]} m/s, which were raised to that", f"{start} - {end}")
        speed = max(rules.max_speed, SPEED_LIMITS[0]) if rules.max_speed <= SPEED_LIMITS[1] else math.inf
        # Both directions of a curve are divided from the same end, so that they share their nodes.
        bends = [] if curve is None else corners(curve) if start < end else corners(curve[::-1])[::-1]
        path = [start, *(self.add_node(self._free_name(f"{start[:100]}~", self.nodes), bend) for bend in bends), end]
        for way in pairwise(path):
            if (length := math.dist(*map(self.nodes.__getitem__, way))) > LONGEST_LANE:
                cause = f"is {length:.0f} m long, and the limit is {LONGEST_LANE:g}; is the file in metres?"
                raise InputError(cause, self.file, f"lane {start} - {end}")
            if way[0] != way[1]:
                self._ways[way] = rules._replace(max_speed=speed).with_those_of(self._ways.get(way, Rules()))

    def add_station(self, name: str, station: Station) -> None:
        if name in self.stations:
            self.lose("station names that are used twice, which were numbered", name)
            name = self._free_name(f"{name[:100]}_", self.stations)
        self.stations[name] = station._replace(node=self._standing_for[station.node])

    def add_spots(self, spots: Mapping[str, Spot]) -> None:
        """Each goes on the lanes, or at the end of a spur from the nearest. It replaces any station of its name."""
        drawn = list(self._ways)
        tree = shapely.STRtree(self._lines(drawn))
        offshoots: dict[frozenset[str], list[Way]] = {}  # the pieces of each drawn lane, and the spurs from them
        for name, spot in spots.items():
            lane = drawn[tree.nearest(point := shapely.Point(spot.point))]
            ways = offshoots.setdefault(frozenset(lane), [lane])
            ways[:] = [way for way in ways if way in self._ways] or self._ways
            lines = self._lines(ways)
            nearest = int(shapely.distance(lines, point).argmin())
            (start, end), (x, y) = ways[nearest], shapely.shortest_line(lines[nearest], point).coords[0]
            mouth = self._divide(start, end, (x, y))
            node = self.add_node(self._free_name("station~", self.nodes), spot.point)
            self.add_way(mouth, node, Rules())
            self.add_way(node, mouth, Rules())
            ways += [(start, mouth), (mouth, end), (mouth, node)]
            self.stations[name] = Station(node, spot.kind, spot.heading)

    def lanes(self) -> list[Lane]:
        lanes: dict[Way, Lane] = {}
        for (start, end), rules in self._ways.items():
            if self._ways.get((end, start)) != rules:
                lanes[start, end] = Lane(start, end, True, *rules)
            elif (end, start) not in lanes:
                lanes[start, end] = Lane(start, end, False, *rules)
        return list(lanes.values())

    def site(self, grid: OccupancyGrid | None = None) -> Site:
        """With no map, one is drawn from the file's walls, if it has any."""
        for zone in set(self._wide_zones()):
            self.lose(f"exclusive zones more than {MAX_ZONE_WIDTH:g} m across", zone)
            self._ways |= {way: rules._replace(zone=None) for way, rules in self._ways.items() if rules.zone == zone}
        used = {node for way in self._ways for node in way} | {station.node for station in self.stations.values()}
        nodes = {name: point for name, point in self.nodes.items() if name in used}
        grid = grid or self.plan.draw(np.array(list(nodes.values())), self.file)
        return Site(grid, nodes, tuple(self.lanes()), self.stations)

    def _divide(self, start: str, end: str, point: Point) -> str:
        middle = self.add_node(self._free_name(f"{start[:100]}~", self.nodes), point)
        for way in ((start, end), (end, start)):
            if rules := self._ways.pop(way, None):
                self.add_way(way[0], middle, rules)
                self.add_way(middle, way[1], rules)
        return middle

    def _wide_zones(self) -> Iterator[str]:
        ends = defaultdict[str, list[Point]](list)
        for way, rules in self._ways.items():
            if rules.zone:
                ends[rules.zone] += map(self.nodes.__getitem__, way)
        return (zone for zone, points in ends.items() if zone_width(points) > MAX_ZONE_WIDTH)

    def _lines(self, ways: list[Way]) -> np.ndarray:
        return shapely.linestrings([[self.nodes[node] for node in way] for way in ways])

    def _free_name(self, stem: str, taken: Collection[str]) -> str:
        return next(name for number in self._numbers[stem] if (name := f"{stem}{number}") not in taken)


def zone_width(points: list[Point]) -> float:
    return 2 * shapely.minimum_bounding_radius(shapely.MultiPoint(points))
