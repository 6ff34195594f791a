"""The built-in warehouse, generated at any size.

One-way aisles run between the racks, joined at each end by a lane in each direction. Docks open off the south
end, and parking bays off the north.
"""

import math
from collections.abc import Iterator
from itertools import count, islice, pairwise
from random import Random

import numpy as np

from agv_core.geometry import Point, Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_core.order import Order
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.scenario import RadioModel, Release, Scenario, Sensing

# All in metres.
AISLE_PITCH = 3.6
RACK_DEPTH = 1.2
BAY_PITCH = 3.0
LANE_GAP = 1.5
SPUR = 2.0
BORDER = 1.6
RESOLUTION = 0.05

SECONDS_AN_ORDER = 90.0  # of one robot's time, at which the fleet is busy and keeps up


def generate_warehouse(
    robots: int = 6, orders: int = 30, seed: int = 0, sensing: Sensing = Sensing.LIDAR, site: Site | None = None
) -> Scenario:
    """A shift in a warehouse that suits the size of the fleet, or at a site that has parking for it."""
    site = site or generate_site(aisles=max(4, 2 * math.ceil((robots + 1) / 4)))
    bays = [name for name, station in site.stations.items() if station.kind is not StationKind.LOAD]
    releases = tuple(islice(order_stream(site, SECONDS_AN_ORDER / robots, Random(seed)), orders))
    return Scenario(
        site=site,
        vehicle=Vehicle(),
        robots={f"agv_{number}": bay for number, bay in enumerate(bays[:robots], start=1)},
        orders=releases,
        duration=round(2 * orders * SECONDS_AN_ORDER / robots + 600),
        sensing=sensing,
        radio=RadioModel(range=30.0, loss=0.1, delay=0.02),
    )


def order_stream(site: Site, mean_gap: float, rng: Random) -> Iterator[Release]:
    """Endless orders at random times, between a dock and a rack, or between any two stations if there are no docks."""
    stations = [name for name, station in site.stations.items() if station.kind is StationKind.LOAD]
    docks = [name for name in stations if name.startswith("dock")]
    racks = [name for name in stations if not name.startswith("dock")] if docks else []
    docks, in_order, time = docks or stations, sorted(stations), 0.0
    for number in count(1):
        dock = rng.choice(docks)
        other = rng.randrange(len(racks) or len(stations) - 1)
        ends = [dock, racks[other] if racks else in_order[other + (in_order[other] >= dock)]]
        rng.shuffle(ends)
        yield Release(round(time, 1), Order(f"order_{number:03}", ends[0], ends[1]))
        time += rng.expovariate(1 / mean_gap)


def generate_site(aisles: int = 4, bays: int = 4) -> Site:
    """`aisles` is even, and each has `bays` rack stations. There are 2 x aisles - 1 places to park."""
    length = (bays + 1) * BAY_PITCH
    columns = [round(i * AISLE_PITCH / 2, 2) for i in range(2 * aisles - 1)]  # the aisles, and the racks between them
    levels = [-LANE_GAP, 0.0, *(BAY_PITCH * bay for bay in range(1, bays + 1)), length, length + LANE_GAP]
    layout = _Layout()
    for y, eastwards in ((-LANE_GAP, True), (0.0, False), (length, True), (length + LANE_GAP, False)):
        layout.add_lane([(x, y) for x in columns][:: 1 if eastwards else -1], one_way=True)
    for aisle, x in enumerate(columns[::2]):
        layout.add_lane([(x, y) for y in levels[1:-1]][:: 1 if aisle % 2 == 0 else -1], one_way=True)
        layout.add_lane([(x, y) for y in levels[:2]], one_way=False)
        layout.add_lane([(x, y) for y in levels[-2:]], one_way=False)
        for bay, y in enumerate(levels[2:-2], start=1):
            layout.add_station(f"rack_{aisle + 1}_{bay}", (x, y), StationKind.LOAD)
    for number, x in enumerate(columns[1::2], start=1):
        layout.add_spur(f"dock_{number}", (x, levels[0]), -SPUR, StationKind.LOAD)
    for number, x in enumerate(columns, start=1):
        layout.add_spur(f"park_{number}", (x, levels[-1]), SPUR, StationKind.PARKING)
    return Site(_draw_map(columns, length), layout.nodes(), tuple(layout.lanes), layout.stations)


class _Layout:
    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        self.stations: dict[str, Station] = {}
        self._names: dict[Point, str] = {}

    def nodes(self) -> dict[str, Point]:
        return {name: point for point, name in self._names.items()}

    def add_lane(self, points: list[Point], one_way: bool) -> None:
        self.lanes += [Lane(self._node(start), self._node(end), one_way) for start, end in pairwise(points)]

    def add_station(self, name: str, point: Point, kind: StationKind) -> None:
        self.stations[name] = Station(self._node(point), kind)

    def add_spur(self, name: str, mouth: Point, north: float, kind: StationKind) -> None:
        end = mouth[0], mouth[1] + north
        self.add_lane([mouth, end], one_way=False)
        self.add_station(name, end, kind)

    def _node(self, point: Point) -> str:
        return self._names.setdefault(point, f"n{len(self._names)}")


def _draw_map(columns: list[float], length: float) -> OccupancyGrid:
    west, east = -BORDER - RACK_DEPTH / 2, columns[-1] + BORDER + RACK_DEPTH / 2
    south, north = -LANE_GAP - SPUR - BORDER, length + LANE_GAP + SPUR + BORDER
    origin = Pose(round(west - 0.5, 2), round(south - 0.5, 2))
    cells = np.full([round((extent + 1) / RESOLUTION) for extent in (north - south, east - west)], UNKNOWN, np.int8)

    def fill(value: int, x0: float, y0: float, x1: float, y1: float, inset: float = 0.0) -> None:
        first_row, last_row = (round((y - origin.y) / RESOLUTION) for y in (y0 + inset, y1 - inset))
        first_column, last_column = (round((x - origin.x) / RESOLUTION) for x in (x0 + inset, x1 - inset))
        cells[first_row:last_row, first_column:last_column] = value

    def block(x0: float, y0: float, x1: float, y1: float) -> None:
        fill(OCCUPIED, x0, y0, x1, y1)
        fill(UNKNOWN, x0, y0, x1, y1, inset=2 * RESOLUTION)

    fill(OCCUPIED, west, south, east, north, inset=-2 * RESOLUTION)
    fill(FREE, west, south, east, north)
    for number, x in enumerate(columns[1::2]):
        # The gap in each rack is at another place, so that no two aisles look alike to a scanner.
        gap = 2.5 + (length - 5.8) * (number * 0.618 % 1)
        block(x - RACK_DEPTH / 2, 1.2, x + RACK_DEPTH / 2, gap)
        block(x - RACK_DEPTH / 2, gap + 0.8, x + RACK_DEPTH / 2, length - 1.2)
    for x in columns[::2]:
        block(x - 0.2, south, x + 0.2, south + 2.0)  # between the docks
    for x, share in ((west, 0.3), (west, 0.8), (east - 0.4, 0.15), (east - 0.4, 0.55)):
        block(x, share * length, x + 0.4, share * length + 0.4)  # pillars
    return OccupancyGrid(cells, RESOLUTION, origin)
