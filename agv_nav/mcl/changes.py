"""Which disputes are changes for good: a rack that has moved is one, and a parked pallet is not."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_nav.company import Company
from agv_nav.mcl.disputes import FIRM, PERIOD, Evidence, Window

Mask = NDArray[np.bool_]

MOVED_AFTER = 120 // PERIOD  # for which a wall must be gone, and a surface near where it was must stand
BUILT_AFTER = 3600 // PERIOD  # for which any other surface must stand
SMALLEST_RACK = 2.0  # m long. No pallet, trolley or vehicle of ours is.
SMALLEST_LOSS = 0.2  # m of wall
NEAR = 3.0  # m
NEIGHBOURHOOD = 0.3  # m
TOUCHING = 0.15  # m between cells of one thing


def widened(window: Window, cells: int) -> Window:
    rows, columns = (slice(max(span.start - cells, 0), span.stop + cells) for span in window)
    return rows, columns


def revised(
    original: OccupancyGrid, cells: NDArray[np.int8], evidence: Evidence, window: Window, company: Company
) -> NDArray[np.int8]:
    """The window's part of `cells`, which are the original's with all that has been learned so far."""
    cell, was, now = original.resolution, original.cells[window], cells[window].copy()
    scores, ages = evidence.scores[window], evidence.ages[window]

    def lasted(disputed: Mask, periods: int) -> Mask:
        """Beams hit cells by chance, so one that has lasted speaks for its neighbours."""
        return disputed & _grown(disputed & (ages >= periods), NEIGHBOURHOOD, cell)

    empty, standing = lasted(scores < 0, MOVED_AFTER), lasted((scores >= FIRM) & (now != OCCUPIED), MOVED_AFTER)
    where = np.argwhere(standing)[:, ::-1] + (window[1].start + 0.5, window[0].start + 0.5)
    standing[standing] = ~company.covers(original.origin.transform(where * cell))

    # What was learned before counts towards a thing's size, or the last corner of a rack would pass for a pallet.
    learned = (now == OCCUPIED) & (was != OCCUPIED)
    lost = _large((empty & (now == OCCUPIED)) | ((was == OCCUPIED) & (now == FREE)), SMALLEST_LOSS, cell) > 0
    near_loss = _grown(lost, NEAR, cell)
    racks = _large(standing | learned, SMALLEST_RACK, cell)
    lasting = np.isin(racks, racks[near_loss]) | lasted(standing, BUILT_AFTER)
    now[empty & (lost | learned | (near_loss & (now == UNKNOWN)))] = FREE
    now[standing & (racks > 0) & lasting] = OCCUPIED
    return now


def _large(mask: Mask, least: float, cell: float) -> NDArray[np.int32]:
    """A number for the cells of each thing that is at least so many metres across, and 0 for all others."""
    labels = ndimage.label(_grown(mask, TOUCHING / 2, cell))[0] * mask
    sizes = [math.hypot(*(span.stop - span.start for span in box)) * cell for box in ndimage.find_objects(labels)]
    return labels * (np.array([0.0, *sizes]) >= least)[labels]


def _grown(mask: Mask, metres: float, cell: float) -> Mask:
    return ndimage.maximum_filter(mask, 2 * math.ceil(metres / cell) + 1)
