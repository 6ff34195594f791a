"""What turns a covariance over x, y and yaw from one frame into another."""

import math

import numpy as np

from agv_core.geometry import Floats


def rotation(yaw: float) -> Floats:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
