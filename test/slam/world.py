"""A small building with a loop in it, and drives through it."""

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Pose, bearing, wrap
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.sensors import Scan
from agv_core.vehicle import Vehicle
from agv_nav.slam.poses import difference
from agv_nav.slam.survey import Survey
from agv_sim.floor import Floor
from agv_sim.lidar import Lidar

CELL = 0.05
BLOCKS = [(4, 4, 12, 7), (2, 9.8, 3, 11), (7, 0, 7.6, 0.8), (15, 3, 16, 4.5), (10, 10.2, 12.5, 11), (0, 5, 0.6, 6)]
LOOP = ((2, 2), (14, 2), (14, 9), (2, 9), (2, 2), (6, 2))
START = Pose(2.0, 2.0, 0.0)
FRONT_LIDAR = Lidar(beams=181, first_angle=-math.pi / 2, angle_step=math.pi / 180)


class Moment(NamedTuple):
    truth: Pose
    odometry: Pose
    scan: Scan


@cache
def building():
    cells = np.pad(np.full((218, 318), FREE, np.int8), 1, constant_values=OCCUPIED)
    for west, south, east, north in np.rint(np.array(BLOCKS) / CELL).astype(int):
        cells[south:north, west:east] = OCCUPIED
    return OccupancyGrid(cells, CELL, Pose())


def route(corners=LOOP, stride=0.15):
    """Straight from corner to corner, turning on the spot."""
    poses = [Pose(*map(float, corners[0]), bearing(*corners[:2]))]
    for here, there in pairwise(corners):
        turn, length = wrap(bearing(here, there) - poses[-1].yaw), math.dist(here, there)
        for amount, unit in ((turn, Pose(yaw=1)), (length, Pose(x=1))):
            steps = math.ceil(abs(amount) / stride - 1e-6)
            for _ in range(steps):
                poses.append(poses[-1].compose(Pose(*(amount / steps * axis for axis in unit))))
    return poses


def biased(step):
    return Pose(1.03 * step.x, step.y, 1.05 * step.yaw + 0.02 * step.x)


def walkers(poses, tick, count):
    """Beside the robot's route: half of them keep pace with it, which is the hardest to tell from standing still."""
    for walker in range(count):
        along = tick + 6 * walker + 4 if walker % 2 else 40 * walker - tick
        yield poses[along % len(poses)].compose(Pose(y=0.9 if walker % 4 < 2 else -0.9)).point


def drive(poses, lidar=None, wheels=biased, people=0):
    floor = Floor(building(), Vehicle(), {"robot": poses[0]}, np.random.default_rng(1), lidar)
    moments, odometry = [], Pose(100.0, -50.0, 1.0)
    for tick, (before, pose) in enumerate(pairwise([poses[0], *poses])):
        floor.carry("robot", pose)
        floor.advance(0.1)
        floor.obstacles = [(*at, 0.25) for at in walkers(poses, tick, people) if math.dist(at, pose.point) > 0.5]
        odometry = odometry.compose(wheels(before.relative(pose)))
        moments.append(Moment(pose, odometry, floor.scan("robot")))
    return moments


@cache
def lap(lidar=None):
    return tuple(drive(route(), lidar))


def survey(moments, seed=1):
    run = Survey(moments[0].truth, np.random.default_rng(seed))
    for _, odometry, scan in moments:
        run.add(odometry, scan)
    return run.finish()


def misses(poses, moments):
    """Metres from each pose to the truth."""
    return np.hypot(*difference(np.array(poses), np.array([moment.truth for moment in moments]))[:, :2].T)


def carmen(moments):
    """The text of a log, for scans by `FRONT_LIDAR`."""
    lines = ["# a comment", "PARAM robot_width 0.5 nohost 0"]
    for _, odometry, scan in moments:
        ranges = " ".join(f"{value:.3f}" for value in scan.ranges)
        poses = " ".join(f"{value:.6f}" for value in (*odometry.compose(scan.mount), *odometry))
        lines.append(f"FLASER {len(scan.ranges)} {ranges} {poses} {scan.stamp:.3f} nohost 0")
    return "\n".join(lines) + "\n"
