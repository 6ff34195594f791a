"""Speeds that a vehicle can reach, and shed again, in time."""

import math

from agv_core.geometry import Twist
from agv_core.vehicle import Vehicle

STILL = Twist()
BRAKING_SHARE = 0.8  # of the vehicle's braking, linear and angular, that plans count on
DRIVE_LAG = 0.06  # s from a command to its effect


def stoppable_speed(distance: float, braking: float, delay: float) -> float:
    """The speed that can be held for `delay` and then braked away within the distance. Works for angles too."""
    if distance <= 0:
        return 0.0
    lost = braking * delay
    return math.sqrt(lost * lost + 2 * braking * distance) - lost


def clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value


def turn_rate_for(error: float, turn_rate: float, vehicle: Vehicle, period: float) -> float:
    """The command that turns a robot through an angle soonest, given how fast it turns already."""
    error -= turn_rate * DRIVE_LAG
    rate = stoppable_speed(abs(error), BRAKING_SHARE * vehicle.max_turn_accel, period / 2)
    return clamp(math.copysign(rate, error), vehicle.max_turn_rate)


def reachable(wanted: Twist, last: Twist, vehicle: Vehicle, period: float) -> Twist:
    """The nearest command to the one wanted that the drive can follow within a period."""
    speeding_up = (wanted.speed - last.speed) * last.speed >= 0
    rate = vehicle.max_accel if speeding_up else vehicle.max_decel
    speed = last.speed + clamp(wanted.speed - last.speed, rate * period)
    return Twist(
        speed if speed * last.speed >= 0 else 0.0,
        last.turn_rate + clamp(wanted.turn_rate - last.turn_rate, vehicle.max_turn_accel * period),
    )
