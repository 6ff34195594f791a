"""Rooms, courses and single robots for the tests of navigation and the floor."""

import math
from functools import cache

import numpy as np
import shapely

from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.ports import Course, Waypoint
from agv_core.vehicle import Vehicle
from agv_nav.mcl import MonteCarlo
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor
from agv_sim.rig import Rig

CELL = 0.05
AGV = Vehicle()
ORIGIN = Pose(0.0, 0.0, 0.0)
START = Pose(2.0, 5.0, 0.0)


@cache
def room(*boxes, size=(16, 10), origin=ORIGIN):
    """Walled all round, with solid boxes given as (left, bottom, right, top) in the grid's frame."""
    cells = np.full((round(size[1] / CELL), round(size[0] / CELL)), OCCUPIED, np.int8)
    cells[2:-2, 2:-2] = FREE
    for box in boxes:
        left, bottom, right, top = (round(edge / CELL) for edge in box)
        cells[bottom:top, left:right] = OCCUPIED
    return OccupancyGrid(cells, CELL, origin)


def hall(origin=ORIGIN):
    """No two places in it look alike. The line y = 5 is clear."""
    return room((0, 8, 4, 10), (7, 7.5, 8, 8), (11, 0, 16, 1.5), (4, 1.5, 4.5, 2.5), (13, 8, 14, 10), origin=origin)


def rig_in(grid=None, start=START, vehicle=AGV, others=None, ideal=False, seed=1, lidar=None, **options):
    grid, rng = grid or hall(), np.random.default_rng(seed)
    floor = Floor(grid, vehicle, {"agv": start, **(others or {})}, rng, lidar)
    navigator = Navigator(vehicle, None if ideal else MonteCarlo(grid, start, rng), rng=rng)
    return Rig(floor, "agv", navigator, lidar=not ideal, **options)


def course(*points, first=0, speed=1.5, reverse=False):
    return Course(first, tuple(Waypoint(x, y, speed, reverse) for x, y in points))


def drive(rig, route, seconds=60):
    """Whether the robot got to the end of the course."""
    rig.navigator.follow(route)
    return rig.run(seconds, until=lambda: rig.navigator.status().reached == route.last)


def reach(rig, goal, seconds=60):
    rig.navigator.go_to(goal)
    return rig.run(seconds, until=lambda: rig.navigator.arrived)


def speeds(rig, period=0.1):
    return np.hypot(*np.diff(np.array(rig.trail)[:, :2], axis=0).T) / period


def body(pose, vehicle=AGV):
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * (vehicle.length / 2, vehicle.width / 2)
    return shapely.Polygon(pose.transform(corners))


def least_gap(rig, discs, vehicle=AGV):
    bodies = [body(pose, vehicle) for pose in rig.trail]
    return min(shapely.distance(bodies, shapely.Point(x, y)).min() - radius for x, y, radius in discs)


def miss(rig, point):
    return math.dist(rig.pose.point, point[:2])
