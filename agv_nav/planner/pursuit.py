"""Following a planned path by arcs that the true footprint can sweep."""

import math

import numpy as np

from agv_core.geometry import Floats, Twist, bearing
from agv_core.vehicle import Vehicle
from agv_nav.driver import Advice, Situation, Way
from agv_nav.footprint import clear_time
from agv_nav.motion import BRAKING_SHARE, DRIVE_LAG, STILL, stoppable_speed, turn_rate_for
from agv_nav.safety import MARGIN

LOOKAHEAD_TIME = 0.12  # s of travel, on top of the robot's radius, with no fuzzy stage to say more
EASED_LOOKAHEAD = (0.4, 1.0), (0.05, 0.3)  # two values of `Advice.ease`, and that time at each
LOOKAHEADS = (1.0, 0.7, 0.45, 0.25)  # shares of that to try: a nearer target cuts corners less
ROOMY, TIGHT = 3 * MARGIN, 1.25 * MARGIN  # m round the body
STRIDE, STRIDES = 0.25, 6  # of the lookahead, and how many, by which the way is rehearsed
VERGE = 0.62  # m
SWERVE = 0.9  # of the lookahead: how far aside avoidance can put the target
PIVOT_ABOVE = 1.0  # rad off the target, at which the robot turns on the spot
PIVOT_UNTIL = 0.35  # rad
SHUNT_SPEED = 0.2  # m/s
SHUNT_TIME = 0.8  # s


