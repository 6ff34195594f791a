import math
import zlib

import numpy as np
import pytest

from agv_core.blob import Blob
from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.grid import OCCUPIED
from agv_nav.company import Company
from agv_nav.mcl.field import Field
from agv_nav.mcl.upkeep import Upkeep
from agv_sim.floor import Floor

from support.driving import AGV, room

FIXED = (0, 8, 4, 10), (7, 8.5, 8, 9), (11, 0, 16, 1.5), (13, 8, 14, 10)
RACK, MOVED_RACK = (5, 2, 9, 3), (5.4, 1.5, 9.4, 2.5)
PALLET = 10, 6, 11.2, 7
PALLET_ROW = (9, 6.5, 12.6, 7.5)
MAP = room(*FIXED, RACK)
LANE = [Pose(float(x), 4.5) for x in (*np.arange(3, 12, 0.5), *np.arange(12, 3, -0.5))]


def keeper(known=()):
    return Upkeep(MAP, LANE[0], np.random.default_rng(1), Company(AGV), known)


def patrol(robot, world, laps, start=0.0, lap_time=72.0):
    """Up and down the lane. Returns the worst error, and the blobs made."""
    floor, worst = Floor(world, AGV, {"agv": LANE[0]}, np.random.default_rng(1)), 0.0
    floor.advance(start)
    for pose in LANE * laps:
        floor.carry("agv", pose)
        floor.advance(lap_time / len(LANE))
        worst = max(worst, math.dist(robot.update(pose, floor.scan("agv")).pose.point, pose.point))
    return worst, robot.take_blobs()


def distances(robot, *points):
    return robot.grid().clearance(np.array(points)).tolist()


def has_learned_the_move(robot):
    old, new = distances(robot, (7, 2.98), (7, 2.48))
    return old > 0.4 and new < 0.05


def test_a_moved_rack_is_learned_and_a_pallet_is_not():
    robot, world = keeper(), room(*FIXED, MOVED_RACK, PALLET)
    assert patrol(robot, world, 1)[1] == []
    assert patrol(robot, world, 4, start=72)[0] < 0.02
    assert has_learned_the_move(robot)
    patrol(robot, world, 3, start=400, lap_time=3600)
    assert world.clearance(robot.grid().walls).max() < 0.6  # the rack's hidden back is as it was
    assert distances(robot, (10.5, 6))[0] > 1


def test_what_is_learned_reaches_a_peer_and_survives_a_restart():
    blobs = patrol(keeper(), room(*FIXED, MOVED_RACK), 4)[1]
    peer, restarted = keeper(), keeper(blobs)
    for blob in reversed(blobs):
        peer.hear(blob)
    patrol(peer, room(*FIXED, MOVED_RACK), 1)
    assert has_learned_the_move(peer)
    assert np.array_equal(peer.grid().cells, restarted.grid().cells)
    assert sum(len(blob.body) for blob in blobs) < 2000


def test_the_tables_of_a_patched_map_are_those_of_one_made_afresh():
    patrol(robot := keeper(), room(*FIXED, MOVED_RACK), 4)
    patched, fresh = Field.of(robot.grid()), Field(robot.grid())
    assert not np.array_equal(patched.distances, Field.of(MAP).distances)
    assert np.array_equal(patched.distances, fresh.distances)
    assert np.array_equal(patched.tracking[0], fresh.tracking[0])
    assert np.array_equal(patched.searching[0], fresh.searching[0])


def test_a_rack_that_is_put_back_soon_stays_where_it_was():
    robot = keeper()
    for lap in range(6):
        patrol(robot, MAP if lap % 2 else room(*FIXED, MOVED_RACK), 1, start=72 * lap)
    assert distances(robot, (7, 2.98))[0] < 0.05
    assert MAP.clearance(robot.grid().walls).max() == 0


def test_a_row_of_pallets_is_learned_only_after_an_hour_and_forgotten_when_it_goes():
    robot, world = keeper(), room(*FIXED, RACK, PALLET_ROW)
    assert patrol(robot, world, 3, lap_time=1000)[1] == []
    patrol(robot, world, 2, start=3000, lap_time=1000)
    assert distances(robot, (11, 6.52))[0] < 0.05
    patrol(robot, MAP, 4, start=5000)
    assert distances(robot, (11, 6.52))[0] > 1


def test_robots_parked_nose_to_tail_are_not_a_rack():
    robot = keeper()
    robot.company.note(0.0, {str(x): (x, 6.8) for x in np.arange(9.2, 12.6, 0.8)})
    patrol(robot, room(*FIXED, RACK, PALLET_ROW), 3, lap_time=3600)
    assert robot.grid() is MAP


def test_tiles_of_another_map_are_ignored_and_damaged_ones_refused():
    (blob, *_), other = patrol(keeper(), room(*FIXED, MOVED_RACK), 4)[1], room(*FIXED)
    assert Upkeep(other, LANE[0], np.random.default_rng(1), Company(AGV), [blob]).grid() is other
    nonsense = zlib.compress(bytes([OCCUPIED + 1]) * 128**2)
    for wrong in (blob._replace(body=b"junk"), blob._replace(body=nonsense), Blob(blob.name + ",1", 1, blob.body)):
        with pytest.raises(InputError, match="is not a tile of this map"):
            keeper().hear(wrong)
