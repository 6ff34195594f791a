"""Robots that know nothing of each other, and people who mind no robot's speed, crossing the way."""

import math

import numpy as np
import pytest
import shapely

from agv_core.geometry import Pose, Twist
from agv_nav.movers import Movers
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar
from agv_sim.people import ELBOW_ROOM, PACE, RADIUS
from agv_sim.rig import Rig

from support.driving import AGV, START, body, course, rig_in, room, speeds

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


def pass_a_person(aside, dash_at):
    """They come down the side of the lane, and cut across when the robot is so near. Returns the least gap."""
    rig, position, heading, least = rig_in(), np.array([11.0, 5.0 + aside]), np.array([-1.0, 0.0]), math.inf
    rig.navigator.follow(course((2, 5), (14, 5)))
    for _ in range(65):
        heading = np.array([0.0, -1.0]) if position[0] - rig.pose.x < dash_at else heading
        if body(rig.pose).distance(shapely.Point(step := position + 0.1 * PACE * heading)) > RADIUS + ELBOW_ROOM:
            position = step
        rig.floor.obstacles = [(*position, RADIUS)]
        rig.tick()
        least = min(least, body(rig.pose).distance(shapely.Point(position)) - RADIUS)
    return least


@pytest.mark.parametrize("aside", [0.7, 0.95])
def test_it_halts_for_somebody_who_turns_into_its_way_without_warning(aside):
    assert min(pass_a_person(aside, dash_at) for dash_at in np.arange(0.8, 1.9, 0.15)) > 0


def test_what_stands_beside_the_lane_costs_no_speed():
    rig = rig_in()
    rig.floor.obstacles.append((8.0, 5.85, RADIUS))
    rig.navigator.follow(course((2, 5), (14, 5)))
    rig.run(10, until=lambda: rig.pose.x > 9)
    assert speeds(rig)[25:].min() > 0.99 * AGV.max_speed


def test_clutter_that_it_weaves_through_is_not_taken_for_people():
    rng = np.random.default_rng(1)
    floor = Floor(room(), AGV, {"agv": START}, rng, Lidar(beams=720, angle_step=math.tau / 720))
    floor.obstacles += [(x, 5 + side * rng.uniform(1.0, 2.5), 0.03) for x in np.arange(2, 12, 0.2) for side in (-1, 1)]
    movers = Movers(AGV)
    for tick in range(60):
        floor.command("agv", Twist(1.5, 0.6 * math.cos(tick / 3)))
        floor.advance(0.1)
        believed = floor.pose("agv").compose(Pose(*rng.normal(0, 0.005, 3)))
        movers.on_scan(floor.scan("agv"), believed)
        assert movers.speed_limit(believed, floor.now, reverse=False) == math.inf
