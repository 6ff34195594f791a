"""Mamdani inference: min for AND and for implication, max to aggregate, and the centroid."""

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_nav.fuzzy.rules import RuleBase

SAMPLES = 121  # of the outputs' universe
INPUTS = 4


class Mamdani:
    def __init__(self, base: RuleBase) -> None:
        # [input, set, value or degree, corner]. Short shapes repeat their last corner.
        inputs = base.columns[:INPUTS]
        corners = max(len(shape) for sets in inputs for shape in sets.values())
        self._shapes = np.zeros((INPUTS, max(map(len, inputs)), 2, corners))
        for column, sets in enumerate(inputs):
            for index, shape in enumerate(sets.values()):
                self._shapes[column, index] = np.transpose(shape + shape[-1:] * (corners - len(shape)))
        self._rules = np.array(
            [[list(sets).index(name) for name, sets in zip(rule, base.columns, strict=True)] for rule in base.rules]
        )
        outputs = [np.transpose(shape) for shape in base.accelerations.values()]
        values = np.concatenate([shape[0] for shape in outputs])
        self._universe = np.linspace(values.min(), values.max(), SAMPLES)
        self._outputs = np.array([np.interp(self._universe, shape[0], shape[1]) for shape in outputs])

    def infer(self, left: float, front: float, right: float, speed: float) -> tuple[float, float]:
        """The accelerations of the left and the right wheel."""
        return _infer(left, front, right, speed, self._shapes, self._rules, self._universe, self._outputs)


@kernel
def _infer(
    left: float,
    front: float,
    right: float,
    speed: float,
    shapes: Floats,
    rules: Ints,
    universe: Floats,
    outputs: Floats,
) -> tuple[float, float]:
    degrees = np.empty(shapes.shape[:2])
    for column, value in enumerate((left, front, right, speed)):
        for index in range(shapes.shape[1]):
            degrees[column, index] = _membership(value, shapes[column, index, 0], shapes[column, index, 1])
    levels = np.zeros((2, len(outputs)))
    for rule in rules:
        strength = min(degrees[0, rule[0]], degrees[1, rule[1]], degrees[2, rule[2]], degrees[3, rule[3]])
        for wheel in range(2):
            levels[wheel, rule[INPUTS + wheel]] = max(levels[wheel, rule[INPUTS + wheel]], strength)
    return _centroid(levels[0], universe, outputs), _centroid(levels[1], universe, outputs)


@kernel
def _membership(value: float, values: Floats, degrees: Floats) -> float:
    if value <= values[0]:
        return degrees[0]
    for i in range(1, len(values)):
        if value < values[i]:
            return degrees[i - 1] + (degrees[i] - degrees[i - 1]) * (value - values[i - 1]) / (
                values[i] - values[i - 1]
            )
    return degrees[-1]


@kernel
def _centroid(levels: Floats, universe: Floats, outputs: Floats) -> float:
    area, moment = 0.0, 0.0
    for i in range(len(universe)):
        height = 0.0
        for index in range(len(levels)):
            height = max(height, min(levels[index], outputs[index, i]))
        area += height
        moment += height * universe[i]
    return moment / area if area else 0.0
