"""The moves that a robot holds, as the course that its drive follows."""

import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import shapely

from agv_core.geometry import Point, Pose, bearing, wrap
from agv_core.ports import Course, DriveStatus, Waypoint
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.sidestep import WIDEST, Sidestep, is_open_floor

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
        self._borrowed: tuple[int, ...] = ()  # held for a detour, and not to be driven. They come first in the holds.
        self._aside: tuple[Point, ...] = ()  # the detour under way, in the order of driving it
        self._aside_until = 0  # the waypoint at which that ends
        self._bypassed: int | None = None  # the move in which one has just ended

    @property
    def is_aside(self) -> bool:
        return bool(self._aside)

    @property
    def under_way(self) -> tuple[int, ...]:
        """The holds that the robot is to drive."""
        return self.holds[len(self._borrowed) :]

    @property
    def is_standing(self) -> bool:
        return bool(self.holds) and not self._held

    def distance_left(self, pose: Pose) -> float:
        if not self._held:
            return 0.0
        first, *rest = self._held
        end = self.course.waypoints[first.last_waypoint - self.course.first]
        return math.dist(pose.point, end[:2]) + sum(self._roadmap.moves[held.move].length for held in rest)

    def lane_ahead(self, drive: DriveStatus) -> tuple[Point, ...]:
        """From the robot to the end of its course, or none if any of that is in reverse."""
        ahead = self._waypoints_after(drive.reached)
        return () if any(point.reverse for point in ahead) else (drive.pose.point, *(point[:2] for point in ahead))

    def extend(self, move: int, speed: float, reverse: bool = False, dock: float | None = None) -> None:
        """With a heading to dock at, the move is finished only once the robot has done so, or is sent further."""
        start, end, path, limits = self._roadmap.moves[move][:4]
        assert start == self.frontier, "a course must not skip over lanes that are not held"
        self._append(move, path, [min(speed, limit) for limit in limits], backwards=reverse)
        self.frontier = end
        if dock is not None and (path[-1] not in self._roadmap.no_turning or not _is_apart(self.heading, dock)):
            *before, last = self.course.waypoints
            self.course = self.course._replace(waypoints=(*before, last._replace(heading=dock)))

    def dock(self, heading: float) -> None:
        """Where it stands, which has to leave room to turn."""
        here = Waypoint(*self._roadmap.stops[self.frontier], CREEP)
        self._start_course(self.course.last, here, here._replace(heading=heading))

    def borrow(self, moves: tuple[int, ...]) -> None:
        self._borrowed, self.holds = (*moves, *self._borrowed), (*moves, *self.holds)

    def give_back(self) -> None:
        if not self._aside:
            self._borrowed, self.holds = (), self.under_way

    def step_aside(self, reached: int, sidestep: Sidestep, speed: float) -> None:
        """Leave `lane_ahead` for a while. All that is held stays so until the robot is back on it."""
        ahead = self._waypoints_after(reached)
        speed = min(speed, *(point.speed for point in ahead[: sidestep.leg + 1]))
        rest, rejoins_before = ahead[sidestep.leg :], self.course.last + 1 - len(ahead) + sidestep.leg
        aside = (Waypoint(*point, speed) for point in sidestep.path)
        self._start_course(reached, *aside, rest[0]._replace(rounding=0.0), *rest[1:])
        self._aside, self._aside_until = sidestep.path, self.course.last - len(rest)
        passed = [move for move, last in self._held if last < rejoins_before]
        shift = self._aside_until + 1 - rejoins_before
        self._held = deque(_Held(move, last + shift) for move, last in self._held if last >= rejoins_before)
        self._borrowed += tuple(passed)

    def retrace(self, pose: Pose, reached: int, backwards: bool) -> None:
        """Creep from within a detour to its end, or back to its start. No course follows."""
        behind, ahead = _split(self._aside, pose.point)
        rest = behind[::-1] if backwards else ahead
        reverse = _is_behind(pose.yaw, pose.point, rest[0])
        self._start_course(reached, *(Waypoint(*point, CREEP, reverse) for point in (pose.point, *rest)))
        self._aside_until = self.course.last
        self._held = deque(_Held(move, self.course.last + 1) for move, _ in self._held)

    def advance(self, reached: int) -> list[int]:
        """Release the moves that the drive has finished, and return those that it drove from end to end."""
        finished = []
        if self._aside and self.course.waypoints and self._aside_until <= reached:
            self._aside, self._bypassed = (), self._held[0].move
            if self._aside_until == self.course.last:
                self.halt()
            else:
                self.give_back()
        while self.course.waypoints and self._held and self._held[0].last_waypoint <= reached:
            move, first = self._held.popleft()
            finished += [move] * (move != self._bypassed)
            self._bypassed = None
            self.course = Course(first, self.course.waypoints[first - self.course.first :])
            self.holds = self._borrowed + (self.under_way[1:] or (self.frontier,))
        return finished

    def halt(self) -> None:
        """Take the course away. The holds stay, as the robot will come to rest somewhere in them."""
        self.course = Course(self._next_waypoint)

    def locate(self, pose: Pose, sees: bool) -> int | None:
        """The stop or move that a standing robot is on, or None if it is off the lanes.

        One that sees may be as far off as a detour goes, since it may have been switched off on one.
        """
        moves = self._roadmap.moves

        def misfit(move: int) -> tuple[float, bool, bool]:
            path = moves[move].path
            aside = shapely.LineString(path).distance(shapely.Point(pose.point))
            behind, ahead = _split(path, pose.point)
            return round(aside / AT_STOP), move not in self.holds, _is_behind(pose.yaw, behind[-1], ahead[0])

        move = min(self._roadmap.moves_near(pose.point, WIDEST if sees else NEAR_LANE), key=misfit, default=None)
        if move is None or (any(ways := _ways_back(moves[move].path, pose.point)) and not self._are_open(ways)):
            return None
        stops = (stop for stop in moves[move][:2] if math.dist(self._roadmap.stops[stop], pose.point) <= AT_STOP)
        return next(stops, move)

    def restart(self, pose: Pose, reached: int, place: int, backwards: bool) -> None:
        """Hold only the place that the robot is on. From a move, creep to the stop at its end, or back to its start."""
        self._held.clear()
        self.holds, self._borrowed, self.heading = (), (), pose.yaw
        self._start_course(reached, Waypoint(*pose.point, CREEP))
        if (move := self._roadmap.moves.get(place)) is None:
            self.holds, self.frontier = (place,), place
            self.course = self.course._replace(waypoints=(Waypoint(*self._roadmap.stops[place], CREEP),))
            return
        behind, ahead = _split(move.path, pose.point)
        rest = (*_ways_back(move.path, pose.point)[backwards][1:-1], *(behind[::-1] if backwards else ahead))
        self._append(place, (pose.point, *rest), [min(CREEP, *move.speeds)] * len(rest), may_turn=False)
        self.frontier = move.start if backwards else move.end

    def _are_open(self, ways: Iterable[tuple[Point, ...]]) -> bool:
        return all(is_open_floor(self._roadmap, way) for way in ways)

    def _waypoints_after(self, reached: int) -> tuple[Waypoint, ...]:
        return self.course.waypoints[max(reached - self.course.first, 0) + 1 :]

    def _start_course(self, reached: int, *waypoints: Waypoint) -> None:
        self.course = Course(max(self._next_waypoint, reached + 1), waypoints)
        self._next_waypoint = self.course.last + 1

    def _append(
        self, move: int, path: tuple[Point, ...], speeds: list[float], may_turn: bool = True, backwards: bool = False
    ) -> None:
        """Where the robot cannot turn round, it keeps its heading and drives in reverse."""
        may_turn = may_turn and path[0] not in self._roadmap.no_turning
        reverse = backwards if may_turn else _is_behind(self.heading, path[0], path[1])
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
    return _is_apart(heading, bearing(start, end))


def _is_apart(heading: float, other: float) -> bool:
    return abs(wrap(other - heading)) > math.pi / 2


def _ways_back(path: tuple[Point, ...], point: Point) -> tuple[tuple[Point, ...], ...]:
    """From well beside a path, to the end and to the start of its nearest leg: alongside it first, and then across."""
    behind, ahead = _split(path, point)
    foot = shapely.shortest_line(shapely.LineString([behind[-1], ahead[0]]), shapely.Point(point)).coords[0]
    if math.dist(foot, point) <= NEAR_LANE:
        return (), ()
    return tuple((point, (x + point[0] - foot[0], y + point[1] - foot[1]), (x, y)) for x, y in (ahead[0], behind[-1]))


def _split(path: tuple[Point, ...], point: Point) -> tuple[tuple[Point, ...], tuple[Point, ...]]:
    """The path's points before and after the leg that is nearest to a point."""
    distances = shapely.distance(shapely.linestrings(list(pairwise(path))), shapely.Point(point))
    after = int(distances.argmin()) + 1
    return path[:after], path[after:]
