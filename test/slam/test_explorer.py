import math
from dataclasses import replace

import numpy as np
import pytest
from slam.world import LOOP, START, building, drive, lap, route

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.vehicle import Vehicle
from agv_nav.atlas import Explorer, submap
from agv_nav.company import Company
from agv_nav.slam.views import View, outline_of
from agv_sim.floor import Floor

from support.driving import room


class Robot:
    def __init__(self, start=START, known=(), seed=1):
        self.explorer = Explorer(start, np.random.default_rng(seed), Company(Vehicle()), known)
        self.now, self.blobs = 0.0, []

    def play(self, moments, period=0.1):
        for moment in moments:
            self.now, self.odometry = self.now + period, moment.odometry
            self.estimate = self.explorer.update(self.odometry, replace(moment.scan, stamp=self.now))
        self.blobs += self.explorer.take_blobs()
        return self.estimate

    def stand(self, pose, scans=40, period=0.1, world=None, others=None):
        """Its wheels say that it has not moved."""
        floor = Floor(world or building(), Vehicle(), {"robot": pose, **(others or {})}, np.random.default_rng(1))
        still = lap()[0]._replace(odometry=getattr(self, "odometry", Pose()))
        return [self.play([still._replace(scan=floor.scan("robot"))], period) for _ in range(scans)]


@pytest.fixture(scope="module")
def blobs():
    """Of a whole lap."""
    robot = Robot()
    robot.play(lap())
    robot.stand(lap()[-1].truth, period=1.0)
    return robot.blobs


def test_a_submap_is_small_and_keeps_its_views_to_a_centimetre():
    views = [View(truth, outline_of(scan, 30.0)) for truth, _, scan in lap()[:80:10]]
    found = submap.decode(blob := submap.encode(7, views))
    assert len(blob.body) < 500 * len(views)
    for (pose, outline), (our_pose, ours) in zip(found.views_at(found.claimed), views, strict=True):
        assert np.allclose(pose.transform(outline), our_pose.transform(ours), atol=0.01)


@pytest.mark.parametrize("spoil", [lambda body: body[:-40], lambda body: b"", lambda body: body[::-1]])
def test_a_damaged_submap_is_refused(blobs, spoil):
    with pytest.raises(InputError, match="is not a submap"):
        Robot().explorer.hear(blobs[0]._replace(body=spoil(blobs[0].body)))


def test_robots_that_start_out_of_true_end_on_one_map_and_agree_where_they_are():
    drives = drive(route(LOOP[:3])), drive(route(LOOP[2:5]))
    robots = Robot(), Robot(drives[1][0].truth.compose(Pose(0.4, -0.3, 0.04)), seed=2)
    for robot, moments in zip(robots, drives, strict=True):
        robot.play(moments)
        robot.stand(moments[-1].truth, 30, period=1.0)
    for robot, other, moments in zip(robots, robots[::-1], drives, strict=True):
        for blob in other.blobs:
            robot.explorer.hear(blob)
        robot.stand(moments[-1].truth, 120)
    one, other = (robot.explorer.grid() for robot in robots)
    assert np.array_equal(one.cells, other.cells)
    apart = robots[0].estimate.pose.relative(robots[1].estimate.pose)
    assert drives[0][-1].truth.compose(apart).relative(drives[1][-1].truth) == pytest.approx(Pose(), abs=0.03)
    into_truth = drives[0][-1].truth.compose(robots[0].estimate.pose.inverse())
    assert np.percentile(building().clearance(into_truth.transform(one.walls)), 99) < 0.1


def test_a_place_that_a_peer_has_mapped_is_not_mapped_again(blobs):
    robot = Robot(known=blobs)
    robot.stand(START)
    robot.play([it._replace(odometry=lap()[0].odometry.relative(it.odometry)) for it in lap()])
    assert sum(len(blob.body) for blob in robot.blobs) < 0.2 * sum(len(blob.body) for blob in blobs)


def test_a_newcomer_that_hears_the_whole_map_first_still_aligns_itself_to_it(blobs):
    robot = Robot(START.compose(Pose(0.3, 0.2, 0.03)), seed=2)
    for blob in blobs:
        robot.explorer.hear(blob)
    assert robot.stand(START, 100, period=0.5)[-1].pose == pytest.approx(START, abs=0.1)


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_robot_parked_close_by_is_left_out_though_heard_of_only_later(is_heard):
    robot, parked = Robot(), {"parked": Pose(4.0, 2.5)}
    robot.stand(START, 10, others=parked)
    robot.explorer.company.note(robot.now, {"parked": (4.0, 2.5)} if is_heard else {})
    robot.stand(START, 30, period=1.0, others=parked)
    assert (building().clearance(Robot(known=robot.blobs).explorer.grid().walls).max() < 0.1) == is_heard


def test_a_robot_that_is_carried_off_is_lost_at_once_and_finds_itself_on_an_unspoilt_map():
    robot, elsewhere = Robot(), Pose(13.5, 8.5, 2.0)
    robot.play(lap())
    estimates = robot.stand(elsewhere)
    assert estimates[0].lost
    assert not estimates[-1].lost
    assert all(it.lost or it.pose == pytest.approx(elsewhere, abs=0.08) for it in estimates)
    assert np.percentile(building().clearance(robot.explorer.grid().walls), 99) < 0.08


def test_in_another_building_it_stays_lost():
    robot = Robot()
    robot.play(lap())
    assert all(estimate.lost for estimate in robot.stand(Pose(3.0, 3.0), world=room((5, 5, 6, 9), size=(9, 12))))


def test_people_and_corners_do_not_make_it_lost():
    robot = Robot()
    assert not any(robot.play([moment]).lost for moment in drive(route(), people=5))


@pytest.mark.parametrize("saved", [START, Pose(14.0, 9.0, math.pi), None])
def test_after_a_restart_it_goes_by_its_map_and_not_by_its_saved_pose(blobs, saved):
    estimates = Robot(saved, blobs).stand(START)
    assert not estimates[-1].lost
    assert all(it.lost or it.pose == pytest.approx(START, abs=0.08) for it in estimates)
