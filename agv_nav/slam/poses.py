"""`Pose`'s algebra for whole arrays, whose last axis is (x, y, yaw)."""

import numpy as np

from agv_core.geometry import Floats, Ints


def compose(poses: Floats, local: Floats) -> Floats:
    x, y, yaw = poses.T
    ahead, left, turn = local.T
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack([x + cos * ahead - sin * left, y + sin * ahead + cos * left, wrapped(yaw + turn)], axis=-1)


def relative(poses: Floats, others: Floats) -> Floats:
    dx, dy, turn = (others - poses).T
    cos, sin = np.cos(poses[..., 2]), np.sin(poses[..., 2])
    return np.stack([cos * dx + sin * dy, cos * dy - sin * dx, wrapped(turn)], axis=-1)


def difference(poses: Floats, others: Floats) -> Floats:
    offsets = poses - others
    offsets[..., 2] = wrapped(offsets[..., 2])
    return offsets


def bridge(rough: Floats, rows: Ints, exact: Floats) -> Floats:
    """Bend a path so that it has the `exact` poses at the given rows, and keeps its own shape in between.

    Each pose is a blend of two: carried on from the exact pose before it, and back from the one after.
    """
    at = np.interp(np.arange(len(rough)), rows, np.arange(len(rows)))
    onward, back = (
        compose(exact[near], relative(rough[rows[near]], rough)) for near in (at.astype(int), np.ceil(at).astype(int))
    )
    return compose(onward, relative(onward, back) * (at % 1)[:, None])


def wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi
