"""What the swarm relies on."""

import math

import numpy as np
import pytest
import shapely

from agv_core.geometry import Pose, Twist
from agv_core.ports import LANE_MARGIN, Course
from agv_core.vehicle import Vehicle

from support.driving import AGV, START, body, course, drive, hall, least_gap, miss, rig_in, room, speeds

STRAIGHT = course((2, 5), (14, 5))
VEHICLES = [AGV, Vehicle(0.4, 0.3, 2.0, 2.0, 3.0, 2.5), Vehicle(1.6, 0.9, 1.0, 0.3, 0.5, 0.5, 0.8)]


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize("ideal", [True, False])
@pytest.mark.parametrize("period", [0.1, 0.02])
def test_the_body_stays_in_the_lane_and_halts_on_the_last_waypoint(vehicle, ideal, period):
    points = (2, 5), (6, 5), (9, 5.2), (9, 4.6), (12, 4), (9, 4.6)
    rig = rig_in(vehicle=vehicle, ideal=ideal, period=period)
    assert drive(rig, course(*points), 90)
    lanes = shapely.LineString(points).buffer(vehicle.width / 2 + LANE_MARGIN)
    claimed = shapely.union_all([lanes, *shapely.buffer(shapely.points(points), vehicle.radius + LANE_MARGIN)])
    assert shapely.contains(claimed, [body(pose, vehicle) for pose in rig.trail]).all()
    assert miss(rig, points[-1]) < 0.025


def test_it_stays_exactly_still_once_there():
    rig = rig_in()
    drive(rig, course((2, 5), (4, 5)))
    rig.run(5)
    assert len(set(rig.trail[-50:])) == 1
    assert rig.navigator.status().speed == 0


def test_a_course_that_is_extended_in_time_costs_no_speed():
    whole, pieces = rig_in(), rig_in()
    drive(whole, STRAIGHT)
    while (reached := max(pieces.navigator.status().reached, 0)) < 12 and pieces.floor.now < 30:
        pieces.navigator.follow(course(*[(2 + k, 5) for k in range(reached, min(reached + 4, 13))], first=reached))
        pieces.tick()
    assert pieces.floor.now == pytest.approx(whole.floor.now, abs=0.21)


def test_reverse_legs_are_driven_backwards_without_turning():
    rig = rig_in(start=Pose(8.0, 5.0, 0.0))
    assert drive(rig, course((8, 5), (3, 5), reverse=True, speed=0.6))
    assert max(abs(pose.yaw) for pose in rig.trail) < 0.05
    assert speeds(rig).max() == pytest.approx(0.6, abs=0.02)


def test_an_empty_course_halts_it_in_the_lane():
    rig = rig_in()
    drive(rig, STRAIGHT, 3)
    rig.navigator.follow(Course())
    rig.run(2)
    assert rig.floor.twist("agv") == Twist()
    assert rig.pose.y == pytest.approx(5, abs=0.02)
    assert rig.navigator.status().reached == 0


def test_walls_and_robots_beside_and_beyond_the_lane_cost_little_time():
    aisle = room((3, 5.75, 13, 7), (3, 2, 6, 4.25))
    others = {"beside": Pose(9.0, 3.83, 0.0), "beyond": Pose(15.17, 5.0, 0.0)}
    crowded, free = rig_in(aisle, others=others), rig_in(ideal=True)
    for name in others:
        crowded.floor.command(name, Twist(0.0, 1.0))
    crowded.navigator.follow(STRAIGHT)
    crowded.run(30, until=lambda: crowded.navigator.status().blocked or crowded.navigator.status().reached == 1)
    drive(free, STRAIGHT)
    assert not crowded.navigator.status().blocked
    assert crowded.floor.now < free.floor.now + 0.6
    assert drive(crowded, course((14, 5), (12, 5), first=1))


def test_it_waits_for_what_stands_in_the_lane_and_goes_on_when_that_has_gone():
    rig = rig_in()
    rig.floor.obstacles.append((8.0, 5.2, 0.25))
    assert not drive(rig, STRAIGHT, 12)
    assert not rig.run(5, until=lambda: not rig.navigator.status().blocked)
    assert 0.2 < least_gap(rig, rig.floor.obstacles) < 0.45
    assert drive(rig, course(rig.pose.point, (rig.pose.x - 1, 5), first=2)), "it has left itself room to turn"
    rig.floor.obstacles.clear()
    assert drive(rig, course(rig.pose.point, (14, 5), first=4))
    assert not rig.navigator.status().blocked


@pytest.mark.parametrize("side", [1, -1])
def test_fuzzy_avoidance_slows_and_edges_past_a_close_thing_within_the_margin(side):
    rig = rig_in()
    rig.floor.obstacles += [(x, 5 + side * 0.65, 0.25) for x in (7.0, 7.5, 8.0)]
    assert drive(rig, STRAIGHT)
    x, y, _ = np.array(rig.trail[1:]).T
    passing = (x > 7) & (x < 8)
    assert speeds(rig)[passing].max() < 0.9 * AGV.max_speed
    assert (side * (5 - y[passing])).mean() > 0.005
    assert abs(y - 5).max() < LANE_MARGIN / 2


def test_it_gets_through_a_crowd_without_touching_anyone():
    rig = rig_in()
    rig.floor.add_people(5, [((2.0, 5.0), (14.0, 5.0)), ((14.0, 5.0), (14.0, 3.0))])
    rig.navigator.follow(route := course((2, 5), (14, 5), (2, 5), (14, 5)))
    while rig.navigator.status().reached < route.last:
        rig.tick()
        assert shapely.distance(body(rig.pose), shapely.points(rig.floor.people())).min() > 0.25
        assert rig.floor.now < 300


def test_a_turned_map_makes_no_difference():
    origin = Pose(30.0, -4.0, 2.0)
    rig, end = rig_in(hall(origin), origin.compose(START)), origin.compose(Pose(14.0, 5.0))
    assert drive(rig, course(rig.pose.point, end.point))
    assert miss(rig, end) < 0.025
    rig.sense()
    on_map = rig.navigator.correction().compose(rig.floor.odometry("agv").pose)
    assert math.dist(on_map.point, rig.pose.point) < 0.01
