"""Sparse pose adjustment (Konolige et al., 2010): the poses that best agree with measurements between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from agv_core.geometry import Floats, Ints, Pose
from agv_nav.slam.poses import difference, relative, wrapped

GROUND = -1  # the node that stands for the map's own frame
MAX_STEPS = 12
SETTLED = 1e-3  # m or rad: a step this short is the last
OUTLIER = 25.0  # the squared error, in standard deviations, at which an edge has half its weight


class Edge(NamedTuple):
    start: int
    end: int
    measured: Pose  # the end, as seen from the start
    information: Floats  # its 3 x 3 inverse covariance


def adjust(poses: Floats, edges: Sequence[Edge], outlier: float = OUTLIER) -> Floats:
    """Gauss-Newton steps under the Cauchy loss. Edges must tie every pose to `GROUND`, directly or not."""
    nodes = np.vstack([poses, Pose()])
    starts, ends, measured, information = map(np.array, zip(*edges, strict=True))
    whiten = np.linalg.cholesky(information).transpose(0, 2, 1)
    for _ in range(MAX_STEPS):
        seen = relative(nodes[starts], nodes[ends])
        errors = difference(seen, measured)
        scales = whiten / np.sqrt(1 + np.sum((whiten @ errors[..., None]) ** 2, axis=1, keepdims=True) / outlier)
        by_start, by_end = _derivatives(nodes[starts, 2], seen)
        jacobian = _blocks(scales @ by_start, starts, len(nodes)) + _blocks(scales @ by_end, ends, len(nodes))
        step = _least_squares(jacobian.tocsc()[:, :-3], (scales @ errors[..., None]).ravel())
        nodes[:GROUND] -= step.reshape(-1, 3)
        if np.abs(step).max() < SETTLED:
            break
    nodes[:, 2] = wrapped(nodes[:, 2])
    return nodes[:GROUND]


def strain(poses: Floats, edges: Sequence[Edge]) -> float:
    """The sum of the edges' squared errors, in standard deviations."""
    nodes = np.vstack([poses, Pose()])
    starts, ends, measured, information = map(np.array, zip(*edges, strict=True))
    errors = difference(relative(nodes[starts], nodes[ends]), measured)
    return float(np.einsum("ni,nij,nj->", errors, information, errors))


def _derivatives(start_yaws: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Of each end as seen from its start: by the start's pose, and by the end's."""
    cos, sin = np.cos(start_yaws), np.sin(start_yaws)
    by_end = np.zeros((len(seen), 3, 3))
    by_end[:, 0, 0], by_end[:, 0, 1], by_end[:, 1, 0], by_end[:, 1, 1], by_end[:, 2, 2] = cos, sin, -sin, cos, 1
    by_start = -by_end
    by_start[:, 0, 2], by_start[:, 1, 2] = seen[:, 1], -seen[:, 0]
    return by_start, by_end


def _blocks(blocks: Floats, columns: Ints, width: int) -> sparse.bsr_matrix:
    """A matrix with one 3 x 3 block in each row of blocks."""
    return sparse.bsr_matrix((blocks, columns % width, np.arange(len(blocks) + 1)), (3 * len(blocks), 3 * width))


def _least_squares(jacobian: sparse.csc_matrix, errors: Floats) -> Floats:
    # The matrix is positive definite, so it needs no pivoting, which would undo the ordering that keeps it sparse.
    factors = splu((jacobian.T @ jacobian).tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return factors.solve(jacobian.T @ errors)
