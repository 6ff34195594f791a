"""The other robots, as far as we have heard."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import PARKING, Intent
from agv_swarm.traffic.path import Path, path_of

SILENT_AFTER = 4.0  # s


@dataclass(slots=True)
class Other:
    id: int
    intent: Intent
    path: Path
    number: int  # of the beacon that carried the intent
    heard_at: float
    moved_at: float  # when its holds last changed
    beacon_at: float = -math.inf  # when we last heard it with no relay between


class Others:
    def __init__(self, roadmap: Roadmap) -> None:
        self.present: dict[int, Other] = {}
        self.silent: dict[int, Other] = {}  # switched off, out of reach or taken away: we cannot tell which
        self.we_see = True  # whether our sensors can show a place to be empty
        self.latest_age = 0
        self.stranger_at = -math.inf  # when a robot with another roadmap was last in earshot
        self._roadmap = roadmap
        self._all_heard_until = -math.inf

    def hear(self, now: float, robot: int, number: int, intent: Intent, by_beacon: bool) -> None:
        if intent.roadmap != self._roadmap.digest:
            self.stranger_at = now if by_beacon else self.stranger_at
            return
        other = self.present.get(robot)
        if other is None:
            other = self.present[robot] = self._meet(now, robot, intent)
            self.silent.pop(robot, None)
        if number >= other.number:
            if intent != other.intent:
                self._revise(now, other, intent)
            other.number = number
        other.heard_at = now
        if by_beacon:
            other.beacon_at = now

    def hear_of(self, now: float, robot: int, intent: Intent) -> None:
        """What another robot last heard from one that we have not."""
        if intent.roadmap == self._roadmap.digest and robot not in self.present:
            self._fall_silent(self._meet(now, robot, intent))

    def forget(self, robot: int) -> None:
        """It is running, out of earshot, in a fleet so large that it tells us too seldom where it is."""
        self.present.pop(robot, None)
        self.silent.pop(robot, None)

    def notice_silence(self, now: float) -> list[Other]:
        """Returns those that have just fallen silent."""
        if now <= self._all_heard_until:
            return []
        fallen = [other for other in self.present.values() if now - other.heard_at > SILENT_AFTER]
        for other in fallen:
            self._fall_silent(self.present.pop(other.id))
        self._all_heard_until = min((other.heard_at for other in self.present.values()), default=now) + SILENT_AFTER
        return fallen

    def is_in_doubt(self, move: int) -> bool:
        """Whether a silent robot may be in its way."""
        return any(move in other.path.blocked for other in self.silent.values())

    def is_forbidden(self, move: int) -> bool:
        """Such a move may be tried at a creep, but not blind, and not in a zone."""
        return (not self.we_see or move in self._roadmap.exclusive) and self.is_in_doubt(move)

    def found_empty(self, moves: Iterable[int]) -> None:
        """We have driven these moves, so no silent robot stands on them."""
        for move in moves:
            start, end = self._roadmap.moves[move][:2]
            empty = {move, start, end, *self._roadmap.oppositions(move)}
            for robot, other in list(self.silent.items()):
                if not empty.isdisjoint(other.intent.holds):
                    self._suppose(other, tuple(place for place in other.intent.holds if place not in empty))
                    if not other.intent.holds:
                        del self.silent[robot]

    def _fall_silent(self, other: Other) -> None:
        """It may have been granted what it asked for, in a beacon that we missed."""
        self.silent[other.id] = other
        self._suppose(other, other.intent.holds + other.intent.route[: other.intent.asks])

    def _suppose(self, other: Other, holds: tuple[int, ...]) -> None:
        other.intent = other.intent._replace(holds=holds, route=(), asks=0)
        other.path = path_of(self._roadmap, other.intent)

    def _meet(self, now: float, robot: int, intent: Intent) -> Other:
        other = Other(robot, intent, path_of(self._roadmap, intent), 0, now, now)
        self._revise(now, other, intent)
        return other

    def _revise(self, now: float, other: Other, intent: Intent) -> None:
        if (intent.holds, intent.frontier, intent.route) != other.path.source:
            other.path = path_of(self._roadmap, intent)
            if intent.holds != other.intent.holds:
                other.moved_at = now
        if self.latest_age < intent.priority.age < PARKING:
            self.latest_age = intent.priority.age
        other.intent = intent
