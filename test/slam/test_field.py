import numpy as np

from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_nav.mcl import field


def test_tables_that_are_made_in_patches_are_those_made_in_one(monkeypatch):
    cells = np.where(np.random.default_rng(1).random((203, 317)) < 0.001, OCCUPIED, FREE).astype(np.int8)
    cells[50:160, 100:230] = OCCUPIED
    grid = OccupancyGrid(cells, 0.05, Pose())
    whole = field.Field(grid)
    monkeypatch.setattr(field, "PATCH", 1)
    patched = field.Field(grid)
    assert np.array_equal(patched.distances, whole.distances)
    assert np.array_equal(patched.tracking[0], whole.tracking[0])
    assert np.array_equal(patched.searching[0], whole.searching[0])
