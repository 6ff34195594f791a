"""The protective stop: the last stage before the wheels. It needs no map, pose or network.

It is not a certified safety function.
"""

import math

from agv_core.geometry import Floats, Twist
from agv_core.vehicle import Vehicle
from agv_nav.footprint import clear_time
from agv_nav.motion import DRIVE_LAG, STILL, stoppable_speed

MARGIN = 0.04  # m round the body
LOADED_BRAKING = 0.85  # the share of its braking that a loaded vehicle counts on
SLOWEST = 0.02  # m/s of a corner; rather than be held to less, the robot stands


class ProtectiveStop:
    """The robot can always halt within half of what is clear along its arc. The other half is for whoever comes."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.loaded = False
        self._vehicle = vehicle
        self._half = vehicle.length / 2, vehicle.width / 2

    def limit(self, command: Twist, points: Floats, period: float) -> Twist:
        """The command, slowed on the same arc as far as need be. It will be held for `period`."""
        if command == STILL or not len(points):
            return command
        vehicle, (speed, turn_rate) = self._vehicle, command
        braking_time = max(abs(speed) / vehicle.max_decel, abs(turn_rate) / vehicle.max_turn_accel)
        braking_time /= LOADED_BRAKING if self.loaded else 1.0
        delay = period + DRIVE_LAG
        needed = 2 * delay + braking_time  # twice the way to a halt, in seconds at the commanded velocity
        clear = clear_time(points, float(speed), float(turn_rate), *self._half, MARGIN, needed)
        if clear >= needed:
            return command
        share = stoppable_speed(clear / 2, 1 / braking_time, delay)
        if share * math.hypot(speed, turn_rate * vehicle.radius) < SLOWEST:
            return STILL
        return Twist(share * speed, share * turn_rate)
