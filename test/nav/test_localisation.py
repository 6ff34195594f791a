import math
from dataclasses import replace

import numpy as np
import pytest

from agv_core.geometry import Pose, Twist, wrap
from agv_core.sensors import Odometry
from agv_nav.fusion import Fusion
from agv_nav.mcl import MonteCarlo, MonteCarloSettings
from agv_nav.mcl.particles import kld_size, resample
from agv_nav.navigator import Halt
from agv_nav.positioning import Positioning
from agv_sim.floor import Floor

from support.driving import AGV, START, course, drive, hall, rig_in, room

THERE_AND_BACK = course((2, 5), (14, 5), (14, 3), (6, 3))


def error(rig):
    return math.dist(rig.navigator.status().pose.point, rig.trail[-2].point)


def watch(localiser, floor, scans=30):
    for _ in range(scans):
        floor.advance(0.1)
        estimate = localiser.update(floor.odometry("agv").pose, floor.scan("agv"))
    return estimate


def standing(grid, pose):
    return Floor(grid, AGV, {"agv": pose}, np.random.default_rng(1))


def test_the_gyro_takes_out_most_of_the_wheels_heading_error():
    fused, raw = [], []
    for seed in range(8):
        floor, fusion = Floor(hall(), AGV, {"agv": Pose()}, np.random.default_rng(seed)), Fusion()
        for tick in range(300):
            floor.command("agv", Twist(1.0, 0.5) if tick > 50 else Twist())
            floor.advance(0.1)
            fusion.on_imu(floor.imu("agv"))
            fusion.on_odometry(wheels := floor.odometry("agv"))
        fused.append(abs(wrap(fusion.pose.yaw - floor.pose("agv").yaw)))
        raw.append(abs(wrap(wheels.pose.yaw - floor.pose("agv").yaw)))
    assert np.mean(fused) < np.mean(raw) / 5


def test_without_a_gyro_fusion_follows_the_wheels():
    fusion, pose = Fusion(), Pose()
    for tick in range(50):
        fusion.on_odometry(Odometry(tick / 10, last := pose, Twist(-1.0, 0.5)))
        pose = pose.compose(Pose(-0.1, -0.0025, 0.05))
    assert fusion.pose == pytest.approx(last, abs=1e-3)


def test_a_late_scan_is_placed_where_the_robot_was():
    positioning = Positioning(None)
    for tick in range(5):
        positioning.wheels = Odometry(tick / 10, Pose(tick / 10), Twist(1.0, 0.0))
        positioning.pose()
    assert [positioning.pose(stamp).x for stamp in (0.25, 0.45)] == pytest.approx([0.25, 0.45])


def test_kld_sampling_draws_more_particles_for_a_wider_belief():
    rng, weights = np.random.default_rng(1), np.full(2000, 1 / 2000)
    counts = [len(resample(rng.normal(0.1, spread, (2000, 3)), weights, 200, 2000, 0.5)) for spread in (0.01, 0.08, 1)]
    assert 200 == counts[0] < counts[1] < counts[2] == 2000
    assert kld_size(101) == pytest.approx(135.8 / (2 * 0.05), rel=0.01)  # chi-squared, 100 degrees, 99%


@pytest.mark.parametrize("world", [hall(), room((0, 8, 4, 10), (7, 7.5, 8, 8), (11, 0, 16, 1.8), (13, 8, 14, 10))])
def test_tracking_holds_a_centimetre_among_people_and_with_things_moved(world):
    rig = rig_in(world, others={"other": Pose(3.0, 6.2, 1.0)})
    rig.navigator.relocalise(MonteCarlo(hall(), START, np.random.default_rng(1)))
    rig.floor.add_people(4, [((2.0, 6.5), (14.0, 6.5))])
    rig.navigator.follow(THERE_AND_BACK)
    errors = []
    assert rig.run(120, until=lambda: errors.append(error(rig)) or rig.navigator.status().reached == 3)
    assert math.sqrt(np.mean(np.square(errors))) < 0.01
    assert 0 < rig.navigator.estimate().covariance[0, 0] < 0.03**2


