"""A map for a layout that comes without one."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from agv_core.errors import InputError
from agv_core.files.maps import MAX_CELLS
from agv_core.geometry import Floats, Point, Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid

BORDER = 3.0  # m of open floor all round
RESOLUTION = 0.05  # m, or a multiple of that on a large floor
COARSEST = 1.0
WALL = 0.1  # m thick


@dataclass
class FloorPlan:
    walls: list[tuple[Point, Point]] = field(default_factory=list)

    def draw(self, nodes: Floats, file: Path) -> OccupancyGrid:
        """Open floor under the nodes, with the walls on it and one more all round."""
        points = np.concatenate([nodes, np.reshape(self.walls, (-1, 2))])
        low = np.floor(points.min(axis=0) - BORDER)
        size = np.ceil(points.max(axis=0) + BORDER) - low
        resolution = round(RESOLUTION * math.ceil(math.sqrt(size.prod() / (MAX_CELLS / 5)) / RESOLUTION), 2)
        if resolution > COARSEST:
            raise InputError(f"spans {size[0]:.0f} x {size[1]:.0f} m, which is too much; is it in metres?", file)
        columns, rows = np.ceil(size / resolution).astype(int).tolist()
        image = Image.new("L", (columns, rows), FREE)
        draw = ImageDraw.Draw(image)
        draw.rectangle((0, 0, columns - 1, rows - 1), outline=OCCUPIED)
        for wall in self.walls:
            draw.line(((wall - low) / resolution).ravel().tolist(), OCCUPIED, math.ceil(WALL / resolution))
        return OccupancyGrid(np.asarray(image).astype(np.int8), resolution, Pose(*low.tolist()))
