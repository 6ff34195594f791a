"""Driving without lanes, docking, and what happens when the ranges miss something."""

import math

import numpy as np
import pytest

from agv_core.geometry import Pose, wrap
from agv_nav.localiser import DeadReckoning
from agv_nav.motion import STILL
from agv_nav.navigator import Halt, Level
from agv_nav.senses import CREEP
from agv_sim.hazards import Hazard
from agv_sim.outages import Failure

from support.driving import AGV, START, course, drive, least_gap, miss, reach, rig_in, room, speeds

GOAL = Pose(9.0, 5.0, 1.0)
UNSEEN = {
    Level.BUMPER: Hazard(5.0, 5.1, 0.3),
    Level.STALL: Hazard(5.0, 5.1, 0.3, trips_bumper=False),
    Level.SPIN: Hazard(5.0, 5.1, 0.3, trips_bumper=False, slippery=True),
}


def wall(start, end):
    return [(x, y, 0.1) for x, y in np.linspace(start, end, math.ceil(math.dist(start, end) / 0.15))]


def levels_until(rig, done, seconds=90):
    levels = set()
    assert rig.run(seconds, until=lambda: levels.add(rig.navigator.level) or done())
    return levels - {Level.NORMAL}


@pytest.mark.parametrize(
    "obstacles",
    [
        wall((4, 3.5), (6, 3.5)) + wall((6, 3.5), (6, 6.5)) + wall((6, 6.5), (4, 6.5)),
        wall((5, 0), (5, 5.5)) + wall((5, 6.5), (5, 10)),
    ],
    ids=["a trap", "a gap too narrow to turn in"],
)
def test_it_finds_its_way_to_a_pose_past_things_on_no_map(obstacles):
    rig = rig_in()
    rig.floor.obstacles += obstacles
    assert reach(rig, GOAL)
    assert miss(rig, GOAL) < 0.04
    assert abs(wrap(rig.pose.yaw - GOAL.yaw)) < 0.03
    assert least_gap(rig, obstacles) > 0.02


@pytest.mark.parametrize("offset", [(0.022, 0.0), (0.0, -0.022), (-0.016, 0.016)])
def test_it_reaches_a_goal_in_the_cell_that_it_stands_in(offset):
    assert reach(rig_in(start=Pose(2.0075, 5.0325), ideal=True), Pose(2.0075 + offset[0], 5.0325 + offset[1]), 10)


def test_the_map_leads_it_round_a_wall_longer_than_the_rolling_grid():
    rig = rig_in(room((5, 0, 5.5, 22), (0, 12, 1, 13), size=(10, 25)), Pose(3.0, 2.0, 0.0))
    assert reach(rig, Pose(8.0, 2.0, 0.0))


def test_it_backs_out_of_a_slot_in_which_it_cannot_turn():
    rig = rig_in(start=Pose(8.0, 5.0, 0.0))
    rig.floor.obstacles += wall((7, 5.5), (9, 5.5)) + wall((9, 5.5), (9, 4.5)) + wall((9, 4.5), (7, 4.5))
    assert reach(rig, START)
    assert least_gap(rig, rig.floor.obstacles) > 0.02


def test_it_needs_no_map():
    rig = rig_in()
    rig.navigator.relocalise(DeadReckoning(START))
    rig.floor.obstacles.append((5.0, 5.0, 0.5))
    rig.run(2)
    assert reach(rig, GOAL)
    assert miss(rig, GOAL) < 0.3


def test_a_goal_that_is_taken_blocks_it_until_that_is_free():
    rig = rig_in()
    rig.floor.obstacles.append((9.0, 5.0, 0.3))
    assert not reach(rig, GOAL, 8)
    assert rig.navigator.status().blocked
    rig.floor.obstacles.clear()
    assert rig.run(30, until=lambda: rig.navigator.arrived)


