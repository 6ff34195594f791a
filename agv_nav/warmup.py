"""Compile navigation's kernels before a robot needs them: a first call can take seconds."""

from dataclasses import replace

import numpy as np

from agv_core.geometry import Pose, Twist
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.ports import Course, Waypoint
from agv_core.sensors import Odometry, Scan
from agv_core.vehicle import Vehicle
from agv_nav.company import Company
from agv_nav.mcl import MonteCarlo
from agv_nav.mcl.upkeep import Upkeep
from agv_nav.navigator import Navigator
from agv_nav.raycast import RayCaster

BEAMS = 90


def compile_kernels() -> None:
    """Take a few steps in a made-up room, which calls every kernel with the types that it will really get."""
    room = OccupancyGrid(np.pad(np.full((40, 60), FREE, np.int8), 1, constant_values=OCCUPIED), 0.1, Pose(0.0, 0.0))
    pose = Pose(2.0, 1.5)
    angles = np.linspace(0, 2 * np.pi, BEAMS, endpoint=False)
    ranges = RayCaster.of(room).cast(pose, np.column_stack([np.cos(angles), np.sin(angles)]), 10.0)
    scan = Scan(0.0, ranges, 0.0, 2 * np.pi / BEAMS, 0.1, 10.0)
    rng = np.random.default_rng(0)
    MonteCarlo(room, None, rng).update(Pose(), scan)
    Upkeep(room, pose, rng, Company(Vehicle())).update(Pose(), scan)

    navigator = Navigator(Vehicle(), MonteCarlo(room, pose, rng))
    navigator.on_odometry(Odometry(0.0, Pose(), Twist()))
    navigator.on_scan(scan)
    navigator.follow(Course(0, (Waypoint(2.0, 1.5, 1.0), Waypoint(4.0, 1.5, 1.0))))
    navigator.step(0.0)
    navigator.go_to(Pose(4.0, 2.0))
    navigator.on_odometry(Odometry(0.1, Pose(0.0, 0.0, 0.3), Twist()))
    navigator.on_scan(replace(scan, stamp=0.1, ranges=np.roll(ranges, -4)))
    navigator.step(0.1)
    navigator.on_scan(replace(scan, stamp=0.2, ranges=0.8 * ranges))
