"""Small sites, written as a few points and the lanes between them."""

from itertools import pairwise

import numpy as np

from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.order import Order
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.scenario import RadioModel, Release, Scenario, Sensing

RESOLUTION = 0.05
BORDER = 2.0


def make_site(nodes, two_way=(), one_way=(), loads="", parking="", walls=()):
    """Nodes have one-letter names, so "abc" is a chain of lanes. Walls are (x0, y0, x1, y1), inside an outer wall."""
    corners = np.array(list(nodes.values()))
    low, high = corners.min(axis=0) - BORDER, corners.max(axis=0) + BORDER
    cells = np.pad(np.full(np.rint((high - low) / RESOLUTION).astype(int)[::-1] - 2, FREE, np.int8), 1)
    cells[[0, -1]] = cells[:, [0, -1]] = OCCUPIED
    for wall in walls:
        (x0, y0), (x1, y1) = np.rint((np.reshape(wall, (2, 2)) - low) / RESOLUTION).astype(int)
        cells[y0:y1, x0:x1] = OCCUPIED
    lanes = [Lane(*ends) for chain in two_way for ends in pairwise(chain)]
    lanes += [Lane(*ends, one_way=True) for chain in one_way for ends in pairwise(chain)]
    stations = {name: Station(name) for name in loads} | {name: Station(name, StationKind.PARKING) for name in parking}
    points = {name: (float(x), float(y)) for name, (x, y) in nodes.items()}
    return Site(OccupancyGrid(cells, RESOLUTION, Pose(*low.tolist())), points, tuple(lanes), stations)


def make_scenario(site, robots, orders, **changes):
    """Robots are named after the stations where they start. Orders are "ab", from a to b, all released at once."""
    releases = tuple(Release(0.0, Order(f"{i}_{ends}", *ends)) for i, ends in enumerate(orders))
    settings = {"duration": 400.0, "sensing": Sensing.IDEAL, "radio": RadioModel(loss=0.1, delay=0.02)} | changes
    return Scenario(site, settings.pop("vehicle", Vehicle()), {name: name for name in robots}, releases, **settings)
