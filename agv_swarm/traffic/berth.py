"""Arriving at a station with a heading: which way round to drive in, and when the robot counts as docked."""

import math
from collections.abc import Sequence

from agv_core.geometry import Pose, bearing, wrap
from agv_core.ports import DOCKED_ANGLE, DOCKED_WITHIN, DriveStatus
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.lanes import ASKEW
from agv_swarm.traffic.track import Track
from agv_swarm.traffic.trip import Goal

TRIES = 3  # that a drive reports as done, while its pose says otherwise


class Berth:
    def __init__(self, roadmap: Roadmap, track: Track) -> None:
        self.docked_at: float | None = None  # the heading, while it stands at its goal with that confirmed
        self._roadmap = roadmap
        self._track = track
        self._dock: tuple[int, float] | None = None
        self._turning_place: int | None = None
        self._tries = 0

    @property
    def trouble(self) -> str | None:
        return "it cannot dock" if self._tries > TRIES else None

    def step(self, drive: DriveStatus, goal: Goal | None) -> Goal | None:
        """The goal to make for now. A robot that faces the wrong way, with no room to turn, goes out and returns."""
        track, dock = self._track, None if goal is None or goal.heading is None else (goal.stop, goal.heading)
        if dock != self._dock:
            self._dock, self._turning_place, self._tries, self.docked_at = dock, None, 0, None
        if goal is None or dock is None:
            return goal
        if track.frontier != goal.stop or not track.is_standing:
            self.docked_at = None
        elif self.docked_at is None and self._turning_place is None and drive.reached >= track.course.last:
            self._confirm(drive.pose, *dock)
        if self._turning_place == track.frontier:
            self._turning_place = None
        return goal if self._turning_place is None else Goal(self._turning_place, goal.is_work)

    def approach(self, route: Sequence[int]) -> tuple[bool, float | None]:
        """Whether to drive the first move of a route in reverse, and the heading to dock at where that move ends."""
        moves = self._roadmap.moves
        if self._dock is None or self._turning_place is not None or moves[route[-1]].end != self._dock[0]:
            return False, None
        heading, arrival = self._dock[1], bearing(*moves[route[-1]].path[-2:])
        is_last_chance = all(moves[move].path[0] in self._roadmap.no_turning for move in route[1:])
        return is_last_chance and abs(wrap(heading - arrival)) > math.pi - ASKEW, heading if len(route) == 1 else None

    def _confirm(self, pose: Pose, stop: int, heading: float) -> None:
        roadmap = self._roadmap
        miss = Pose(*roadmap.stops[stop], heading).relative(pose)
        if math.hypot(miss.x, miss.y) <= DOCKED_WITHIN and abs(miss.yaw) <= DOCKED_ANGLE:
            self.docked_at, self._tries = heading, 0
            return
        self._tries += 1
        if roadmap.stops[stop] not in roadmap.no_turning:
            self._track.dock(heading)
        elif roomy := [place for place, point in enumerate(roadmap.stops) if point not in roadmap.no_turning]:
            self._turning_place = min(roomy, key=roadmap.times_to(stop).__getitem__)
