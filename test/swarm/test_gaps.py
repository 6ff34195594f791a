import numpy as np
import pytest
import shapely

from agv_core.geometry import bearing
from agv_core.vehicle import Size
from agv_swarm.roadmap.footprints import Piece, outlines, overlaps


@pytest.mark.parametrize("step", [0.5, 0.001])  # on a lattice, pieces are often in line or end to end
def test_overlaps_agree_with_shapely(step):
    rng, size = np.random.default_rng(1), Size(0.83, 0.57)
    starts = step * np.round(rng.uniform(0, 12, (300, 2)) / step)
    ends = starts + step * np.round(rng.uniform(-2, 2, (300, 2)) * rng.integers(0, 2, (300, 2)) / step)
    pieces = [
        Piece(start, end, bearing(start, end) if number % 2 else None)
        for number, (start, end) in enumerate(zip(map(tuple, starts), map(tuple, ends), strict=True))
    ]
    shapes = outlines(pieces, size)
    gaps = shapely.distance(shapes[:, None], shapes)
    is_clear_cut = abs(gaps - 0.2) > 0.001  # shapely's circles are polygons
    assert (overlaps([[piece] for piece in pieces], size).toarray() == (gaps < 0.2))[is_clear_cut].all()
