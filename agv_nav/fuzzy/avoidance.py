"""The fuzzy stage of the control chain: from what is near the robot's way to a speed limit and a swerve."""

import math

from agv_core.compiled import kernel
from agv_core.geometry import Floats
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.footprint import gap_to_body, seen_from
from agv_nav.fuzzy.inference import Mamdani
from agv_nav.fuzzy.rules import RANGE, RuleBase
from agv_nav.safety import MARGIN

SECTOR = math.radians(30)


class Avoidance:
    def __init__(self, vehicle: Vehicle, rules: RuleBase | None) -> None:
        """Without rules, it only measures how far the way is clear."""
        self._vehicle = vehicle
        self._half = vehicle.length / 2, vehicle.width / 2
        self._controller = Mamdani(rules) if rules else None

    def advise(self, situation: Situation, way: Way, commanded: float) -> Advice:
        """The speed limit is one period's acceleration on from the speed last commanded."""
        _, period, pose, (speed, _), points = situation
        left, front, right, clear = _survey(
            points, *pose, way.path, -1.0 if way.reverse else 1.0, way.verge, *self._half
        )
        if self._controller is None:
            return Advice(clear=clear)
        left_wheel, right_wheel = self._controller.infer(left, front, right, abs(speed) / self._vehicle.max_speed)
        push = (left_wheel + right_wheel) / 2
        acceleration = push * (self._vehicle.max_accel if push > 0 else self._vehicle.max_decel)
        return Advice(max(abs(commanded) + acceleration * period, 0.0), (right_wheel - left_wheel) / 2, clear)


@kernel
def _survey(
    points: Floats,
    x: float,
    y: float,
    yaw: float,
    path: Floats,
    forwards: float,
    verge: float,
    half_length: float,
    half_width: float,
) -> tuple[float, float, float, float]:
    """The left, front and right distance of what lies in or beside the way, and how far the way is clear.

    Six sectors of 30 degrees span the leading half of the robot, and each distance is the nearer of a pair.
    """
    cos, sin = math.cos(yaw), math.sin(yaw)
    left, front, right, clear = RANGE, RANGE, RANGE, math.inf
    for i in range(len(points)):
        ahead, aside = forwards * points[i, 0], forwards * points[i, 1]
        gap = gap_to_body(ahead, aside, half_length, half_width)
        if ahead < 0 or not 0 < gap < RANGE:
            continue
        dx, dy = seen_from(points[i, 0], points[i, 1], cos, -sin)
        along, off = _locate(x + dx, y + dy, path, half_length + MARGIN)
        if off > half_width + verge:
            continue
        if off < half_width + MARGIN and along > half_length:
            clear = min(clear, along - half_length)
        if abs(aside) < ahead * math.tan(SECTOR):
            front = min(front, gap)
        elif aside > 0:
            left = min(left, gap)
        else:
            right = min(right, gap)
    return left, front, right, clear


@kernel
def _locate(x: float, y: float, path: Floats, overhang: float) -> tuple[float, float]:
    """How far along the path a point is, and how far off it: infinitely, if it is past where the nose will get to."""
    covered, best_along, best_off, beyond = 0.0, 0.0, math.inf, False
    for i in range(1, len(path)):
        dx, dy = path[i, 0] - path[i - 1, 0], path[i, 1] - path[i - 1, 1]
        length = math.sqrt(dx * dx + dy * dy)
        if not length:
            continue
        along, aside = seen_from(x - path[i - 1, 0], y - path[i - 1, 1], dx / length, dy / length)
        last = i == len(path) - 1
        nearest = max(along if last else min(along, length), 0.0)
        off = math.sqrt((along - nearest) ** 2 + aside * aside)
        if off < best_off:
            best_along, best_off, beyond = covered + nearest, off, last and along > length + overhang
        covered += length
    return best_along, math.inf if beyond else best_off
