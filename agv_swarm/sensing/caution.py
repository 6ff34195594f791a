"""Slowing down for people whom a presence sensor or another robot sees, and telling the others of those that we see.

A sensor's disc is taken to be occupied unless the sensor has just said otherwise, so a lost frame only costs time.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import shapely

from agv_comms.mesh import Mesh
from agv_comms.neighbours import short_id
from agv_comms.survey import Survey
from agv_comms.wire import WireError
from agv_core.geometry import Point
from agv_core.ports import Course, DriveStatus
from agv_swarm.roadmap import Roadmap
from agv_swarm.sensing import sensor
from agv_swarm.sensing.sensor import Sighting
from agv_swarm.topics import Topic
from agv_swarm.traffic.others import Others

CAUTIOUS = 0.5  # m/s
HAIL_WITHIN = 10.0  # m of a sensor's disc
HAIL_AFTER = 2.5  # s since it last spoke
CLEAR_FOR = 6.0  # s for which its word holds
FORGET_AFTER = 120.0  # s. A sensor that has died or been taken away slows nobody for good.
LOOK_PERIOD = 1.0  # s between looks at the sensors further off
MAX_HAILED = 8

TELL_PERIOD = 0.5  # s
MAX_PEOPLE = 8  # in one robot's report
ROUND_A_PERSON = 2.0  # m
SEEN_FOR = 1.5  # s
MISTAKEN_WITHIN = 0.5  # m of another robot's body, inside which what moves is taken for that robot
SETTLING = 1.0  # m from a course's end, inside which a new limit would only make the drive start docking afresh


class Spot(NamedTuple):
    x: int  # mm
    y: int


class Disc(NamedTuple):
    centre: Point
    radius: float

    def gap(self, point: Point) -> float:
        return math.dist(point, self.centre) - self.radius


class Watched(NamedTuple):
    disc: Disc
    known_at: float
    told_at: float = -math.inf
    is_occupied: bool = True


class Caution:
    def __init__(self, roadmap: Roadmap, mesh: Mesh, survey: Survey, others: Others) -> None:
        self._roadmap, self._mesh, self._survey, self._others = roadmap, mesh, survey, others
        self._sensors: dict[int, Watched] = {}
        self._near: list[int] = []
        self._people: dict[int, tuple[list[Disc], float]] = {}  # by the robot that saw them, and until when
        self._look_at = self._tell_at = -math.inf
        self._given = self._limited = Course()
        self._discs: list[Disc] = []
        mesh.subscribe(Topic.SIGHTING, Sighting, self._hear_sighting)
        mesh.subscribe(Topic.PEOPLE, tuple[Spot, ...], self._hear_people)

    def step(self, now: float, drive: DriveStatus, course: Course) -> Course:
        """The course, with its legs slowed wherever somebody may be."""
        if drive.movers and now >= self._tell_at and not drive.lost:
            self._tell_of_people(now, drive.movers)
        if now >= self._look_at:
            self._look_round(now, drive.pose.point)
        if not (self._near or self._people):
            return course
        if course.last > drive.reached:
            self._hail(now)
        discs = list(self._occupied(now))
        is_settling = not course.waypoints or math.dist(drive.pose.point, course.waypoints[-1][:2]) < SETTLING
        if course != self._given or (discs != self._discs and not is_settling):
            self._given, self._discs, self._limited = course, discs, _slowed(course, discs)
        return self._limited

    def _occupied(self, now: float) -> Iterator[Disc]:
        for watched in map(self._sensors.__getitem__, self._near):
            if watched.is_occupied or now - watched.told_at > CLEAR_FOR:
                yield watched.disc
        for discs, until in self._people.values():
            if now < until:
                yield from discs

    def _look_round(self, now: float, here: Point) -> None:
        self._look_at = now + LOOK_PERIOD
        for node, post in self._survey.fixed_nodes(now).items():
            if post.kind == sensor.KIND and (disc := _disc(post.x, post.y, post.radius)):
                known = self._sensors.get(node, Watched(disc, now))
                self._sensors[node] = known._replace(disc=disc, known_at=now)
        self._sensors = {node: one for node, one in self._sensors.items() if now - one.known_at < FORGET_AFTER}
        self._people = {robot: seen for robot, seen in self._people.items() if now < seen[1]}
        self._near = [node for node, one in self._sensors.items() if one.disc.gap(here) < HAIL_WITHIN]

    def _hail(self, now: float) -> None:
        if quiet := [short_id(node) for node in self._near if now - self._sensors[node].told_at > HAIL_AFTER]:
            self._mesh.send(Topic.HAIL, quiet[:MAX_HAILED])

    def _tell_of_people(self, now: float, movers: tuple[Point, ...]) -> None:
        self._tell_at = now + TELL_PERIOD
        roadmap, others = self._roadmap, self._others
        holds = [place for one in (*others.present.values(), *others.silent.values()) for place in one.intent.holds]
        ends = [roadmap.moves[place][:2] if place in roadmap.moves else (place, place) for place in holds]
        ways = shapely.MultiLineString([[roadmap.stops[stop] for stop in pair] for pair in ends])
        robots = shapely.make_valid(ways)  # a way of no length becomes a point, which older GEOS needs
        are_robots = shapely.dwithin(shapely.points(movers), robots, roadmap.largest.radius + MISTAKEN_WITHIN)
        people = [point for point, is_robot in zip(movers, are_robots, strict=True) if not is_robot]
        if people:
            self._mesh.send(Topic.PEOPLE, [Spot(round(1000 * x), round(1000 * y)) for x, y in people[:MAX_PEOPLE]])

    def _hear_sighting(self, now: float, node: int, sighting: Sighting) -> None:
        if not (disc := _disc(*sighting[:3])):
            raise WireError("a sensor's radius is out of range")
        if node not in self._sensors:
            self._look_at = now
        self._sensors[node] = Watched(disc, now, now, sighting.is_occupied)

    def _hear_people(self, now: float, robot: int, spots: tuple[Spot, ...]) -> None:
        discs = [Disc((x / 1000, y / 1000), ROUND_A_PERSON) for x, y in spots[:MAX_PEOPLE]]
        self._people[robot] = discs, now + SEEN_FOR


def _disc(x: int, y: int, radius: int) -> Disc | None:
    return Disc((x / 1000, y / 1000), radius / 1000) if 0 < radius <= 1000 * sensor.MAX_RADIUS else None


def _slowed(course: Course, discs: list[Disc]) -> Course:
    if not discs:
        return course
    waypoints = list(course.waypoints)
    for index, (start, end) in enumerate(pairwise(course.waypoints), start=1):
        leg = shapely.make_valid(shapely.LineString([start[:2], end[:2]]))
        if any(shapely.dwithin(leg, shapely.Point(disc.centre), disc.radius) for disc in discs):
            waypoints[index] = end._replace(speed=min(end.speed, CAUTIOUS))
    return course._replace(waypoints=tuple(waypoints))
