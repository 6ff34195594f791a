"""The hard rule of traffic: a robot enters a move only once every robot nearby has seen it ask, and none objects.

Of two robots that ask for conflicting moves, each needs the other's echo. A beacon's echoes and its intent are made
together, so at least one of the two sees the other's request or hold before it goes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from agv_comms.neighbours import Neighbours
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import Priority
from agv_swarm.traffic.others import SILENT_AFTER, Other, Others


class Answer(NamedTuple):
    granted: int = 0  # moves from the start of the request
    pending: int = 0  # moves after those that are still asked for
    objectors: tuple[int, ...] = ()  # the robots that stand in the way of the last of them
    unanswered: tuple[int, ...] = ()


class Claims:
    def __init__(self, roadmap: Roadmap, others: Others, neighbours: Neighbours, look_ahead: float) -> None:
        self.stray = 0.0  # m beyond its look-ahead at which the robot may ask for moves, as its beacon has to say
        self._roadmap = roadmap
        self._others = others
        self._neighbours = neighbours
        self._reach = look_ahead + 2 * (roadmap.span + roadmap.largest.length)
        self._asked_in: dict[int, int] = {}  # for each move, the first beacon that asked for it
        self._priority: Priority | None = None

    def request(self, now: float, moves: Sequence[int], priority: Priority, frontier: int) -> Answer:
        """Ask for the next moves, in order. The coming beacon must carry those that are left pending."""
        earlier = self._asked_in if priority == self._priority else {}  # echoes vouch for one priority only
        self._asked_in, self._priority = {}, priority
        if not moves:
            return Answer()
        echoes = self._echoes(now, frontier)
        rivals = [other for other in self._others.present.values() if other.intent.asks]
        rivals = [other for other in rivals if other.intent.priority < priority]
        granted = 0
        objectors: tuple[int, ...] = ()
        for move in moves:
            number = earlier.get(move, self._neighbours.next_number)
            objectors = self._holders(move) or tuple(rival.id for rival in rivals if self._wants(rival, move, frontier))
            if not objectors and not self._asked_in and all(echo >= number for echo in echoes.values()):
                granted += 1
                continue
            self._asked_in[move] = number
            if objectors:
                break
        newest = max(self._asked_in.values(), default=0)
        unanswered = tuple(robot for robot, echo in echoes.items() if echo < newest)
        return Answer(granted, len(self._asked_in), objectors, unanswered)

    def withdraw(self) -> None:
        self._asked_in = {}

    def _echoes(self, now: float, frontier: int) -> dict[int, int]:
        """For each robot in earshot and near enough to be a rival, the latest of our beacons that it has taken in."""
        stops, table = self._roadmap.stops, self._neighbours.table
        reach = self._reach + 2 * self.stray
        return {
            robot: table[robot].echo if robot in table else 0
            for robot, other in self._others.present.items()
            if now - other.beacon_at < SILENT_AFTER
            # Both may be asking towards each other, and what we know of the other may be a few moves old.
            and math.dist(stops[frontier], stops[other.intent.frontier]) < reach + 2 * other.intent.look_ahead
        }

    def _holders(self, move: int) -> tuple[int, ...]:
        return tuple(robot for robot, other in self._others.present.items() if move in other.path.blocked)

    def _wants(self, rival: Other, move: int, frontier: int) -> bool:
        for asked in rival.intent.route[: rival.intent.asks]:
            conflicts = self._roadmap.conflicts(asked)
            if frontier in conflicts:
                return False  # it gets no further until we have moved on
            if move in conflicts:
                return True
        return False
