"""The stages of generating a site."""

import math
from collections.abc import Mapping
from itertools import count

import networkx as nx
import numpy as np

from agv_core.errors import InputError
from agv_core.files.station_lists import Spot
from agv_core.geometry import Point, Pose
from agv_core.grid import FREE, OccupancyGrid
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.generate.bays import choose_bays, reserve, spare_place
from agv_layout.generate.directions import direct, reopen
from agv_layout.generate.floor import Floor
from agv_layout.generate.lines import lay_lines
from agv_layout.generate.network import Network
from agv_layout.generate.racks import find_racks, propose_stations

USUAL_FLEET = 8, 100  # robots, at the least and the most
FLOOR_A_ROBOT = 1000.0  # m2
ROBOTS_A_CHARGER = 4
LANES_ACROSS = 30  # an open floor that is too large to fill with them


def generate_site(
    grid: OccupancyGrid,
    vehicle: Vehicle,
    stations: Mapping[str, Spot],
    robots: int | None = None,
    keepout: OccupancyGrid | None = None,
    keep_one_way: bool = False,
) -> Site:
    """Adds bays until each robot has one, as far as there is room, and load stations if none are given."""
    if not (grid.cells == FREE).any():
        raise InputError("the map has no free cells; are `negate` and the thresholds right?")
    floor = Floor(grid, keepout, vehicle)
    spots = {
        name: spot._replace(point=floor.frame.relative(Pose(*spot.point)).point) for name, spot in stations.items()
    }
    floor.keep_to_one_region([spot.point for spot in spots.values()])
    for name, spot in spots.items():
        if floor.room_at(spot.point) < floor.half_width:
            raise _out_of_reach(name, stations[name].point)
    loads = [spot.point for spot in spots.values() if spot.kind is StationKind.LOAD]
    bays = [spot.point for spot in spots.values() if spot.kind is not StationKind.LOAD]

    area = np.count_nonzero(floor.room > 0) * floor.cell**2
    robots = robots or int(np.clip(area / FLOOR_A_ROBOT, *USUAL_FLEET))
    racks = find_racks(floor)
    new_bays = choose_bays(floor, robots - len(bays), loads + bays, racks)
    reserved, mesh = reserve(floor, bays + new_bays), max(floor.pitch, math.sqrt(area) / LANES_ACROSS)
    lines = [line for axis in (0, 1) for line in lay_lines(floor, axis, reserved, loads, mesh)]
    if not lines:
        raise InputError(f"the map has no room for a lane for a {vehicle.length:g} x {vehicle.width:g} m vehicle")

    network = Network(floor, lines)
    new_loads = [] if loads else propose_stations(floor, network, racks, bays + new_bays)
    for point in [*loads, *new_loads]:
        network.add_station(point)
    network.add_shortcuts(bays + new_bays)
    network.join_parts()
    network.prune()
    network.add_bays(bays + new_bays)
    for _ in range(robots - sum(bay in network.graph for bay in bays + new_bays)):
        if spare := spare_place(floor, network.points_along(network.graph.edges)):
            new_bays.append(spare)
            network.add_bays(bays + new_bays)
    for name, spot in spots.items():
        if spot.point not in network.graph:
            raise _out_of_reach(name, stations[name].point)
    _add_names(spots, *([point for point in points if point in network.graph] for points in (new_loads, new_bays)))
    graph = direct(network.graph, floor.pitch)
    if len(set(loads)) > 1 and not keep_one_way:
        reopen(graph, network.graph, sorted(set(loads)))
    return _site(graph, floor.frame, spots, grid, keepout)


def _out_of_reach(name: str, point: Point) -> InputError:
    cause = (
        f"the vehicle cannot get to ({point[0]:g}, {point[1]:g}); give the place where its centre stands, on free floor"
    )
    return InputError(cause, place=f"station {name}")


def _add_names(spots: dict[str, Spot], loads: list[Point], bays: list[Point]) -> None:
    kinds = [spot.kind for spot in spots.values()]
    chargers = 0 if StationKind.CHARGER in kinds else math.ceil(len(bays) / ROBOTS_A_CHARGER)
    for stem, kind, points in (
        ("rack", StationKind.LOAD, loads),
        ("park", StationKind.PARKING, sorted(bays)[chargers:]),
        ("charger", StationKind.CHARGER, sorted(bays)[:chargers]),
    ):
        names = (name for number in count(1) if (name := f"{stem}_{number}") not in spots)
        spots |= {name: Spot(point, kind) for point, name in zip(points, names, strict=False)}


def _site(
    graph: nx.DiGraph, frame: Pose, spots: dict[str, Spot], grid: OccupancyGrid, keepout: OccupancyGrid | None
) -> Site:
    names = {point: f"n{number}" for number, point in enumerate(sorted(graph))}
    nodes = {name: frame.compose(Pose(*point)).point for point, name in names.items()}
    lanes = tuple(
        Lane(names[start], names[end], one_way=not graph.has_edge(end, start))
        for start, end in sorted(graph.edges)
        if start < end or not graph.has_edge(end, start)
    )
    stations = {name: Station(names[spot.point], spot.kind, spot.heading) for name, spot in spots.items()}
    return Site(grid, nodes, lanes, stations, keepout=keepout)
