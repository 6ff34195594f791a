"""Draws an occupancy grid from scans whose poses are known."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from agv_core.compiled import kernel
from agv_core.errors import InputError
from agv_core.files.maps import MAX_CELLS
from agv_core.geometry import Floats, Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_nav.slam.views import View

OCCUPIED_SHARE = 0.25  # of the beams that reach a cell must end in it. People who walk by fall short of this.
# Cells beyond a return at which it is counted. A localiser takes a cell's face for the wall, and any cell that a wall
# so much as grazes is occupied: without this, walls would stand most of a cell too near.
DEPTH = 1.0
COARSE = 0.2  # m a cell of a sketch
BORDER = 10  # cells of unknown round what was seen


def draw(views: Sequence[View], resolution: float) -> OccupancyGrid:
    """There must be one view at least."""
    outlines = [pose.transform(outline) for pose, outline in views]
    low = np.min([outline.min(axis=0) for outline in outlines], axis=0) - BORDER * resolution
    high = np.max([outline.max(axis=0) for outline in outlines], axis=0) + BORDER * resolution
    low = np.floor(low / resolution) * resolution
    columns, rows = np.ceil((high - low) / resolution).astype(int).tolist()
    if columns * rows > MAX_CELLS:
        raise InputError(f"the map has more than the limit of {MAX_CELLS:,} cells; use a coarser resolution")

    hits, passes = np.zeros((2, rows, columns), np.float32)
    for outline in outlines:
        _trace((outline - low) / resolution, hits, passes)
    cells = np.full((rows, columns), UNKNOWN, np.int8)
    cells[passes > 0] = FREE
    cells[hits > OCCUPIED_SHARE * (hits + passes)] = OCCUPIED
    return OccupancyGrid(cells, resolution, Pose(*low.tolist()))


def sketch(views: Sequence[View]) -> OccupancyGrid:
    """A coarse grid with thickened walls. Whatever is seen on its free cells clearly contradicts the views."""
    grid = draw(views, COARSE)
    grid.cells[binary_dilation(grid.cells == OCCUPIED, np.ones((3, 3)))] = OCCUPIED
    return grid


@kernel
def _trace(outline: Floats, hits: NDArray[np.float32], passes: NDArray[np.float32]) -> None:
    x, y = outline[0, 0], outline[0, 1]
    for beam in range(1, len(outline)):
        dx, dy = outline[beam, 0] - x, outline[beam, 1] - y
        steps = max(abs(dx), abs(dy))
        # Stop a cell short, or range noise would wear away the wall that the beam ends on.
        for step in range(math.floor(steps) - 1):
            passes[int(y + dy * step / steps), int(x + dx * step / steps)] += 1
        stretch = 1 + DEPTH / max(math.hypot(dx, dy), 1.0)
        hits[int(y + dy * stretch), int(x + dx * stretch)] += 1
