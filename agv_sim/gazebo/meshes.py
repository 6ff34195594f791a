"""A site's walls and floor markings as meshes: one mesh draws and collides far quicker than a thousand boxes."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agv_core.geometry import Floats, Point, Pose, bearing
from agv_core.grid import OCCUPIED, OccupancyGrid


def wall_outlines(grid: OccupancyGrid) -> list[Floats]:
    """Rectangles that cover the occupied cells exactly."""
    return [
        grid.origin.transform(_corners(*box) * grid.resolution) for box in _cover_with_boxes(grid.cells == OCCUPIED)
    ]


def stripe(start: Point, end: Point, width: float) -> Floats:
    along = Pose(*start, bearing(start, end))
    return along.transform(_corners(0, -width / 2, math.dist(start, end), width / 2))


def square(centre: Point, side: float) -> Floats:
    return _corners(-side / 2, -side / 2, side / 2, side / 2) + centre


def write_prisms(outlines: Iterable[Floats], height: float, file: Path) -> None:
    """Raise anticlockwise quadrilaterals from the floor, as a Wavefront OBJ file."""
    with file.open("w", encoding="ascii") as obj:
        for outline in outlines:
            for normal, vertices in _faces(outline, height):
                obj.writelines(f"v {x:.4f} {y:.4f} {z:.4f}\n" for x, y, z in vertices)
                obj.write("vn {:.4f} {:.4f} {:.4f}\n".format(*normal))
                obj.write("f -4//-1 -3//-1 -2//-1\nf -4//-1 -2//-1 -1//-1\n")


def _faces(outline: Floats, height: float) -> Iterator[tuple[tuple[float, ...], list[tuple[float, ...]]]]:
    corners = outline.tolist()
    yield (0, 0, 1), [(*corner, height) for corner in corners]
    for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
        heading = bearing(start, end)
        yield (math.sin(heading), -math.cos(heading), 0), [(*start, 0), (*end, 0), (*end, height), (*start, height)]


def _corners(left: float, bottom: float, right: float, top: float) -> Floats:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], dtype=float)


def _cover_with_boxes(mask: NDArray[np.bool_]) -> Iterator[tuple[int, int, int, int]]:
    """Each run of cells in a row grows upwards for as long as the next row has the same run."""
    began: dict[tuple[int, int], int] = {}
    for row, cells in enumerate(np.pad(mask, ((0, 1), (1, 1)))):
        edges = np.flatnonzero(cells[1:] != cells[:-1]).tolist()
        going_on = {run: began.pop(run, row) for run in zip(edges[::2], edges[1::2], strict=True)}
        yield from ((left, bottom, right, row) for (left, right), bottom in began.items())
        began = going_on
