import numpy as np
import pytest
from PIL import Image

from agv_core.errors import InputError
from agv_core.files.maps import read_map, write_map
from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid


def map_file(folder, pixels, free=0.196, extra=""):
    Image.fromarray(np.array(pixels, np.uint8)).save(folder / "m.png")
    file = folder / "m.yaml"
    file.write_text(
        f"image: m.png\nresolution: 0.5\norigin: [1, 2, 0]\noccupied_thresh: 0.65\nfree_thresh: {free}\n{extra}"
    )
    return file


def test_the_top_row_of_the_image_is_the_far_side_of_the_map(tmp_path):
    grid = read_map(map_file(tmp_path, [[0, 254], [254, 254]]))
    assert grid.walls.tolist() == [[1.25, 2.75]]


def test_unknown_grey_stays_unknown_under_a_generous_threshold(tmp_path):
    assert read_map(map_file(tmp_path, [[205, 254, 0]], free=0.25)).cells.tolist() == [[UNKNOWN, FREE, OCCUPIED]]


@pytest.mark.parametrize(("grey", "extra"), [(205, "mode: scale"), (50, "negate: 1")])
def test_unknown_grey_stays_unknown_in_any_mode_but_not_in_a_mask(tmp_path, grey, extra):
    file = map_file(tmp_path, [[grey]], free=0.25, extra=extra)
    assert (read_map(file).cells.item(), read_map(file, is_mask=True).cells.item()) == (UNKNOWN, FREE)


def test_a_transparent_cell_is_unknown(tmp_path):
    assert read_map(map_file(tmp_path, [[(254, 254, 254, 255), (254, 254, 254, 0)]])).cells.tolist() == [
        [FREE, UNKNOWN]
    ]


def test_negate_swaps_black_and_white(tmp_path):
    assert read_map(map_file(tmp_path, [[255, 0]], extra="negate: 1")).cells.tolist() == [[OCCUPIED, FREE]]


def test_a_written_map_reads_back_the_same(tmp_path):
    cells = np.random.default_rng(0).choice(np.array([FREE, OCCUPIED, UNKNOWN], np.int8), (7, 5))
    write_map(OccupancyGrid(cells, 0.05, Pose(-3.0, 4.0, 0.5)), tmp_path / "out.yaml")
    grid = read_map(tmp_path / "out.yaml")
    assert (grid.cells.tolist(), grid.resolution, grid.origin) == (cells.tolist(), 0.05, (-3, 4, 0.5))


def test_a_damaged_image_is_named(tmp_path):
    file = map_file(tmp_path, [[0]])
    (tmp_path / "m.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"m\.png: not a usable image"):
        read_map(file)
