"""The geometry of a detour: a way round something that stands in a lane, and the places that it strays near."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import shapely

from agv_core.geometry import Floats, Point
from agv_core.grid import FREE
from agv_core.ports import LANE_MARGIN
from agv_swarm.roadmap import Roadmap

WIDEST = 1.6  # m from the lane
SPACING = 0.2  # m between the points where a detour may turn or rejoin the lane
DEPTHS = 1.2, 0.4  # m that an obstacle may go on behind what shows of it: a pallet, or if there is no room, a box
CORNER = 1.0  # m of driving that a halt to turn is worth
ARC_CUT = 0.35  # of a corner's rounding, by which its arc strays from the lanes at most
OUTLINE_STEP = 0.05  # m


class Sidestep(NamedTuple):
    path: tuple[Point, ...]  # from the robot, back to the lane
    leg: int  # of the lane, which it rejoins


def find_sidestep(roadmap: Roadmap, lane: Sequence[Point], obstacles: Sequence[Point]) -> Sidestep | None:
    """The shortest way of three legs at most, with room to turn anywhere. The lane starts at the robot."""
    line, vehicle = shapely.LineString(lane), roadmap.vehicle
    seen = np.array(obstacles).reshape(-1, 2)
    aside = shapely.distance(shapely.points(seen), line)
    in_the_way = seen[aside < vehicle.width / 2 + LANE_MARGIN]
    if not len(in_the_way):
        return None
    reach, corridor = vehicle.radius + LANE_MARGIN, line.buffer(WIDEST)
    in_reach = np.vstack([seen[aside < WIDEST + reach], _mapped(roadmap, corridor.buffer(reach))])
    solid = shapely.union_all(shapely.buffer(shapely.points(in_reach), reach, quad_segs=4))
    shown = seen[shapely.distance(shapely.points(seen), shapely.multipoints(in_the_way)) < vehicle.width]
    met_at = float(shapely.line_locate_point(line, shapely.points(in_the_way)).min())
    onward = np.diff(shapely.get_coordinates(line.interpolate([met_at - OUTLINE_STEP, met_at])), axis=0)
    for depth in DEPTHS:
        hidden = shapely.multipoints(np.vstack([shown, shown + depth * onward / OUTLINE_STEP])).convex_hull
        barred = solid.union(hidden.buffer(reach))
        shapely.prepare(barred)
        marks = np.arange(line.length - SPACING / 2, met_at, -SPACING)[::-1]
        ends = marks[~shapely.intersects(barred, line.interpolate(marks))]
        if len(ends) and (path := _way_round(lane[0], line, ends[:: max(len(ends) // 4, 1)], corridor, barred)):
            along = line.project(shapely.Point(path[-1]))
            return Sidestep(path, sum(mark < along for mark in accumulate(math.dist(*leg) for leg in pairwise(lane))))
    return None


def places_near(roadmap: Roadmap, path: Sequence[Point], held: Sequence[int]) -> set[int]:
    """Those that no other robot may hold while this one drives the path.

    They are the places whose robots could touch it. Two detours could also meet on open floor: so it needs, too, any
    move that is as near to a point of it as its own moves are. One of the two then needs a move that the other holds.
    """
    reach = roadmap.largest.radius + LANE_MARGIN
    area = shapely.LineString(path).buffer(reach)
    outline = shapely.points(shapely.get_coordinates(area.segmentize(OUTLINE_STEP)))
    astray = shapely.distance(outline, shapely.MultiLineString([roadmap.moves[move].path for move in held]))
    outline, astray = outline[astray > reach], astray[astray > reach]
    places = set()
    for place in roadmap.moves_near(path[0], shapely.LineString(path).length + WIDEST + 3 * reach):
        move = roadmap.moves[place]
        cut = ARC_CUT * max(roadmap.roundings.get(point, 0.0) for point in move.path)
        line = shapely.LineString(move.path)
        if area.distance(line) <= reach + cut or (shapely.distance(outline, line) <= astray + OUTLINE_STEP).any():
            places.add(place)
            places.update(stop for stop in move[:2] if area.distance(shapely.Point(roadmap.stops[stop])) <= reach)
    return places


def is_open_floor(roadmap: Roadmap, path: Sequence[Point]) -> bool:
    """Whether the map leaves room to drive and turn along it."""
    return not len(_mapped(roadmap, shapely.LineString(path).buffer(roadmap.vehicle.radius)))


def _way_round(
    start: Point, lane: shapely.LineString, ends: Floats, corridor: shapely.Polygon, barred: shapely.Geometry
) -> tuple[Point, ...] | None:
    left, bottom, right, top = corridor.bounds
    turns = np.mgrid[left:right:SPACING, bottom:top:SPACING].reshape(2, -1).T
    turns = turns[shapely.contains_xy(corridor, *turns.T) & ~shapely.intersects_xy(barred, *turns.T)]

    def are_clear(starts: Floats, ends: Floats) -> np.ndarray:
        return ~shapely.intersects(barred, shapely.linestrings(np.stack(np.broadcast_arrays(starts, ends), axis=1)))

    firsts, ways = turns[are_clear(np.array(start), turns)], []
    for along in ends.tolist():
        end = shapely.get_coordinates(lane.interpolate(along))[0]
        lasts = turns[are_clear(turns, end)]
        out, back = np.repeat(firsts, len(lasts), axis=0), np.tile(lasts, (len(firsts), 1))
        across = np.hypot(*(back - out).T)
        costs = np.hypot(*(out - start).T) + across + CORNER * (across > 0) + np.hypot(*(end - back).T) - along
        order = np.argsort(costs, kind="stable")
        for batch in np.array_split(order, len(order) // 200 + 1):
            if len(batch := batch[are_clear(out[batch], back[batch])]):
                points = (start, *(tuple(point.tolist()) for point in (out[batch[0]], back[batch[0]], end)))
                ways.append((costs[batch[0]], tuple(dict.fromkeys(points))))
                break
    return min(ways)[1] if ways else None


def _mapped(roadmap: Roadmap, area: shapely.Geometry) -> Floats:
    """Points in an area that are walls, unknown, off the map or kept out of."""
    left, bottom, right, top = area.bounds
    grid, keepout = roadmap.site.grid, roadmap.site.keepout
    step = 0.7 * grid.resolution  # so that no cell is missed, however the map is turned
    points = np.mgrid[left:right:step, bottom:top:step].reshape(2, -1).T
    points = points[shapely.contains_xy(area, *points.T)]
    closed = grid.at(points) != FREE
    if keepout:
        closed |= keepout.at(points) > FREE
    return np.unique(np.rint(points[closed] / (2 * OUTLINE_STEP)), axis=0) * 2 * OUTLINE_STEP
