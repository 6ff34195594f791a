"""Getting back to a stop: after a start, after being lost, and from a move that cannot be finished."""

import math
from random import Random

import shapely

from agv_core.ports import LANE_MARGIN, DriveStatus
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.closures import Closures
from agv_swarm.traffic.others import Other, Others
from agv_swarm.traffic.track import CREEP, Track

PATIENCE = (8.0, 14.0)  # s before a blocked robot backs out; at random, so that two who block each other differ


class Recovery:
    def __init__(self, roadmap: Roadmap, others: Others, track: Track, closures: Closures, rng: Random) -> None:
        self.trouble: str | None = None
        self._roadmap = roadmap
        self._others = others
        self._track = track
        self._closures = closures
        self._rng = rng
        self._give_up_at: float | None = None
        self._leave_at: float | None = None
        self._way_is_blocked = False
        self._is_backing = False
        self._was_aside = False  # it has left a detour, and goes on in the same direction
        self.is_returning = False  # on the way to a stop, in a move that was taken and not granted

    def step(self, now: float, drive: DriveStatus) -> bool:
        """Says whether the robot is on a track that may be extended."""
        track = self._track
        self.is_returning &= not track.is_standing
        self._is_backing &= self.is_returning
        if drive.lost or self._has_waited_enough(now, drive) or (not self.is_returning and self._is_contested()):
            track.halt()
        self.trouble = "it does not know where it is" if drive.lost else "it is stuck" if drive.stuck else None
        if not track.course.waypoints and not drive.lost and not drive.speed:
            self._restart(drive)
            return False  # any route that was planned starts from somewhere else
        if self._is_hemmed_in(now) and (way_out := self._way_apart()) is not None:
            track.extend(way_out, CREEP)
            self.is_returning = True
        return bool(track.course.waypoints) and not self.is_returning

    def _is_hemmed_in(self, now: float) -> bool:
        """Robots that were started too close together, or in one zone, can be granted no move. One has to take one."""
        if not (self._track.is_standing and self._track.course.waypoints and self._is_taken(self._track.frontier)):
            self._leave_at = None
        elif self._leave_at is None or now >= self._leave_at:
            is_due, self._leave_at = self._leave_at is not None, now + self._rng.uniform(*PATIENCE)
            return is_due
        return False

    def _way_apart(self) -> int | None:
        """A move that only standing robots are against, and that brings it no nearer to any of them."""
        roadmap, here = self._roadmap, self._roadmap.stops[self._track.frontier]
        enough = 2 * (roadmap.largest.radius + LANE_MARGIN)

        def keeps_clear(move: int, other: Other) -> bool:
            there = roadmap.stops[other.intent.frontier]
            nearest = shapely.LineString(roadmap.moves[move].path).distance(shapely.Point(there))
            return (
                other.intent.holds == (other.intent.frontier,) and nearest > min(math.dist(here, there), enough) - 0.01
            )

        for move in roadmap.exits(self._track.frontier):
            against = [other for other in self._others.present.values() if move in other.path.blocked]
            is_allowed = not roadmap.network.barred[move] and not self._others.is_forbidden(move)
            is_allowed &= move not in self._closures.barriers.moves
            if is_allowed and all(keeps_clear(move, other) for other in against):
                return move
        return None

    def _has_waited_enough(self, now: float, drive: DriveStatus) -> bool:
        if not drive.blocked or self._track.is_standing or not self._track.course.waypoints:
            self._give_up_at = None
        elif self._give_up_at is None:
            self._give_up_at = now + self._rng.uniform(*PATIENCE)
        elif now >= self._give_up_at:
            self._way_is_blocked, self._give_up_at = True, None
            self._closures.found_blocked(now, self._track.under_way[:2])
            return True
        return False

    def _is_contested(self) -> bool:
        """Holds overlap only where two robots claimed them while out of touch."""
        return not self._track.is_standing and self._is_taken(*self._track.holds)

    def _is_taken(self, *places: int) -> bool:
        return any(not other.path.blocked.isdisjoint(places) for other in self._others.present.values())

    def _restart(self, drive: DriveStatus) -> None:
        if self._track.is_aside:
            self._is_backing = not self._is_backing if self._way_is_blocked else self._is_backing
            self._way_is_blocked, self.is_returning = False, True
            self._track.retrace(drive.pose, drive.reached, self._is_backing)
            self._was_aside = True
            return
        if (place := self._track.locate(drive.pose, drive.sees)) is None:
            self.trouble = "it is off the lanes"
            return
        move = self._roadmap.moves.get(place)
        if self._way_is_blocked:
            self._is_backing = not self._is_backing
        elif not self._was_aside:
            self._is_backing = move is not None and self._is_taken(place) and not self._is_taken(move.start)
        self._way_is_blocked, self._was_aside, self.is_returning = False, False, move is not None
        self._track.restart(drive.pose, drive.reached, place, self._is_backing)
