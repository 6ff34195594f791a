from dataclasses import replace

import numpy as np
import pytest
from slam.world import FRONT_LIDAR, LOOP, START, building, drive, lap, misses, route, survey

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from agv_core.vehicle import Vehicle
from agv_nav.slam import ParticleSlam, SlamSettings, View, occupancy
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.poses import difference
from agv_nav.slam.surfels import extract
from agv_nav.slam.survey import Survey
from agv_nav.slam.views import outline_of
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar

SHORT_LIDAR = Lidar(max_range=8.0)


def live(moments, seed=1):
    slam = ParticleSlam(START, np.random.default_rng(seed))
    return slam, np.array([slam.update(odometry, scan).pose for _, odometry, scan in moments])


def cell(grid, x, y):
    return grid.cells[int((y - grid.origin.y) / grid.resolution), int((x - grid.origin.x) / grid.resolution)]


def test_a_live_pose_is_smooth_and_true_among_people():
    moments = drive(route(), people=5)
    _, poses = live(moments)
    errors = difference(poses, np.array([moment.truth for moment in moments]))
    assert misses(poses, moments).max() < 0.04
    assert np.abs(np.diff(errors, axis=0)).max() < 0.025


def test_the_map_shows_walls_and_floor_and_leaves_the_unseen_unknown():
    grid = live(lap())[0].grid()
    assert np.percentile(building().clearance(grid.walls), 99) < 0.08
    assert cell(grid, 8.0, 2.5) == FREE
    assert cell(grid, 8.0, 5.5) == UNKNOWN


def test_people_are_left_out_of_the_map():
    grid = occupancy.draw(survey(drive(route(LOOP + LOOP[1:]), people=5)).views, 0.05)
    assert np.mean(building().clearance(grid.walls) > 0.15) < 0.01