class Pursuit:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._half = vehicle.length / 2, vehicle.width / 2
        self._pivoting = False
        self._shunt, self._shunt_ends = STILL, -math.inf

    def way(self, path: Floats, situation: Situation) -> Way:
        """As the robot would drive a path of the map's frame on an open floor: inside its bends, for a start."""
        along = np.cumsum(np.hypot(*np.diff(path, axis=0, prepend=[situation.pose.point]).T))
        lookahead, (x, y, yaw) = self._lookahead(situation, ease=1.0), situation.pose
        rehearsed, stride = [(x, y)], STRIDE * lookahead
        for step in range(STRIDES):
            target = _point_at(path, along, lookahead + step * stride)
            if (distance := math.dist((x, y), target)) < stride:
                break
            turn = 2 * math.sin(bearing((x, y), target) - yaw) / distance * stride
            x, y, yaw = x + stride * math.cos(yaw + turn / 2), y + stride * math.sin(yaw + turn / 2), yaw + turn
            rehearsed.append((x, y))
        return Way(np.vstack([rehearsed, path[along > len(rehearsed) * stride]]), False, VERGE, len(rehearsed))

    def step(self, path: Floats, situation: Situation, advice: Advice) -> Twist:
        """The path is in the robot's frame, and the robot halts at its end."""
        if situation.now < self._shunt_ends:
            return self._shunt
        along = np.cumsum(np.hypot(*np.diff(path, axis=0, prepend=0.0).T))
        x, y = _point_at(path, along, self._vehicle.radius)
        if x > 0 or self._is_clear(situation.points, Twist(0.0, math.copysign(1.0, y)), TIGHT, abs(math.atan2(y, x))):
            return self._follow(path, along, situation, advice, 1.0)
        # No room to turn round: drive out backwards, which is forwards in a world turned by half a circle.
        turned = situation._replace(points=-situation.points)
        return self._follow(-path, along, turned, Advice(speed=SHUNT_SPEED), -1.0)

    def _follow(self, path: Floats, along: Floats, situation: Situation, advice: Advice, forwards: float) -> Twist:
        lookahead = self._lookahead(situation, advice.ease)
        x, y = _point_at(path, along, lookahead)
        error = math.atan2(y, x)
        self._pivoting = abs(error) > (PIVOT_UNTIL if self._pivoting or not situation.twist.speed else PIVOT_ABOVE)
        curvature = None if self._pivoting else self._clear_arc(path, along, lookahead, advice.swerve, situation.points)
        if curvature is None:
            return self._wriggle(error, situation, forwards)
        speed = min(advice.speed, self._path_speed(path, along, situation), self._arc_speed(curvature))
        reached = min(speed, abs(situation.twist.speed) + self._vehicle.max_accel * situation.period)
        return Twist(forwards * speed, curvature * reached)

    def _lookahead(self, situation: Situation, ease: float | None) -> float:
        """A far target smooths the path and cuts its bends, which saves time where there is room, and costs room."""
        time = LOOKAHEAD_TIME if ease is None else float(np.interp(ease, *EASED_LOOKAHEAD))
        return self._vehicle.radius + time * abs(situation.twist.speed)

    def _clear_arc(self, path: Floats, along: Floats, lookahead: float, swerve: float, points: Floats) -> float | None:
        """The curvature of the first arc to a point on the path that the body can sweep, with room if possible."""
        for margin, aside in ((ROOMY, swerve * SWERVE), (ROOMY, 0.0), (TIGHT, 0.0)):
            for share in LOOKAHEADS:
                x, y = _point_at(path, along, share * lookahead)
                y += aside * min(share * lookahead, max(along[-1] - lookahead, 0.0))
                distance = max(math.hypot(x, y), 1e-3)
                curvature = 2 * y / distance**2
                if x > 0 and self._is_clear(points, Twist(1.0, curvature), margin, distance):
                    return curvature
        return None

    def _arc_speed(self, curvature: float) -> float:
        """Within the turn rate, and with no more sideways acceleration than the vehicle takes forwards."""
        vehicle, bend = self._vehicle, max(abs(curvature), 1e-6)
        return min(vehicle.max_speed, BRAKING_SHARE * vehicle.max_turn_rate / bend, math.sqrt(vehicle.max_accel / bend))

    def _path_speed(self, path: Floats, along: Floats, situation: Situation) -> float:
        """Slow enough for the bends ahead, and for the end."""
        braking, stride = BRAKING_SHARE * self._vehicle.max_decel, self._vehicle.length
        speed = stoppable_speed(along[-1] - abs(situation.twist.speed) * DRIVE_LAG, braking, situation.period)
        marks = np.arange(0.0, min(along[-1], self._vehicle.max_speed**2 / (2 * braking) + 3 * stride), stride)
        headings = np.arctan2(*(np.diff(np.interp(marks, along, path[:, axis])) for axis in (1, 0)))
        for distance, bend in zip(marks, np.diff(np.unwrap(headings)), strict=False):
            speed = min(speed, math.sqrt(self._arc_speed(bend / stride) ** 2 + 2 * braking * distance))
        return speed

    def _wriggle(self, error: float, situation: Situation, forwards: float) -> Twist:
        """Turn towards the path. Where the corners would not pass, or that does not help, shunt to make room."""
        points, side = situation.points, math.copysign(1.0, error)
        if abs(error) > 0.05 and self._is_clear(points, Twist(0.0, side), MARGIN, min(abs(error), 0.1)):
            return Twist(0.0, turn_rate_for(error, situation.twist.turn_rate, self._vehicle, situation.period))
        if situation.twist.speed:
            return STILL
        bend = side / self._vehicle.length
        for shunt in (Twist(-1.0, bend), Twist(-1.0, 0.0), Twist(1.0, bend), Twist(1.0, 0.0)):
            if self._is_clear(points, shunt, MARGIN, SHUNT_SPEED * SHUNT_TIME / 2):
                self._shunt = Twist(forwards * SHUNT_SPEED * shunt.speed, SHUNT_SPEED * shunt.turn_rate)
                self._shunt_ends = situation.now + SHUNT_TIME
                return self._shunt
        return STILL

    def _is_clear(self, points: Floats, twist: Twist, margin: float, time: float) -> bool:
        return clear_time(points, *twist, *self._half, margin, time) >= time


def _point_at(path: Floats, along: Floats, distance: float) -> tuple[float, float]:
    return float(np.interp(distance, along, path[:, 0])), float(np.interp(distance, along, path[:, 1]))
