"""The other robots, as far as we have heard."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from agv_comms.wire import WireError
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import PARKING, Intent

SILENT_AFTER = 4.0  # s


class Path:
    """Where a robot is and means to go. A path that ends in a dead end includes the way back out."""

    def __init__(self, roadmap: Roadmap, intent: Intent) -> None:
        self._roadmap = roadmap
        self._intent = intent
        self.end = roadmap.moves[intent.route[-1]].end if intent.route else intent.frontier

    @cached_property
    def blocked(self) -> frozenset[int]:
        """The places that its holds rule out now."""
        return self._roadmap.blocked_by(self._intent.holds)

    @cached_property
    def swept(self) -> frozenset[int]:
        """The places that it will rule out at some time."""
        return self.blocked | self._roadmap.blocked_by(self._moves)

    @cached_property
    def oncoming(self) -> dict[int, float]:
        """The moves that would meet it head on, and in how many seconds it gets to each."""
        times = accumulate(self._roadmap.moves[move].duration for move in self._moves)
        timed = list(zip(self._moves, times, strict=True))
        return {against: time for move, time in reversed(timed) for against in self._roadmap.oppositions(move)}

    @cached_property
    def _moves(self) -> tuple[int, ...]:
        held = tuple(place for place in self._intent.holds if place in self._roadmap.moves)
        return held + self._intent.route + self._roadmap.way_out(self.end)


@dataclass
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
        self.latest_age = 0
        self.stranger_at = -math.inf  # when a robot with another roadmap was last in earshot
        self._roadmap = roadmap

    def hear(self, now: float, robot: int, number: int, intent: Intent, by_beacon: bool) -> None:
        if intent.roadmap != self._roadmap.digest:
            self.stranger_at = now if by_beacon else self.stranger_at
            return
        other = self.present.get(robot)
        if other is None or (number >= other.number and intent != other.intent):
            other = self.present[robot] = self._revise(now, robot, intent, other)
            self.silent.pop(robot, None)
        other.number, other.heard_at = max(number, other.number), now
        if by_beacon:
            other.beacon_at = now

    def notice_silence(self, now: float) -> None:
        for robot in [robot for robot, other in self.present.items() if now - other.heard_at > SILENT_AFTER]:
            self.silent[robot] = self.present.pop(robot)

    def found_empty(self, moves: Iterable[int]) -> None:
        """We have driven these moves, so no silent robot stands on them."""
        for move in moves:
            start, end = self._roadmap.moves[move][:2]
            empty = {move, start, end, *self._roadmap.oppositions(move)}
            for robot, other in list(self.silent.items()):
                if not empty.isdisjoint(other.intent.holds):
                    other.intent = other.intent._replace(holds=tuple(set(other.intent.holds) - empty))
                    other.path = Path(self._roadmap, other.intent)
                    if not other.intent.holds:
                        del self.silent[robot]

    def _revise(self, now: float, robot: int, intent: Intent, other: Other | None) -> Other:
        self._check(intent)
        if intent.priority.age < PARKING:
            self.latest_age = max(self.latest_age, intent.priority.age)
        if other is None:
            return Other(robot, intent, Path(self._roadmap, intent), 0, now, now)
        if intent.holds != other.intent.holds:
            other.moved_at = now
        if (intent.holds, intent.route) != (other.intent.holds, other.intent.route):
            other.path = Path(self._roadmap, intent)
        other.intent = intent
        return other

    def _check(self, intent: Intent) -> None:
        roadmap = self._roadmap
        if not (
            0 <= intent.frontier < len(roadmap.stops)
            and all(place in roadmap.places for place in intent.holds)
            and roadmap.moves.keys() >= set(intent.route)
        ):
            raise WireError("an intent names places that its roadmap lacks")
