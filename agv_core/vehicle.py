"""What the fleet needs to know of a vehicle."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Vehicle:
    """A differential-drive rectangle, centred on its pose, that carries one load."""

    length: float = 0.8  # m
    width: float = 0.55  # m
    max_speed: float = 1.5  # m/s
    max_accel: float = 0.8  # m/s2
    max_decel: float = 1.5  # m/s2
    max_turn_rate: float = 1.2  # rad/s
    max_turn_accel: float = 3.0  # rad/s2
    handling_time: float = 4.0  # s to pick or drop a load

    @property
    def radius(self) -> float:
        """Of the circle that it sweeps when it turns on the spot."""
        return math.hypot(self.length, self.width) / 2
