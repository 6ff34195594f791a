"""What the fleet needs to know of a vehicle."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Size(NamedTuple):
    length: float  # m
    width: float  # m

    @property
    def radius(self) -> float:
        """Of the circle that it sweeps when it turns on the spot."""
        return math.hypot(self.length, self.width) / 2

    def holds(self, other: "Size") -> bool:
        return other.length <= self.length and other.width <= self.width


@dataclass(frozen=True)
class Battery:
    capacity: float  # Wh
    working_power: float  # W drawn while driving or handling a load
    idle_power: float  # W drawn at a standstill
    charging_power: float  # W gained while standing at a charger

    def share(self, power: float, seconds: float) -> float:
        """Of the capacity, that so much power moves in that time."""
        return power * seconds / 3600 / self.capacity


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
    payload: float | None = None  # kg at most
    capabilities: tuple[str, ...] = ()  # the user's own words, which orders may ask for
    battery: Battery | None = None  # none: it never needs charging

    @property
    def size(self) -> Size:
        return Size(self.length, self.width)

    @property
    def radius(self) -> float:
        return self.size.radius
