"""The steps of the particle filter (Thrun et al., Probabilistic Robotics, 8.3). A particle is a row of (x, y, yaw)."""

import math

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_nav.mcl.field import COST_UNIT, Costs

INDEPENDENT_BEAMS = 15  # a scan's errors are correlated, so it counts as no more than this many measurements
BIN_SIZE = 0.2  # m
BIN_ANGLE = 0.1  # rad
KLD_ERROR = 0.05
KLD_QUANTILE = 2.33  # of the normal distribution: the error is kept with a probability of 99%


@kernel
def move(particles: Floats, ahead: float, left: float, turn: float, noise: Floats) -> None:
    """Give each particle the step, plus its own row of noise."""
    for i in range(len(particles)):
        cos, sin = math.cos(particles[i, 2]), math.sin(particles[i, 2])
        x, y = ahead + noise[i, 0], left + noise[i, 1]
        particles[i, 0] += cos * x - sin * y
        particles[i, 1] += sin * x + cos * y
        particles[i, 2] += turn + noise[i, 2]


@kernel
def misfits(particles: Floats, points: Floats, costs: Costs, cell: float) -> Floats:
    """For each particle, the mean negative log-likelihood of the points."""
    rows, columns = costs.shape
    xs, ys = points[:, 0] / cell, points[:, 1] / cell
    flat = costs.ravel()
    cells = np.empty(len(points), np.int32)
    totals = np.empty(len(particles))
    for i in range(len(particles)):
        x, y = particles[i, 0] / cell, particles[i, 1] / cell
        cos, sin = math.cos(particles[i, 2]), math.sin(particles[i, 2])
        for j in range(len(cells)):  # apart from the look-ups, so that it compiles to vector instructions
            column, row = x + cos * xs[j] - sin * ys[j], y + sin * xs[j] + cos * ys[j]
            inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
            cells[j] = np.int32(row) * np.int32(columns) + np.int32(column) if inside else -1
        total = 0
        for index in cells:
            total += flat[index] if index >= 0 else 255
        totals[i] = total
    return totals * (COST_UNIT / len(points))


@kernel
def weigh(misfit: Floats) -> Floats:
    weights = np.exp((misfit.min() - misfit) * INDEPENDENT_BEAMS)
    return weights / weights.sum()


@kernel
def moments(particles: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and covariance. Yaws are never wrapped, so they average like any other number."""
    mean, covariance = np.zeros(3), np.zeros((3, 3))
    for i in range(len(particles)):
        for a in range(3):
            mean[a] += weights[i] * particles[i, a]
    for i in range(len(particles)):
        for a in range(3):
            for b in range(3):
                covariance[a, b] += weights[i] * (particles[i, a] - mean[a]) * (particles[i, b] - mean[b])
    return mean, covariance


@kernel
def resample(particles: Floats, weights: Floats, fewest: int, most: int, chance: float) -> Floats:
    """Draw as many particles as the spread of the belief calls for (Fox, KLD-sampling, 2003)."""
    bins = _occupied_bins(particles, _systematic(weights, len(weights), chance))
    return particles[_systematic(weights, min(max(kld_size(bins), fewest), most), chance)]


@kernel
def kld_size(bins: int) -> int:
    if bins < 2:
        return 1
    share = 2 / (9 * (bins - 1))
    return math.ceil((bins - 1) / (2 * KLD_ERROR) * (1 - share + math.sqrt(share) * KLD_QUANTILE) ** 3)


@kernel
def _systematic(weights: Floats, count: int, chance: float) -> Ints:
    drawn = np.empty(count, np.int64)
    source, covered = 0, weights[0]
    for i in range(count):
        while covered < (i + chance) / count and source < len(weights) - 1:
            source += 1
            covered += weights[source]
        drawn[i] = source
    return drawn


@kernel
def _occupied_bins(particles: Floats, drawn: Ints) -> int:
    """The histogram repeats every 32 bins on each axis, which only a belief that fills it would notice."""
    occupied = np.zeros((32, 32, 32), np.bool_)
    count = 0
    for i in drawn:
        x, y = math.floor(particles[i, 0] / BIN_SIZE) & 31, math.floor(particles[i, 1] / BIN_SIZE) & 31
        yaw = math.floor(particles[i, 2] / BIN_ANGLE) & 31
        count += not occupied[x, y, yaw]
        occupied[x, y, yaw] = True
    return count
