"""Racks, and stations along them for a site that comes with none."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from agv_core.geometry import Point
from agv_layout.generate.floor import Floor, Mask
from agv_layout.generate.lines import COMFORT
from agv_layout.generate.network import Network

SHORTEST_RACK = 1.0  # m; anything less is a pillar
DEEPEST_RACK = 3.0  # m
SPACING = 4.0  # m between stations, at the least
MOST_STATIONS = 200
FEWEST_STATIONS = 6  # below which plain walls are used as well


def find_racks(floor: Floor) -> Mask:
    """Obstacles that stand free of the outer wall, or that jut out from it with floor on both sides."""
    outer_wall = ndimage.label(floor.blocked, np.ones((3, 3)))[0] == 1
    depth = 2 * round(DEEPEST_RACK / floor.cell / 2) + 1
    cores = ndimage.minimum_filter(np.pad(outer_wall, depth, constant_values=True), depth)
    is_solid = ndimage.maximum_filter(cores, depth)[depth:-depth, depth:-depth]
    labels, _ = ndimage.label(floor.blocked & ~is_solid, np.ones((3, 3)))
    lengths = [max(side.stop - side.start for side in box) * floor.cell for box in ndimage.find_objects(labels)]
    is_rack = np.array([0.0, *lengths]) >= SHORTEST_RACK
    return is_rack[labels]


def propose_stations(floor: Floor, network: Network, racks: Mask, bays: Sequence[Point]) -> list[Point]:
    """Points on the lanes that have a rack alongside, spread evenly."""
    places = [place for place in network.standing_places() if floor.room_at(place[0]) >= floor.half_width]
    points, sideways = np.reshape(places, (-1, 2, 2)).transpose(1, 0, 2)
    reach = floor.reach + COMFORT + floor.least_pitch / 2
    across = points[:, None] + sideways[:, None] * np.arange(-reach, reach, floor.cell)[:, None]
    cells = floor.cells_at(across)
    chosen: list[Point] = []
    for beside in (racks, floor.blocked, np.ones_like(racks)):
        if len(chosen) < (FEWEST_STATIONS if beside is floor.blocked else 2):
            is_beside = beside[cells].reshape(across.shape[:2]).any(axis=1)
            chosen += _spread(points[is_beside], [*bays, *chosen])
    return sorted(chosen)


def _spread(points: np.ndarray, taken: Sequence[Point]) -> list[Point]:
    """Each next one is the furthest from all before it."""
    gaps, chosen = np.full(len(points), math.inf), list[Point]()
    for point in taken:
        gaps = np.minimum(gaps, np.hypot(*(points - point).T))
    while len(chosen) < MOST_STATIONS and gaps.max(initial=0) >= SPACING:
        x, y = points[gaps.argmax()].tolist()
        chosen.append((x, y))
        gaps = np.minimum(gaps, np.hypot(*(points - (x, y)).T))
    return chosen