@pytest.mark.parametrize("start", [None, Pose(2.3, 4.8, 0.2), Pose(12.0, 3.0, 2.0)])
def test_the_pose_is_found_from_no_start_a_rough_one_or_a_wrong_one(start):
    localiser, floor = MonteCarlo(hall(), start, np.random.default_rng(1)), standing(hall(), START)
    estimates = [watch(localiser, floor, 1) for _ in range(20)]
    assert not estimates[-1].lost
    assert all(estimate.lost or estimate.pose == pytest.approx(START, abs=0.02) for estimate in estimates)


def test_it_does_not_guess_between_places_that_look_alike():
    localiser = MonteCarlo(room(), None, np.random.default_rng(1))
    assert watch(localiser, standing(room(), Pose(3.0, 4.0, 0.5))).lost
    assert sorted(localiser.particles()[:2, 0]) == pytest.approx([3, 13], abs=0.05)


def test_a_saved_pose_settles_which_of_two_like_places_it_is():
    pose = Pose(3.0, 4.0, 0.5)
    estimate = watch(MonteCarlo(room(), pose, np.random.default_rng(1), doubtful=True), standing(room(), pose))
    assert not estimate.lost
    assert estimate.pose == pytest.approx(pose, abs=0.02)


def test_a_saved_pose_that_fits_well_still_yields_to_a_place_that_fits_better():
    world, saved, truth = room((3, 0.5, 13, 2.5)), Pose(3.0, 4.0, 0.0), Pose(13.0, 6.0, -math.pi)
    localiser, floor = MonteCarlo(world, saved, np.random.default_rng(1), doubtful=True), standing(world, truth)
    estimates = [watch(localiser, floor, 1) for _ in range(20)]
    assert all(estimate.lost or math.dist(estimate.pose.point, truth.point) < 0.02 for estimate in estimates)
    assert not estimates[-1].lost


def test_carried_into_one_of_several_like_aisles_it_stays_lost():
    aisles = room(*((x, 0, x + 2, 7) for x in (2, 6, 10)), size=(14, 10))
    localiser, floor = MonteCarlo(aisles, Pose(7, 8.5), np.random.default_rng(1)), standing(aisles, Pose(7, 8.5))
    assert not watch(localiser, floor, 3).lost
    floor.carry("agv", Pose(5.0, 1.0, 1.0))
    watch(localiser, floor, 10)
    assert all(watch(localiser, floor, 1).lost for _ in range(30))


def test_a_start_beside_a_moved_rack_is_not_dragged_along():
    given, world = (room((2, 5.8 + shift, 15, 7 + shift), (2, 3 + shift, 15, 4.2 + shift)) for shift in (0.0, 0.3))
    estimate = watch(MonteCarlo(given, START, np.random.default_rng(1)), standing(world, START))
    assert estimate.pose == pytest.approx(START, abs=0.03)


def test_a_kidnapped_robot_halts_and_finds_itself():
    rig = rig_in()
    drive(rig, THERE_AND_BACK, 1)
    rig.floor.carry("agv", Pose(10.0, 3.0, 2.5))
    assert rig.run(1, until=lambda: rig.navigator.status().lost)
    assert rig.navigator.halted is Halt.LOST
    assert rig.run(5, until=lambda: not rig.navigator.status().lost)
    assert error(rig) < 0.03


def test_a_ring_of_onlookers_does_not_make_it_lost():
    localiser, floor = MonteCarlo(hall(), START, np.random.default_rng(1)), standing(hall(), START)
    watch(localiser, floor, 3)
    floor.obstacles += [(2 + math.cos(angle), 5 + math.sin(angle), 0.25) for angle in range(6)]
    assert not any(watch(localiser, floor, 1).lost for _ in range(30))


@pytest.mark.parametrize("value", [math.nan, math.inf, 0.0])
def test_scans_without_returns_leave_it_on_odometry_until_that_is_too_vague(value):
    localiser, floor = MonteCarlo(hall(), START, np.random.default_rng(1)), standing(hall(), START)
    watch(localiser, floor, 3)
    empty = replace(floor.scan("agv"), ranges=np.full(360, value))
    near, far = localiser.update(Pose(1.0), empty), localiser.update(Pose(30.0), empty)
    assert near.pose.x == pytest.approx(3, abs=0.02)
    assert (near.lost, far.lost) == (False, True)


def test_contradictory_settings_are_refused():
    with pytest.raises(ValueError, match="out of range"):
        MonteCarloSettings(min_particles=500, max_particles=100)
