"""Places to park, which are chosen before the lanes so that those can go round them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from agv_core.geometry import Floats, Point
from agv_layout.generate.floor import Floor, Mask, spans

OFF_THE_WALL = 0.15  # m beyond what turning takes
FURTHEST = 2  # pitches from the lanes to a spare place
LANES_PAST = 2  # for which there should be room in front of a bay


def choose_bays(floor: Floor, count: int, stations: Sequence[Point], racks: Mask) -> list[Point]:
    """In rows along straight walls, near the middle of the work. There may be room for fewer than `count`."""
    if count <= 0 or not len(candidates := np.concatenate([_along_walls(floor, axis, racks) for axis in (0, 1)])):
        return []
    points, drawbacks = candidates[:, :2], candidates[:, 2]
    work = racks if racks.any() else floor.room >= floor.reach
    middle = np.mean(stations, axis=0) if stations else np.array(ndimage.center_of_mass(work)[::-1]) * floor.cell
    if stations:
        drawbacks[cKDTree(stations).query(points)[0] < 2 * floor.pitch] = math.inf
    order = np.lexsort((np.hypot(*(points - middle).T), drawbacks))
    points, bays = points[order[np.isfinite(drawbacks[order])]], list[Point]()
    while len(points) and len(bays) < count:
        bays.append((float(points[0, 0]), float(points[0, 1])))
        # In a row they may be close. Across an aisle or round a corner, they would take each other's way out.
        offsets = np.sort(abs(points - points[0]), axis=1)
        points = points[offsets[:, 1] >= np.where(offsets[:, 0] < floor.reach / 2, 1, LANES_PAST + 1) * floor.pitch]
    return bays


def spare_place(floor: Floor, lanes: Floats) -> Point | None:
    """Of the places that are out of the way of these points along the lanes, the one nearest to them."""
    step = math.ceil(OFF_THE_WALL / floor.cell)
    points = (step * np.argwhere(floor.room[::step, ::step] >= floor.reach)[:, ::-1] + 0.5) * floor.cell
    gaps = cKDTree(lanes).query(points, distance_upper_bound=FURTHEST * floor.pitch)[0]
    gaps[gaps < floor.least_pitch + floor.cell] = math.inf
    return (float(points[gaps.argmin(), 0]), float(points[gaps.argmin(), 1])) if np.isfinite(gaps).any() else None


def reserve(floor: Floor, bays: Sequence[Point]) -> Mask:
    """The cells from which a lane would be too near a bay."""
    reserved, reach = np.zeros_like(floor.blocked), math.ceil(floor.least_pitch / floor.cell)
    for row, column in zip(*floor.cells_at(list(bays)), strict=True):
        reserved[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1] = True
    return reserved


def _along_walls(floor: Floor, axis: int, racks: Mask) -> Floats:
    """Rows of x, y and a rank, which is higher in front of a rack, and higher still where only one lane gets past."""
    turned = (cells.T if axis else cells for cells in (floor.room >= floor.reach, floor.blocked, racks))
    is_turnable, blocked, racks = turned
    below, above = spans(is_turnable)
    off, flat, ahead = (round(length / floor.cell) for length in (OFF_THE_WALL, floor.least_pitch, 1.5 * floor.reach))
    lanes_past = np.where(is_turnable, (below + above - off) * floor.cell / floor.pitch, 0).astype(np.int16)
    # The wall has to go on to either side, or the bay would stand in a door or the mouth of an aisle.
    is_near_wall = ndimage.maximum_filter1d(blocked, 2 * (ahead + off) + 1, axis=0)
    lanes_past = ndimage.minimum_filter1d(np.where(is_near_wall, lanes_past, 0), 2 * flat + 1, axis=1)
    rows, columns = np.nonzero((lanes_past > 0) & (np.minimum(below, above) == off))
    at_a_rack = ndimage.maximum_filter1d(racks, 2 * (ahead + off) + 1, axis=0)[rows, columns]
    ranks = at_a_rack + 2 * (lanes_past[rows, columns] < LANES_PAST)
    return np.column_stack([*((index + 0.5) * floor.cell for index in (columns, rows)[:: -1 if axis else 1]), ranks])
