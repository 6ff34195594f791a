"""Six ultrasonic sensors across a robot's front, 30 degrees apart."""

import math

import numpy as np

from agv_core.geometry import Floats, Pose
from agv_core.vehicle import Vehicle
from agv_nav.fuzzy.rules import RANGE
from agv_sim.lidar import Lidar

BEARINGS = (75, 45, 15, -15, -45, -75)  # degrees
OPENING = math.radians(15)
RAYS = 7  # across a cone
STEEPEST = math.radians(50)  # of incidence; a smooth surface mirrors sound away beyond it
NOISE = 0.01  # m


def sonar_ring(vehicle: Vehicle) -> dict[str, Lidar]:
    """Each cone as a fan of rays, from where its bearing leaves the body."""
    ring = {}
    for degrees in BEARINGS:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        out = min(vehicle.length / 2 / cos, vehicle.width / 2 / abs(sin))
        mount = Pose(out * cos, out * sin, math.radians(degrees))
        ring[f"sonar{degrees:+d}"] = Lidar(RAYS, -OPENING / 2, OPENING / (RAYS - 1), 0.0, RANGE, NOISE, mount)
    return ring


def nearest_echo(ranges: Floats) -> float:
    """Neighbouring rays tell the slant of the surface between them."""
    near, far = np.minimum(ranges[:-1], ranges[1:]), np.maximum(ranges[:-1], ranges[1:])
    facing = far <= near * (1 + math.tan(STEEPEST) * OPENING / (RAYS - 1))
    return float(near[facing].min(initial=math.inf))
