"""Maps in the format of ROS's map_server: a YAML file that names an image."""

from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image

from agv_core.errors import InputError
from agv_core.files.document import read_document
from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid

MAX_CELLS = 80_000_000
UNKNOWN_GREY = 205  # what map savers paint unseen cells. Common values of `free_thresh` would read it as free.


def read_map(file: Path, is_mask: bool = False) -> OccupancyGrid:
    """In one of Nav2's filter masks, the unknown grey is a grey like any other."""
    fields = read_document(file).fields(
        ("image", "resolution", "origin", "occupied_thresh", "free_thresh"), ("negate", "mode")
    )
    resolution = fields["resolution"].number(0.001, 10)
    origin = Pose(*fields["origin"].numbers("x", "y", "yaw"))
    occupied = fields["occupied_thresh"].number(0, 1)
    free = fields["free_thresh"].number(0, occupied)
    mode = fields["mode"].keyword(("trinary", "scale", "raw"), "mode") if "mode" in fields else "trinary"
    negate = "negate" in fields and fields["negate"].flag()

    grey, alpha = _read_image(fields["image"].path())
    by_grey, unseen = _cell_by_grey(mode, negate, free, occupied), 255 - UNKNOWN_GREY if negate else UNKNOWN_GREY
    if mode != "raw" and not is_mask and by_grey[unseen] != OCCUPIED:
        by_grey[unseen] = UNKNOWN
    cells = by_grey[grey]
    cells[alpha < 255] = UNKNOWN
    return OccupancyGrid(np.ascontiguousarray(cells[::-1]), resolution, origin)


def write_map(grid: OccupancyGrid, file: Path) -> None:
    """Write the YAML file, and its image beside it."""
    image = file.with_suffix(".pgm")
    map_image(grid).save(image)
    description = {
        "image": image.name,
        "mode": "trinary",
        "resolution": float(grid.resolution),
        "origin": [round(float(value), 6) for value in grid.origin],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # just under the unknown grey, so that every map_server keeps it unknown
    }
    file.write_text(yaml.safe_dump(description, sort_keys=False, default_flow_style=None), encoding="utf-8")


def map_image(grid: OccupancyGrid) -> Image.Image:
    """In the greys of ROS's map saver."""
    grey = np.full(grid.cells.shape, UNKNOWN_GREY, np.uint8)
    grey[grid.cells == FREE] = 254
    grey[grid.cells == OCCUPIED] = 0
    return Image.fromarray(grey[::-1])


def _read_image(file: Path) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    try:
        with Image.open(file) as image:
            if image.width * image.height > MAX_CELLS:
                raise Image.DecompressionBombError(f"it has more than {MAX_CELLS:,} cells")
            # Pillow's own conversion clips 16-bit greys instead of scaling them.
            eight_bit = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)) if image.mode[0] == "I" else image
            pixels = np.asarray(eight_bit.convert("LA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"not a usable image: {error}", file) from None
    return pixels[..., 0], pixels[..., 1]


def _cell_by_grey(mode: str, negate: bool, free: float, occupied: float) -> NDArray[np.int8]:
    grey = np.arange(256)
    if mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    occupancy = grey / 255 if negate else 1 - grey / 255
    between = np.rint(np.interp(occupancy, (free, occupied), (FREE, OCCUPIED))) if mode == "scale" else UNKNOWN
    return np.select([occupancy > occupied, occupancy < free], [OCCUPIED, FREE], between).astype(np.int8)