def test_a_seed_replays_exactly():
    first, again, other = (live(lap()[:60], seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_particles_differ_and_surround_the_estimate():
    slam, poses = live(lap()[:100])
    assert len(np.unique(slam.particles(), axis=0)) == slam.settings.particles
    assert np.abs(difference(slam.particles(), poses[-1])).max() < 0.1


def test_driving_the_same_lanes_again_takes_no_more_memory():
    shuttle = ((2, 2), (4, 2))
    early, late = (live(drive(route(shuttle * trips)))[0] for trips in (6, 10))
    assert len(late.keyframes) <= len(early.keyframes) + 4


def test_maps_share_tiles_until_one_is_written_to():
    outline = outline_of(lap()[0].scan, 30.0)
    maps = SurfelMaps.of_views([View(START, outline)])
    alone, original = maps.tiles_in_use, maps.surfels()
    maps.inherit(np.zeros(2, np.int64))
    assert maps.tiles_in_use == alone
    maps.insert(np.array([START, (2.5, 2.5, 1.0)]), extract(outline))
    assert maps.surfels().shape == original.shape
    assert maps.tiles_in_use > 2 * alone - 5


def late_odometry(moments):
    """It stalls for up to two scans, and then catches up."""
    lags = np.random.default_rng(2).integers(0, 3, len(moments))
    heard = np.maximum.accumulate((np.arange(len(moments)) - lags).clip(0))
    return [moment._replace(odometry=moments[at].odometry) for moment, at in zip(moments, heard, strict=True)]


def spoilt_ranges(moments):
    rng = np.random.default_rng(2)
    for truth, odometry, scan in moments:
        junk = rng.choice([np.nan, np.inf, -np.inf, 0.0, -1.0, 1e30], len(scan.ranges))
        share = 1.0 if rng.random() < 0.05 and truth != START else 0.3
        ranges = np.where(rng.random(len(junk)) < share, junk, scan.ranges)
        yield moments[0]._make((truth, odometry, replace(scan, ranges=ranges)))


def reset_odometry(moments):
    origin = moments[50].odometry
    return [*moments[:50], *(moment._replace(odometry=origin.relative(moment.odometry)) for moment in moments[50:])]


def missing_odometry(moments):
    return [it._replace(odometry=Pose(np.nan)) if 40 <= at < 43 else it for at, it in enumerate(moments)]


@pytest.mark.parametrize("fault", [late_odometry, spoilt_ranges, reset_odometry, missing_odometry])
def test_copes_with(fault):
    moments = list(fault(lap(FRONT_LIDAR)))
    assert misses(survey(moments).refined, moments).max() < 0.08


def test_copes_with_reversing_reported_as_forward():
    out = route(LOOP[:2])
    moments = drive(out + out[::-1], FRONT_LIDAR, wheels=lambda step: step._replace(x=abs(step.x)))
    assert misses(survey(moments).refined, moments).max() < 0.05


def test_a_vehicle_ahead_in_a_bare_aisle_does_not_hold_the_robot_still():
    cells = np.pad(np.full((120, 1200), FREE, np.int8), 1, constant_values=OCCUPIED)
    cells[:20, 200:] = cells[-20:, 200:] = OCCUPIED
    aisle, poses = OccupancyGrid(cells, 0.05, Pose()), route(((1, 3), (35, 3)), stride=0.1)
    floor = Floor(aisle, Vehicle(), {"robot": poses[0], "ahead": Pose(50, 3)}, np.random.default_rng(1), SHORT_LIDAR)
    slam = ParticleSlam(poses[0], np.random.default_rng(1))
    for pose in poses:
        floor.carry("robot", pose)
        floor.carry("ahead", Pose(max(pose.x + 2, 22.0), 3.0))
        estimate = slam.update(pose._replace(x=1.01 * pose.x), floor.scan("robot"))
    assert estimate.pose.x == pytest.approx(35, abs=0.5)


def test_two_scanners_off_centre_make_one_map():
    front, rear = (lap(replace(FRONT_LIDAR, mount=mount)) for mount in (Pose(0.35, 0.2, 0.8), Pose(-0.35, -0.2, -2.3)))
    rear = [moment._replace(scan=replace(moment.scan, scanner="rear")) for moment in rear]
    moments = [moment for pair in zip(front, rear, strict=True) for moment in pair]
    assert misses(survey(moments).refined, moments).max() < 0.05


def test_a_scanner_off_centre_unannounced_still_maps():
    mount = Pose(0.3, 0.1, 0.0)
    moments = [
        it._replace(truth=it.truth.compose(mount), scan=replace(it.scan, mount=Pose()))
        for it in lap(replace(FRONT_LIDAR, mount=mount))
    ]
    assert misses(survey(moments).refined, moments).max() < 0.05


def test_a_blind_robot_follows_its_odometry_and_has_no_map():
    blind = [it._replace(scan=replace(it.scan, ranges=np.empty(0))) for it in lap()[:20]]
    slam, poses = live(blind)
    assert poses[-1] == pytest.approx(START.compose(blind[0].odometry.relative(blind[-1].odometry)))
    assert OCCUPIED not in slam.grid().cells
    with pytest.raises(InputError, match="no scan has enough returns"):
        survey(blind)


def test_scans_that_contradict_a_known_map_are_refused():
    run = Survey(Pose(13.0, 8.0, 1.0), np.random.default_rng(1), known=survey(lap()[::2]).views)
    for _, odometry, scan in lap()[:40]:
        run.add(odometry, scan)
    with pytest.raises(InputError, match="contradict the saved map"):
        run.finish()


def test_a_path_past_the_limit_is_refused():
    run, blind = Survey(Pose(), np.random.default_rng(1)), replace(lap()[0].scan, ranges=np.empty(0))
    with pytest.raises(InputError, match="limit of 350 m"):
        [run.add(Pose(x=5.0 * step), blind) for step in range(100)]


@pytest.mark.parametrize("wrong", [{"particles": 0}, {"resolution": np.nan}, {"resample_below": 1.5}])
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        SlamSettings(**wrong)
