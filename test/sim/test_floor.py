import math

import numpy as np
import pytest
import shapely

from agv_core.geometry import Pose, Twist
from agv_sim.floor import Floor
from agv_sim.hazards import Hazard
from agv_sim.lidar import Lidar
from agv_sim.outages import Failure
from agv_sim.people import PACE, RADIUS

from support.driving import AGV, CELL, START, body, hall, room

EXACT = Lidar(noise=0.0)
AHEAD = 180  # the beam
LANES = [((2.0, 5.0), (14.0, 5.0)), ((14.0, 5.0), (14.0, 3.0))]


def floor_with(grid=None, lidar=None, seed=1, **starts):
    return Floor(grid or hall(), AGV, starts or {"agv": START}, np.random.default_rng(seed), lidar)


def run(floor, seconds):
    for _ in range(round(seconds * 10)):
        floor.advance(0.1)


def test_a_body_keeps_to_the_vehicles_limits():
    floor = floor_with()
    floor.command("agv", Twist(9.0, 9.0))
    floor.advance(0.1)
    assert floor.twist("agv") == pytest.approx((0.1 * AGV.max_accel, 0.1 * AGV.max_turn_accel))
    run(floor, 3)
    assert floor.twist("agv") == (AGV.max_speed, AGV.max_turn_rate)
    floor.command("agv", Twist())
    floor.advance(0.1)
    assert floor.twist("agv").speed == pytest.approx(AGV.max_speed - 0.1 * AGV.max_decel)


def test_closest_approach_is_between_bodies_and_forgets_nothing():
    floor = floor_with(a=START, b=Pose(4.0, 5.0, math.pi / 2))
    floor.advance(0.1)
    floor.remove("b")
    floor.advance(0.1)
    assert floor.closest_approach == pytest.approx(2 - AGV.length / 2 - AGV.width / 2)
    assert list(floor.poses()) == ["a"]


@pytest.mark.parametrize("origin", [Pose(0.0, 0.0, 0.0), Pose(-3.0, 7.0, 0.8)])
def test_every_beam_ends_where_geometry_says(origin):
    pose, other = origin.compose(Pose(6.03, 4.01, 0.3)), origin.compose(Pose(5.0, 5.0, 1.0))
    floor = floor_with(hall(origin), EXACT, agv=pose, other=other)
    floor.obstacles.append((*origin.compose(Pose(8.0, 3.0)).point, 0.4))
    cells = origin.transform((np.argwhere(hall(origin).cells)[:, None, ::-1] + [[0, 0], [1, 0], [1, 1], [0, 1]]) * CELL)
    disc = shapely.Point(floor.obstacles[0][:2]).buffer(0.4, quad_segs=256)
    solids = shapely.STRtree([*shapely.polygons(cells), body(other), disc])
    for direction, measured in zip(EXACT.directions, floor.scan("agv").ranges, strict=True):
        ray = shapely.LineString(pose.transform(direction * np.array([[0], [25]])))
        hits = shapely.intersection(ray, solids.geometries[solids.query(ray, "intersects")])
        assert measured == pytest.approx(shapely.distance(shapely.Point(pose.point), hits).min(), abs=1e-3)


def test_ranges_carry_the_stated_noise():
    errors = floor_with().scan("agv").ranges - floor_with(lidar=EXACT).scan("agv").ranges
    assert errors.std() == pytest.approx(Lidar().noise, rel=0.15)


def test_odometry_drifts_with_motion_and_only_then():
    floor = floor_with()
    floor.command("agv", Twist(1.0, 0.0))
    for _ in range(100):
        floor.advance(0.1)
        reading = floor.odometry("agv")
    assert 0.02 < math.dist(START.compose(reading.pose).point, floor.pose("agv").point) < 2
    floor.command("agv", Twist())
    run(floor, 1)
    standing = floor.odometry("agv")
    run(floor, 1)
    assert floor.odometry("agv")[1:] == standing[1:]


def test_the_wheels_do_not_notice_being_carried():
    floor = floor_with()
    floor.carry("agv", Pose(9.0, 3.0, 2.0))
    assert floor.odometry("agv").pose == pytest.approx(Pose(), abs=1e-6)


def test_people_walk_at_their_pace_clear_of_a_robot_and_show_on_its_scans():
    floor = floor_with(agv=Pose(8.0, 5.0, 0.0))
    floor.add_people(4, LANES)
    walks, nearest_return = [], math.inf
    for _ in range(600):
        floor.advance(0.1)
        walks.append(floor.people())
        nearest_return = min(nearest_return, floor.scan("agv").ranges.min())
    steps = np.linalg.norm(np.diff(walks, axis=0), axis=2)
    assert steps.max() == pytest.approx(0.1 * PACE)
    assert steps.mean(axis=0).min() > 0.05 * PACE
    assert shapely.distance(shapely.points(walks), body(floor.pose("agv"))).min() > RADIUS
    assert np.ptp(np.array(walks)[..., 1]) > 3
    assert nearest_return < 1


def test_a_seed_replays_exactly():
    def readings(seed):
        floor = floor_with(seed=seed)
        floor.add_people(2, LANES)
        floor.command("agv", Twist(0.5, 0.2))
        run(floor, 2)
        return floor.people(), floor.odometry("agv"), floor.imu("agv"), floor.scan("agv").ranges.tolist()

    assert readings(1) == readings(1) != readings(2)


def test_sonar_hears_a_wall_that_faces_it_and_misses_one_at_a_slant():
    readings = floor_with(room(), agv=Pose(8.0, 9.0, 0.0)).sonar("agv")
    assert readings[0].distance == pytest.approx((0.9 - AGV.width / 2) / math.sin(math.radians(82.5)), abs=0.03)
    assert not len(readings[2].points)  # the wall is 2.1 m along this cone


@pytest.mark.parametrize("slippery", [False, True])
def test_a_hazard_is_unseen_and_stops_the_body(slippery):
    floor = floor_with()
    floor.hazards.append(Hazard(4.0, 5.0, 0.3, slippery=slippery))
    assert floor.scan("agv").ranges[AHEAD] > 10
    floor.command("agv", Twist(1.0, 0.0))
    run(floor, 5)
    assert floor.pose("agv").x == pytest.approx(3.7 - AGV.length / 2, abs=0.002)
    assert floor.bumper("agv")
    assert (floor.motor_current("agv") == 1) != slippery
    assert (floor.odometry("agv").pose.x > 4) == slippery


@pytest.mark.parametrize(("failure", "stamp"), [(Failure.DEAD, 0.0), (Failure.FROZEN, 0.1)])
def test_a_failed_scanner_repeats_itself(failure, stamp):
    floor = floor_with()
    before = floor.scan("agv")
    floor.fail("agv", "lidar", failure)
    floor.advance(0.1)
    assert floor.scan("agv").stamp == stamp
    assert np.array_equal(floor.scan("agv").ranges, before.ranges)
