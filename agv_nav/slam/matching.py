"""Scan matching: robust Gauss-Newton steps on the distance from each surfel of a scan to the map's nearest."""

import math
from typing import NamedTuple

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_nav.slam.maps import (
    EMPTY,
    NORMAL_X,
    NORMAL_Y,
    SAME_FACING,
    SIGHTINGS,
    SLOTS,
    TILE,
    SurfelMaps,
    Tables,
    Tiles,
    X,
    Y,
    cell_at,
)
from agv_nav.slam.surfels import Surfels, placed

NOISE = 0.05  # m of error credited to a pair of surfels
SHAPELESS_WEIGHT = 0.25  # of a pair with no normal, whose two points are seldom the very same spot
# The stages of a match: (m off at which a pair half fits, cells searched to each side, most steps).
# Wide at first, to draw the scan in; then narrow, so that people and other robots lose their pull.
STAGES = ((0.3, 2, 2), (0.12, 1, 3), (0.05, 1, 6))
SEARCH_SURFELS = 60  # about how many a search uses
SETTLED = 5e-4  # m, and a tenth of that in rad: a step this short ends its stage


class Matches(NamedTuple):
    """One entry for each guess."""

    poses: Floats
    information: Floats  # 3 x 3 inverse covariances, of the scan and the guess together
    support: Floats  # likewise, of the scan alone
    fits: Floats  # how many surfels lie on the map, each counting from 0 to 1
    scores: Floats  # the fit, less a penalty for straying from the guess

    def pose(self, index: int) -> Pose:
        return Pose(*self.poses[index].tolist())


def match(maps: SurfelMaps, surfels: Surfels, guesses: Floats, spread: tuple[float, float]) -> Matches:
    """Fit a scan from each guess: to that guess's own map, or to the only one.

    `spread` is the guesses' standard deviation in metres and radians. It decides what the scan leaves open, such as
    the distance along a bare corridor.
    """
    return Matches(*_match(maps.tiles, maps.tables, maps.corner, surfels, guesses, stiffness_of(spread)))


