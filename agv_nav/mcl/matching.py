"""Scan matching: Gauss-Newton on the distance to the nearest wall, held back by a prior."""

import math

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose, wrap
from agv_nav.mcl.field import Field, Table

RESIDUAL_SPREAD = 0.05  # m; more than a scanner's noise, because a map's errors are shared by many beams
FINEST = 0.03  # m of tolerance. With more, a rack that is 0.1 m off would draw the pose half way to itself.
CUTOFF = 5  # tolerances. However slight a moved rack's pull, over many scans it wins where nothing opposes it.
SETTLED = 5e-4  # m or rad
WIDEST_GAP = 0.3  # m of surface that one return can stand for


@kernel
def thinned(points: Floats, most: int) -> Floats:
    """Returns spaced evenly along the surfaces seen, not by angle: what is close by must not outvote the building."""
    along = np.zeros(len(points))
    for i in range(1, len(points)):
        gap = math.sqrt((points[i, 0] - points[i - 1, 0]) ** 2 + (points[i, 1] - points[i - 1, 1]) ** 2)
        along[i] = along[i - 1] + min(gap, WIDEST_GAP)
    if len(points) <= most or not along[-1]:
        return points[:most].copy()
    slots = (along * ((most - 1) / along[-1])).astype(np.int64)
    kept, count = np.empty((most, 2)), 0
    for i in range(len(points)):
        if i == 0 or slots[i] > slots[i - 1]:
            kept[count, 0], kept[count, 1] = points[i, 0], points[i, 1]
            count += 1
    return kept[:count]


def match(field: Field, points: Floats, prior: Floats, covariance: Floats, tolerance: float) -> tuple[Pose, Floats]:
    """The most likely pose near the prior, and its covariance.

    Returns further than `tolerance` from a wall count for little. It shrinks with each step, to the map's accuracy.
    """
    pose, covariance = _refine(field.distances, field.resolution, points, prior, covariance, tolerance)
    x, y, yaw = pose.tolist()
    return Pose(x, y, wrap(yaw)), covariance


@kernel
def _refine(
    distances: Table, cell: float, points: Floats, prior: Floats, covariance: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    pose, prior_information = prior.copy(), _inverse(covariance)
    finest = max(FINEST, cell)
    for _ in range(12):
        information, gradient = _normal_equations(distances, cell, points, pose, max(tolerance, finest))
        covariance = _inverse(information + prior_information)
        step = _times(covariance, gradient + _times(prior_information, pose - prior))
        pose -= step
        if tolerance <= finest and np.abs(step).max() < SETTLED:
            break
        tolerance *= 0.65
    return pose, covariance


@kernel
def _normal_equations(
    distances: Table, cell: float, points: Floats, pose: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    information, gradient = np.zeros((3, 3)), np.zeros(3)
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for i in range(len(points)):
        x, y = cos * points[i, 0] - sin * points[i, 1], sin * points[i, 0] + cos * points[i, 1]
        residual, slope_x, slope_y = _interpolate(distances, cell, pose[0] + x, pose[1] + y)
        if slope_x * x + slope_y * y > 0.3 * math.sqrt(x * x + y * y):
            # This face looks away from the robot, so the return belongs to the near face of a thin wall.
            residual, slope_x, slope_y = -residual - cell, -slope_x, -slope_y
        if abs(residual) > CUTOFF * tolerance:
            continue
        weight = 1 / (RESIDUAL_SPREAD * (1 + (residual / tolerance) ** 2)) ** 2  # Geman-McClure
        jacobian = (slope_x, slope_y, slope_y * x - slope_x * y)
        for a in range(3):
            gradient[a] += weight * residual * jacobian[a]
            for b in range(3):
                information[a, b] += weight * jacobian[a] * jacobian[b]
    return information, gradient


@kernel
def _interpolate(table: Table, cell: float, x: float, y: float) -> tuple[float, float, float]:
    """The bilinear value at a point, and its slopes, which are 0 off the table."""
    x, y = x / cell - 0.5, y / cell - 0.5
    if not (0 <= x < table.shape[1] - 1 and 0 <= y < table.shape[0] - 1):
        return 0.0, 0.0, 0.0
    column, row = int(x), int(y)
    x, y = x - column, y - row
    lower_rise, upper_rise = (
        table[row, column + 1] - table[row, column],
        table[row + 1, column + 1] - table[row + 1, column],
    )
    lower, upper = table[row, column] + x * lower_rise, table[row + 1, column] + x * upper_rise
    return lower + y * (upper - lower), (lower_rise + y * (upper_rise - lower_rise)) / cell, (upper - lower) / cell


@kernel
def _inverse(matrix: Floats) -> Floats:
    """Of a symmetric 3 x 3 matrix, by cofactors: many times quicker than LAPACK at this size."""
    cofactors = np.empty((3, 3))
    for row in range(3):
        for column in range(3):
            a, b, c, d = (row + 1) % 3, (row + 2) % 3, (column + 1) % 3, (column + 2) % 3
            cofactors[row, column] = matrix[a, c] * matrix[b, d] - matrix[a, d] * matrix[b, c]
    return cofactors / _times(matrix, cofactors[0])[0]


@kernel
def _times(matrix: Floats, vector: Floats) -> Floats:
    product = np.zeros(3)
    for row in range(3):
        for column in range(3):
            product[row] += matrix[row, column] * vector[column]
    return product
