"""The moves that a robot holds, as the course that its drive follows."""

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

import shapely

from agv_core.geometry import Point, Pose, bearing, wrap
from agv_core.ports import Course, Waypoint
from agv_swarm.roadmap import Roadmap

CREEP = 0.3  # m/s, where the way may not be clear
REVERSE = 0.5  # m/s
AT_STOP = 0.05  # m
NEAR_LANE = 0.5  # m from which a robot makes its own way on to a lane


class _Held(NamedTuple):
    move: int
    last_waypoint: int


class Track:
    def __init__(self, roadmap: Roadmap) -> None:
        self.course = Course()
        self.holds: tuple[int, ...] = ()  # none until the robot has been placed
        self.frontier = 0  # the stop where the holds end
        self.heading = 0.0  # of the body, on arriving there
        self._roadmap = roadmap
        self._held: deque[_Held] = deque()
        self._next_waypoint = 0

    @property
    def is_standing(self) -> bool:
        return bool(self.holds) and not self._held

    def distance_left(self, pose: Pose) -> float:
        if not self._held:
            return 0.0
        first, *rest = self._held
        end = self.course.waypoints[first.last_waypoint - self.course.first]
        return math.dist(pose.point, end[:2]) + sum(self._roadmap.moves[held.move].length for held in rest)

    def extend(self, move: int, speed: float) -> None:
        start, end, path, limits = self._roadmap.moves[move][:4]
        assert start == self.frontier, "a course must not skip over lanes that are not held"
        self._append(move, path, [min(speed, limit) for limit in limits])
        self.frontier = end

    def advance(self, reached: int) -> list[int]:
        """Release the moves that the drive has finished, and return them."""
        finished = []
        while self.course.waypoints and self._held and self._held[0].last_waypoint <= reached:
            move, first = self._held.popleft()
            finished.append(move)
            self.course = Course(first, self.course.waypoints[first - self.course.first :])
            self.holds = self.holds[1:] or (self.frontier,)
        return finished

    def halt(self) -> None:
        """Take the course away. The holds stay, as the robot will come to rest somewhere in them."""
        self.course = Course(self._next_waypoint)

    def locate(self, pose: Pose) -> int | None:
        """The stop or move that a standing robot is on, or None if it is off the lanes."""
        moves = self._roadmap.moves

        def misfit(move: int) -> tuple[float, bool, bool]:
            path = moves[move].path
            aside = shapely.LineString(path).distance(shapely.Point(pose.point))
            behind, ahead = _split(path, pose.point)
            return round(aside / AT_STOP), move not in self.holds, _is_behind(pose.yaw, behind[-1], ahead[0])

        move = min(self._roadmap.moves_near(pose.point, NEAR_LANE), key=misfit, default=None)
        if move is None:
            return None
        stops = (stop for stop in moves[move][:2] if math.dist(self._roadmap.stops[stop], pose.point) <= AT_STOP)
        return next(stops, move)

    def restart(self, pose: Pose, reached: int, place: int, backwards: bool) -> None:
        """Hold only the place that the robot is on. From a move, creep to the stop at its end, or back to its start."""
        self._held.clear()
        self.holds, self.heading = (), pose.yaw
        self.course = Course(max(self._next_waypoint, reached + 1), (Waypoint(*pose.point, CREEP),))
        self._next_waypoint = self.course.last + 1
        if (move := self._roadmap.moves.get(place)) is None:
            self.holds, self.frontier = (place,), place
            self.course = self.course._replace(waypoints=(Waypoint(*self._roadmap.stops[place], CREEP),))
            return
        behind, ahead = _split(move.path, pose.point)
        rest = behind[::-1] if backwards else ahead
        self._append(place, (pose.point, *rest), [min(CREEP, *move.speeds)] * len(rest), may_turn=False)
        self.frontier = move.start if backwards else move.end

    def _append(self, move: int, path: tuple[Point, ...], speeds: list[float], may_turn: bool = True) -> None:
        """Where the robot cannot turn round, it keeps its heading and drives in reverse."""
        may_turn = may_turn and path[0] not in self._roadmap.no_turning
        reverse = not may_turn and _is_behind(self.heading, path[0], path[1])
        roundings = self._roadmap.roundings if may_turn else {}
        added = tuple(
            Waypoint(*end, min(speed, REVERSE) if reverse else speed, reverse, roundings.get(start, 0.0))
            for (start, end), speed in zip(pairwise(path), speeds, strict=True)
        )
        self.heading = wrap(bearing(*path[-2:]) + math.pi * reverse)
        self.course = Course(self.course.first, self.course.waypoints + added)
        self._next_waypoint = self.course.last + 1
        self.holds = (*self.holds, move) if self._held else (move,)
        self._held.append(_Held(move, self.course.last))


def _is_behind(heading: float, start: Point, end: Point) -> bool:
    return abs(wrap(bearing(start, end) - heading)) > math.pi / 2


def _split(path: tuple[Point, ...], point: Point) -> tuple[tuple[Point, ...], tuple[Point, ...]]:
    """The path's points before and after the leg that is nearest to a point."""
    distances = shapely.distance(shapely.linestrings(list(pairwise(path))), shapely.Point(point))
    after = int(distances.argmin()) + 1
    return path[:after], path[after:]