def search(maps: SurfelMaps, surfels: Surfels, guesses: Floats, spread: tuple[float, float]) -> Pose:
    """The best of many guesses, each fitted roughly by a few of the surfels."""
    found = match(maps, surfels[:: max(1, len(surfels) // SEARCH_SURFELS)].copy(), guesses, spread)
    return found.pose(int(found.scores.argmax()))


def stiffness_of(spread: tuple[float, float]) -> Floats:
    """The inverse variances of x, y and yaw."""
    return np.array([spread[0], spread[0], spread[1]]) ** -2.0


@kernel
def _match(
    tiles: Tiles, tables: Tables, corner: Floats, surfels: Surfels, guesses: Floats, stiffness: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    count = len(guesses)
    poses, information, fits, scores = guesses.copy(), np.empty((count, 3, 3)), np.empty(count), np.empty(count)
    support, gradient = np.empty((count, 3, 3)), np.empty(3)
    for index in range(count):
        table, pose, hessian = tables[index % len(tables)], poses[index], information[index]
        for scale, reach, steps in STAGES:
            for _ in range(steps):
                fits[index] = _linearise(tiles, table, corner, surfels, pose, scale, reach, hessian, gradient)
                for entry in range(9):
                    support[index, entry // 3, entry % 3] = hessian[entry // 3, entry % 3]
                scores[index] = fits[index] - _add_prior(pose, guesses[index], stiffness, hessian, gradient)
                dx, dy, turn = _solve(hessian, gradient)
                pose[0], pose[1], pose[2] = pose[0] - dx, pose[1] - dy, pose[2] - turn
                if max(abs(dx), abs(dy), 10 * abs(turn)) < SETTLED * scale / NOISE:
                    break
    return poses, information, support, fits, scores


@kernel
def _linearise(
    tiles: Tiles,
    table: Tables,
    corner: Floats,
    surfels: Surfels,
    pose: Floats,
    scale: float,
    reach: int,
    hessian: Floats,
    gradient: Floats,
) -> float:
    """Fill in the normal equations under the Geman-McClure loss, and return the fit."""
    hessian.fill(0.0)
    gradient.fill(0.0)
    fit = 0.0
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    for index in range(len(surfels)):
        x, y, normal_x, normal_y = placed(surfels, index, pose[0], pose[1], cos, sin)
        dx, dy, normal_x, normal_y = _nearest(tiles, table, cell_at(corner, x, y), reach, x, y, normal_x, normal_y)
        if dx == math.inf:
            continue
        arm_x, arm_y = x - pose[0], y - pose[1]
        if normal_x or normal_y:
            error = dx * normal_x + dy * normal_y
            closeness = 1 / (1 + (error / scale) ** 2)
            slope = (normal_x, normal_y, arm_x * normal_y - arm_y * normal_x)
            _add_residual(error, slope, (closeness / NOISE) ** 2, hessian, gradient)
        else:
            closeness = 1 / (1 + (dx * dx + dy * dy) / scale**2)
            weight = SHAPELESS_WEIGHT * (closeness / NOISE) ** 2
            _add_residual(dx, (1.0, 0.0, -arm_y), weight, hessian, gradient)
            _add_residual(dy, (0.0, 1.0, arm_x), weight, hessian, gradient)
        fit += closeness
    return fit


@kernel
def _nearest(
    tiles: Tiles, table: Tables, cell: tuple[int, int], reach: int, x: float, y: float, normal_x: float, normal_y: float
) -> tuple[float, float, float, float]:
    """The offset from the nearest surfel that could be the same surface (infinite if none), and the pair's normal."""
    least = math.inf
    best = (math.inf, math.inf, 0.0, 0.0)
    for row in range(max(cell[0] - reach, 0), min(cell[0] + reach + 1, table.shape[0] * TILE)):
        for column in range(max(cell[1] - reach, 0), min(cell[1] + reach + 1, table.shape[1] * TILE)):
            tile = table[row // TILE, column // TILE]
            if tile == EMPTY:
                continue
            for slot in range(SLOTS):
                at = (tile, row % TILE, column % TILE, slot)
                if tiles[(*at, SIGHTINGS)] == 0:
                    break
                dx, dy = x - tiles[(*at, X)], y - tiles[(*at, Y)]
                if dx * dx + dy * dy >= least:
                    continue
                their_x, their_y = float(tiles[(*at, NORMAL_X)]), float(tiles[(*at, NORMAL_Y)])
                facing = their_x * normal_x + their_y * normal_y
                if facing == 0 or facing > SAME_FACING:
                    least = dx * dx + dy * dy
                    best = (dx, dy, their_x, their_y) if their_x or their_y else (dx, dy, normal_x, normal_y)
    return best


@kernel
def _add_residual(
    error: float, slope: tuple[float, float, float], weight: float, hessian: Floats, gradient: Floats
) -> None:
    for row in range(3):
        gradient[row] += weight * slope[row] * error
        for column in range(3):
            hessian[row, column] += weight * slope[row] * slope[column]


@kernel
def _add_prior(pose: Floats, guess: Floats, stiffness: Floats, hessian: Floats, gradient: Floats) -> float:
    """Tie the pose to the guess, and return the penalty. The Cauchy loss lets a clear match overrule a bad guess."""
    penalty = 0.0
    for axis in range(3):
        penalty += stiffness[axis] * (pose[axis] - guess[axis]) ** 2
    for axis in range(3):
        weight = stiffness[axis] / (1 + penalty / 4)
        hessian[axis, axis] += weight
        gradient[axis] += weight * (pose[axis] - guess[axis])
    return 2 * math.log1p(penalty / 4)


@kernel
def _solve(matrix: Floats, vector: Floats) -> tuple[float, float, float]:
    """A symmetric 3 x 3 system, by cofactors. LAPACK's call costs more than the sum, and seconds to compile."""
    a, b, c, d, e, f = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[1, 1], matrix[1, 2], matrix[2, 2]
    xx, xy, xz, yy, yz, zz = d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b
    determinant = a * xx + b * xy + c * xz
    x, y, z = vector[0] / determinant, vector[1] / determinant, vector[2] / determinant
    return xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z
