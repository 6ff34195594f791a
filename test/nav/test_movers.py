"""Two robots that know nothing of each other, and are sent across each other's way."""

import math

import numpy as np
import pytest

from agv_core.geometry import Pose
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor
from agv_sim.rig import Rig

from support.driving import AGV, course, room

CROSSING = 8.0, 8.0
BLIND_CORNER = ((2, 2, 7.25, 7.25),)


def cross(angle, head_start, boxes):
    """The least gap between them."""
    starts = {
        name: Pose(CROSSING[0] - run_up * math.cos(yaw), CROSSING[1] - run_up * math.sin(yaw), yaw)
        for name, yaw, run_up in (("a", 0.0, 4.0), ("b", angle, 4.0 + head_start))
    }
    floor = Floor(room(*boxes, size=(16, 16)), AGV, starts, np.random.default_rng(0))
    rigs = [Rig(floor, name, Navigator(AGV, None)) for name in starts]
    for rig in rigs:
        rig.navigator.follow(course(rig.pose.point, rig.pose.compose(Pose(9.0, 0.0)).point))
    for _ in range(90):
        for rig in rigs:
            rig.sense()
            floor.command(rig.name, rig.navigator.step(floor.now))
        floor.advance(0.1)
    return floor.closest_approach


@pytest.mark.parametrize(("angle", "boxes"), [(0.8, ()), (math.pi / 2, ()), (2.4, ()), (math.pi / 2, BLIND_CORNER)])
def test_they_do_not_touch_however_their_arrivals_are_timed(angle, boxes):
    assert min(cross(angle, head_start, boxes) for head_start in np.arange(0, 1.3, 0.15)) > 0
