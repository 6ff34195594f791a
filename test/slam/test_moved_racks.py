"""An aisle whose two racks have both been moved back, so that little of a scan fits where the robot really is."""

import math

import numpy as np

from agv_core.geometry import Pose
from agv_nav.mcl import MonteCarlo
from agv_sim.floor import Floor

from support.driving import AGV, room

PILLARS = [(x, 5.8, x + 0.3, 6) for x in (4, 7, 10)]
GIVEN, WORLD = (room((3, 6 + out, 16, 8 + out), (3, 2 - out, 16, 4 - out), *PILLARS) for out in (0.0, 0.3))


def test_a_robot_drives_in_and_waits_there_neither_lost_nor_drawn_aside():
    way = [Pose(float(x), 4.8) for x in (*np.arange(1, 9, 0.1), *[9] * 60)]
    floor = Floor(WORLD, AGV, {"agv": way[0]}, np.random.default_rng(1))
    localiser = MonteCarlo(GIVEN, way[0], np.random.default_rng(1))
    for tick, pose in enumerate([way[0]] * 5 + way):
        floor.carry("agv", pose)
        floor.advance(0.1)
        estimate = localiser.update(pose, floor.scan("agv"))
        assert tick < 5 or not estimate.lost
        assert math.dist(estimate.pose.point, pose.point) < 0.03
    assert localiser.agreement < 0.35
