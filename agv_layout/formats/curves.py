"""Curves, as chains of straight lanes that bend so little that a robot takes them without a halt."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline

from agv_core.geometry import Floats, Point
from agv_swarm.roadmap.lanes import SLIGHT_BEND

SAMPLES = 400
BEND = 0.75 * SLIGHT_BEND  # rad from one chord to the next
SHORTEST_CHORD = 0.05  # m


def nurbs(controls: Sequence[Point], weights: Sequence[float], knots: Sequence[float], degree: int) -> Floats:
    """Closely spaced points along it. Raises `ValueError` if the knots do not suit."""
    spline = BSpline(knots, np.column_stack([controls, np.ones(len(controls))]) * np.c_[weights], degree)
    inner = knots[degree : len(knots) - degree]  # each is sampled, since the curve may have a corner there
    points = spline(np.union1d(np.linspace(inner[0], inner[-1], SAMPLES), inner))
    return points[:, :2] / points[:, 2:]


def bezier(controls: Sequence[Point]) -> Floats:
    count = len(controls)
    return nurbs(controls, [1.0] * count, [0.0] * count + [1.0] * count, count - 1)


def moved_onto(curve: Floats, start: Point, end: Point) -> Floats:
    """The same shape, turned and scaled to run between two points."""
    plane = curve @ (1, 1j)
    plane = complex(*start) + (plane - plane[0]) * (complex(*end) - complex(*start)) / (plane[-1] - plane[0])
    return np.column_stack([plane.real, plane.imag])


def corners(curve: Floats) -> list[Point]:
    """The points between a curve's ends at which its chords meet."""
    curve = curve[np.r_[True, np.hypot(*np.diff(curve, axis=0).T) > 1e-9]]
    turned = np.cumsum(abs(np.diff(np.unwrap(np.angle(np.diff(curve @ (1, 1j)))))))
    if not len(turned) or turned[-1] < BEND / 10:
        return []
    # Half a share of the bend is left for each end, where the curve runs into the next lane.
    chords = max(math.ceil(turned[-1] / BEND), 2)
    kept = [curve[0]]
    for point in curve[1 + np.unique(np.searchsorted(turned, np.arange(1, chords) * turned[-1] / chords))]:
        if min(math.dist(point, kept[-1]), math.dist(point, curve[-1])) >= SHORTEST_CHORD:
            kept.append(point)
    return [(float(x), float(y)) for x, y in kept[1:]]
