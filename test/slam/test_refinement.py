import numpy as np
import pytest
from slam.world import FRONT_LIDAR, lap, misses

from agv_core.geometry import Pose
from agv_nav.slam.filter import Keyframe
from agv_nav.slam.loops import close_loops
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.posegraph import GROUND, Edge, adjust
from agv_nav.slam.poses import bridge, compose, difference, relative
from agv_nav.slam.refinement import refine
from agv_nav.slam.surfels import extract
from agv_nav.slam.views import outline_of
from agv_nav.slam.voting import align

MOMENTS_APART = 3


def keyframes_of(moments):
    outlines = [outline_of(moment.scan, 30.0) for moment in moments]
    return [Keyframe(number, extract(outline), outline) for number, outline in enumerate(outlines)]


def drifted(moments, veer):
    """The true path, turned a little further at every step."""
    truth = np.array([moment.truth for moment in moments])
    path = [truth[0]]
    for step in relative(truth[:-1], truth[1:]):
        path.append(compose(path[-1], step + np.array([0, 0, veer])))
    return np.array(path)


def test_a_loop_that_the_filter_missed_is_closed():
    moments = lap(FRONT_LIDAR)[::MOMENTS_APART]
    path = drifted(moments, 0.0015)
    assert misses(path, moments).max() > 1.0
    assert misses(refine(keyframes_of(moments), path, path, SurfelMaps()), moments).max() < 0.15


def test_a_sound_path_is_left_alone():
    moments = lap()[::MOMENTS_APART]
    path = drifted(moments, 0.0)
    assert np.array_equal(close_loops(keyframes_of(moments), path, [0]), path)


def test_a_place_that_only_looks_the_same_is_not_joined():
    moments = lap()[::MOMENTS_APART]
    path = drifted(moments, 0.0)
    lookalike = np.vstack([path[:10], np.tile(path[9], (50, 1)), path[:10] + np.array([3.0, 1.5, 0.0])])
    keyframes = keyframes_of([*moments[:10], *[moments[9]] * 50, *moments[:10]])
    assert np.array_equal(close_loops(keyframes, lookalike, [0]), lookalike)


def test_voting_finds_a_room_from_metres_off_but_does_not_guess_along_a_corridor():
    room = keyframes_of(lap()[:1])[0].surfels
    assert align(room, room, Pose(3.0, -2.0, 0.15)) == pytest.approx(Pose(), abs=0.3)
    corridor = np.array([(x, side, 0, -side) for side in (-1, 1) for x in np.arange(-10, 10, 0.1)], np.float32)
    assert align(corridor, corridor, Pose(1.0, 0.5, 0.0)) is None


def test_adjustment_recovers_a_ring_despite_a_false_edge():
    ring = [Pose(5 * np.cos(angle), 5 * np.sin(angle), angle) for angle in np.linspace(0, 6, 20)]
    sure = 1e4 * np.eye(3)
    edges = [Edge(at, (at + 1) % 20, ring[at].relative(ring[(at + 1) % 20]), sure) for at in range(20)]
    edges += [Edge(GROUND, 0, ring[0], sure), Edge(3, 12, Pose(), sure)]
    guess = np.array(ring) + np.random.default_rng(1).normal(0, 0.02, (20, 3))
    assert np.abs(difference(adjust(guess, edges), np.array(ring))).max() < 0.05


def test_a_bridge_meets_the_exact_poses_and_carries_on_past_them():
    rough = np.array([(float(x), 0.0, 0.0) for x in range(5)])
    bent = bridge(rough, np.array([1, 3]), np.array([(0.0, 10.0, np.pi / 2), (0.0, 13.0, np.pi / 2)]))
    assert bent[:, 1] == pytest.approx([9, 10, 11.5, 13, 14])
    assert bent[:, 0] == pytest.approx(0)
