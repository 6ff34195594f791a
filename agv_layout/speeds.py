"""Nav2 speed masks, as limits on lanes."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from agv_core.files.sites import SPEED_LIMITS
from agv_core.grid import OCCUPIED, OccupancyGrid
from agv_core.site import Site

STEP = 0.25  # m along a lane, to which the edges of a slow area are found


def limit_speeds(site: Site, mask: OccupancyGrid, max_speed: float) -> Site:
    """As Nav2's speed filter is usually set, a cell of 25 takes 25% off the top speed, and 0 and 100 mean no limit.

    Lanes are divided where the limit changes.
    """
    nodes, lanes = dict(site.nodes), []
    for lane in site.lanes:
        start, end = nodes[lane.start], nodes[lane.end]
        steps = math.ceil(math.dist(start, end) / STEP)
        points = np.linspace(start, end, steps + 1)
        cells = mask.at(points)
        percent_off = np.where(cells < OCCUPIED, cells.clip(0), 0)
        percent_off = np.maximum(percent_off[:-1], percent_off[1:])
        changes = (np.flatnonzero(np.diff(percent_off)) + 1).tolist()
        names = {0: lane.start, steps: lane.end}
        for step in changes:
            x, y = points[step].tolist()
            nodes[names.setdefault(step, f"speed_{x:.3f}_{y:.3f}")] = x, y
        for first, last in pairwise([0, *changes, steps]):
            limit = max_speed * (1 - int(percent_off[first]) / 100) if percent_off[first] else math.inf
            limit = min(lane.max_speed, max(round(limit, 3), SPEED_LIMITS[0]))
            lanes.append(lane._replace(start=names[first], end=names[last], max_speed=limit))
    return replace(site, nodes=nodes, lanes=tuple(lanes))
