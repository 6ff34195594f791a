"""The paper's experiments, and a sample of BARN."""

import gzip
import json
import math

import numpy as np
import pytest
import shapely

from agv_nav.fuzzy.rules import DEFAULT
from bench import barn
from bench.paper import FIELDS, ROBOT, by_fuzzy_control, by_potential_field, tuned_without_feedback

from support import shared
from support.driving import body


@pytest.mark.parametrize("name", FIELDS)
def test_six_sonars_take_the_robot_past_every_beacon_without_a_touch(name):
    field = FIELDS[name]
    run = by_fuzzy_control(field)
    assert run.arrived
    assert all(min(math.dist(pose.point, beacon) for pose in run.trail) < ROBOT.radius for beacon in field.beacons)
    solids = [shapely.box(*box) for box in field.boxes] + [shapely.Point(x, y).buffer(r) for x, y, r in field.discs]
    assert not shapely.intersects(shapely.union_all(solids), [body(pose, ROBOT) for pose in run.trail]).any()


def test_a_potential_field_sticks_in_the_trap():
    assert not by_potential_field(FIELDS["U-shaped trap"]).arrived


def test_speed_feedback_gives_a_shorter_and_quicker_way_than_the_best_rules_on_distances_alone():
    field = FIELDS["consecutive obstacles"]
    with_feedback, without = by_fuzzy_control(field), by_fuzzy_control(field, tuned_without_feedback())
    assert with_feedback.metres < without.metres
    assert with_feedback.seconds < without.seconds


def test_it_does_not_swing_in_a_narrow_corridor():
    inside = np.array([pose for pose in by_fuzzy_control(FIELDS["narrow corridor"]).trail if 7 < pose.x < 14])
    assert np.ptp(inside[:, 1]) < 0.05
    assert np.abs(inside[:, 2]).max() < math.radians(3)


def test_it_crosses_the_last_barn_worlds_briskly_and_without_a_touch():
    spec = json.loads(gzip.decompress(shared("data/barn/barn.json.gz").read_bytes()))
    for world in spec["worlds"][-8:]:
        cylinders = [(x, y, spec["cylinder_radius_m"]) for x, y in world["cylinders"]]
        trail = barn.drive(spec, cylinders, DEFAULT, np.random.default_rng(1))
        assert len(trail) * barn.PERIOD - barn.STANDING < world["path_length_m"]
        assert barn.clearance(trail, cylinders, barn.vehicle_of(spec)) > 0
