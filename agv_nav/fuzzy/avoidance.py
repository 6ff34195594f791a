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
        left, front_left, front_right, right, clear = _survey(
            points, *pose, way.path[: way.settled], -1.0 if way.reverse else 1.0, way.verge, *self._half
        )
        if self._controller is None:
            return Advice(clear=clear)
        pace = abs(speed) / self._vehicle.max_speed
        if front_right < front_left:  # the rules pass what is in front on its right, so this case is their mirror image
            right_wheel, left_wheel = self._controller.infer(right, front_right, left, pace)
        else:
            left_wheel, right_wheel = self._controller.infer(left, front_left, right, pace)
        push = (left_wheel + right_wheel) / 2
        acceleration = push * (self._vehicle.max_accel if push > 0 else self._vehicle.max_decel)
        return Advice(max(abs(commanded) + acceleration * period, 0.0), (right_wheel - left_wheel) / 2, clear, push)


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
) -> tuple[float, float, float, float, float]:
    """The distances of what lies in or beside the way, from left to right, and how far the way is clear.

    The way is straightened, and its verges are widened to fill the sets' range. Then six sectors of 30 degrees span
    the leading half of the robot, and each side's distance is the nearer of a pair.
    """
    cos, sin = math.cos(yaw), math.sin(yaw)
    left, front_left, front_right, right, clear = RANGE, RANGE, RANGE, RANGE, math.inf
    for i in range(len(points)):
        gap = gap_to_body(points[i, 0], points[i, 1], half_length, half_width)
        if forwards * points[i, 0] < 0 or not 0 < gap < RANGE:
            continue
        dx, dy = seen_from(points[i, 0], points[i, 1], cos, -sin)
        along, aside = _locate(x + dx, y + dy, path, half_length + MARGIN)
        off = abs(aside)
        if off > half_width + verge:
            continue
        if off < half_width + MARGIN and along > half_length:
            clear = min(clear, along - half_length)
        off = max(off, half_width + (off - half_width) * RANGE / verge)
        gap = gap_to_body(along, off, half_length, half_width)
        is_in_front = off < along * math.tan(SECTOR)
        if is_in_front and aside > 0:
            front_left = min(front_left, gap)
        elif is_in_front:
            front_right = min(front_right, gap)
        elif aside > 0:
            left = min(left, gap)
        else:
            right = min(right, gap)
    return left, front_left, front_right, right, clear


@kernel
def _locate(x: float, y: float, path: Floats, overhang: float) -> tuple[float, float]:
    """How far along the path a point is, and how far to its left: infinitely, if the nose will not get that far."""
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
        if off < abs(best_off):
            best_along, best_off, beyond = (
                covered + nearest,
                math.copysign(off, aside),
                last and along > length + overhang,
            )
        covered += length
    return best_along, math.inf if beyond else best_off
