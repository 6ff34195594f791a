from dataclasses import replace

import numpy as np
import pytest

from agv_nav.fuzzy.inference import Mamdani
from agv_nav.fuzzy.rules import DEFAULT, RANGE, Rule, parse_rules

CONTROLLER = Mamdani(DEFAULT)


def test_there_is_one_rule_for_each_of_the_24_situations():
    assert len({rule[:4] for rule in DEFAULT.rules}) == len(DEFAULT.rules) == 24


def test_an_open_floor_allows_full_acceleration_at_any_speed():
    for speed in (0.0, 0.4, 1.0):
        assert CONTROLLER.infer(RANGE, RANGE, RANGE, speed) == pytest.approx((1, 1))


def test_it_steers_away_from_the_near_side_alike_on_both():
    left_wheel, right_wheel = CONTROLLER.infer(0.3, RANGE, RANGE, 0.5)
    assert left_wheel > right_wheel
    assert CONTROLLER.infer(RANGE, RANGE, 0.3, 0.5) == pytest.approx((right_wheel, left_wheel))


def test_speed_feedback_brakes_a_fast_robot_where_a_slow_one_presses_on():
    assert sum(CONTROLLER.infer(0.2, 0.3, 0.2, 1.0)) < 0 < sum(CONTROLLER.infer(0.2, 0.3, 0.2, 0.0))


def test_rules_can_be_replaced():
    timid = replace(DEFAULT, rules=tuple(Rule(*rule[:4], "EASE", "EASE") for rule in DEFAULT.rules))
    assert Mamdani(timid).infer(1.0, 1.0, 1.0, 0.3) == pytest.approx((-0.5, -0.5))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rules": DEFAULT.rules[1:]}, "no rule for FAR FAR FAR SLOW"),
        ({"rules": parse_rules("FAR FAR NAER SLOW HOLD HOLD")}, "did you mean 'NEAR'"),
        ({"distances": {"NEAR": ((1, 1), (0, 0)), "FAR": ((0, 0), (1, 1))}}, "set NEAR needs"),
    ],
)
def test_a_faulty_rule_base_is_refused_with_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        replace(DEFAULT, **change)


def test_inference_agrees_with_scikit_fuzzy():
    fuzz = pytest.importorskip("skfuzzy")
    universe = np.linspace(-1.5, 1.5, 1501)
    outputs = {name: np.interp(universe, *np.transpose(shape)) for name, shape in DEFAULT.accelerations.items()}

    def strength(rule, inputs):
        shapes = [np.transpose(sets[name]) for sets, name in zip(DEFAULT.columns, rule[:4], strict=False)]
        return min(
            fuzz.interp_membership(*shape, x, zero_outside_x=False) for shape, x in zip(shapes, inputs, strict=True)
        )

    for inputs in np.random.default_rng(1).uniform(0, (2, 2, 2, 1), (100, 4)):
        fired = [(rule, strength(rule, inputs)) for rule in DEFAULT.rules]
        for wheel, result in zip((4, 5), CONTROLLER.infer(*inputs), strict=True):
            joined = np.max([np.fmin(level, outputs[rule[wheel]]) for rule, level in fired], axis=0)
            assert result == pytest.approx(fuzz.defuzz(universe, joined, "centroid"), abs=0.005)