def test_only_a_new_course_takes_over_from_a_goal():
    rig, route = rig_in(), course((2, 5), (3, 5))
    drive(rig, route)
    rig.navigator.go_to(GOAL)
    assert rig.run(30, until=lambda: rig.navigator.follow(route) or rig.navigator.arrived)
    assert drive(rig, course((9, 5), (11, 5), first=2))


@pytest.mark.parametrize("reverse", [False, True])
def test_docking_lands_within_a_centimetre_and_a_degree(reverse):
    rig, dock = rig_in(), Pose(4.0, 5.4, 0.3 + math.pi * reverse)
    rig.navigator.dock(dock, reverse)
    assert rig.run(60, until=lambda: rig.navigator.arrived)
    assert miss(rig, dock) < 0.01
    assert abs(wrap(rig.pose.yaw - dock.yaw)) < math.radians(1)


def test_docking_tries_again_after_being_knocked_aside():
    rig, dock = rig_in(), Pose(4.0, 5.0, 0.0)
    rig.navigator.dock(dock)
    rig.run(30, until=lambda: rig.pose.x > 3.9)
    rig.floor.carry("agv", rig.pose.compose(Pose(0.0, 0.04)))
    assert rig.run(60, until=lambda: rig.navigator.arrived)
    assert miss(rig, dock) < 0.01


def test_with_a_dead_lidar_it_creeps_round_glass_on_sonar():
    rig = rig_in(sonar=True)
    rig.floor.hazards.append(glass := Hazard(3.3, 5.1, 0.2, echoes=True))
    rig.run(2)
    rig.floor.fail("agv", "lidar", Failure.DEAD)
    rig.run(0.3)
    rig.navigator.go_to(Pose(4.5, 5.0, 0.0))
    assert levels_until(rig, lambda: rig.navigator.arrived) == {Level.SONAR}
    assert speeds(rig).max() < 1.05 * CREEP
    assert least_gap(rig, [glass[:3]]) > 0.02


def test_on_sonar_it_goes_only_as_far_as_its_pose_is_good():
    rig = rig_in(sonar=True)
    rig.run(2)
    rig.floor.fail("agv", "lidar", Failure.DEAD)
    assert not drive(rig, course((2, 5), (14, 5)), 30)
    assert rig.navigator.status().lost
    assert 5 < rig.pose.x < 10
    assert rig.pose.y == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("level", UNSEEN)
def test_each_level_catches_what_those_above_it_miss_and_the_robot_arrives(level):
    rig = rig_in(sonar=True)
    rig.floor.hazards.append(UNSEEN[level])
    rig.navigator.go_to(GOAL)
    assert levels_until(rig, lambda: rig.navigator.arrived) == {level}
    assert miss(rig, GOAL) < 0.04


@pytest.mark.parametrize("level", UNSEEN)
def test_in_a_lane_it_only_backs_off_and_reports_the_way_blocked(level):
    rig = rig_in()
    rig.floor.hazards.append(UNSEEN[level])
    assert not drive(rig, course((2, 5), (9, 5)), 20)
    assert rig.navigator.status().blocked
    assert rig.floor.hazards[0].gap(rig.pose, (AGV.length / 2, AGV.width / 2)) > 0.15
    assert max(abs(pose.y - 5) for pose in rig.trail) < 0.05


def test_escapes_are_limited_and_end_in_a_call_for_help():
    rig = rig_in()
    rig.floor.hazards += [Hazard(2 + 1.1 * math.cos(k / 3), 5 + 1.1 * math.sin(k / 3), 0.2) for k in range(19)]
    rig.navigator.go_to(GOAL)
    assert rig.run(120, until=lambda: rig.navigator.halted is Halt.STUCK)
    rig.run(2)
    assert rig.navigator.status().blocked
    assert rig.navigator.status().stuck
    assert rig.floor.twist("agv") == STILL
    rig.floor.hazards.clear()
    rig.navigator.resume()
    assert rig.run(60, until=lambda: rig.navigator.arrived)
