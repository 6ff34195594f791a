"""Learns how good a robot's odometry is, and sides with it where a match rests on little.

In a bare aisle, the only surface across the way may be a vehicle that drives ahead at the same speed. By the scans
alone, the robot is then standing still.
"""

import math

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_nav.covariance import rotation
from agv_nav.slam.matching import NOISE
from agv_nav.slam.poses import difference

UNITS = np.array([1.0, 1.0, 3.0])  # metres, for x, y and yaw: a turn counts by how far it moves a wall 3 m away
FIRM = 20.0  # surfels that must bear on a direction: more than a vehicle or two can show
SMALL_STEP = 0.05  # m or rad. Errors are taken as shares of the step plus this.
FIRST_ERROR = 0.3  # such a share, assumed until there is experience
FIRST_WEIGHT, MEMORY = 3, 1000  # steps
PRECISE = 0.1  # the usual error along the way, at most, of wheels worth siding with. Late odometry is far worse.
TOLERANCE = 3.5  # standard deviations


class WheelRecord:
    def __init__(self) -> None:
        self._errors = FIRST_ERROR**2 * np.eye(3)  # their covariance, in the robot's frame
        self._steps = FIRST_WEIGHT

    def arbitrate(self, start: Pose, before: Pose, wheels: Pose, matched: Pose, support: Floats) -> Pose:
        """The matched pose, less any thinly supported part of it that wheels this good would not have missed.

        `before` is the step to `start`, `wheels` theirs from it, and `support` the information in the scan alone.
        """
        to_map = rotation(start.yaw) / UNITS
        surfels, directions = np.linalg.eigh(NOISE**2 * to_map.T @ support @ to_map)
        motion = math.hypot(wheels.x, wheels.y) + abs(wheels.yaw)
        step = np.array(start.relative(matched))
        error = difference(step, np.array(wheels)) * UNITS / (motion + SMALL_STEP)
        if surfels[0] >= FIRM:
            if motion > SMALL_STEP / 5:
                self._learn(error)
            return matched
        if self._errors[0, 0] > PRECISE**2 or _reverses_unawares(before, wheels, Pose(*step)):
            return matched
        along = error @ directions
        usual = np.sqrt(np.sum(directions * (self._errors @ directions), axis=0))
        doubted = directions @ (along * (surfels < FIRM) * (np.abs(along) > TOLERANCE * usual))
        return start.compose(Pose(*(step - doubted * (motion + SMALL_STEP) / UNITS).tolist()))

    def _learn(self, error: Floats) -> None:
        self._steps = min(self._steps + 1, MEMORY)
        self._errors += (np.outer(error, error) - self._errors) / self._steps


def _reverses_unawares(before: Pose, wheels: Pose, step: Pose) -> bool:
    """Some drives report reversing as forward. A robot that was just going forward at speed is not reversing."""
    return abs(step.x + wheels.x) < wheels.x / 3 and before.x < wheels.x / 3
