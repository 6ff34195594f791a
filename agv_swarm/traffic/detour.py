"""Going round something that stays in the lane: plan a sidestep, claim all that it comes near, and only then go."""

import math

from agv_core.ports import DriveStatus
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.claims import Answer, Claims
from agv_swarm.traffic.intent import MAX_HOLDS, Priority
from agv_swarm.traffic.others import Others
from agv_swarm.traffic.sidestep import Sidestep, find_sidestep, places_near
from agv_swarm.traffic.track import CREEP, Track

WAIT = 3.0  # s for which the robot waits first: people move on
FURTHER = 2.0  # m more of its route that it holds meanwhile, to have a lane to come back to
STRAY = 4.0  # m beyond a usual look-ahead, at which what it asks for may lie
SPEED = 0.6  # m/s


class Detour:
    def __init__(self, roadmap: Roadmap, others: Others, track: Track, claims: Claims) -> None:
        self.asks: tuple[int, ...] = ()  # the moves beside its way that it still lacks
        self.further = 0.0  # m by which to look further ahead than usual
        self._roadmap = roadmap
        self._others = others
        self._track = track
        self._claims = claims
        self._sidestep: Sidestep | None = None
        self._plan_at = math.inf
        self._planned_to: int | None = None  # planning takes a tick, so only a longer lane is worth another try
        self._speed = SPEED

    def step(self, now: float, drive: DriveStatus, priority: Priority) -> Answer | None:
        """The answer to its request, for as long as that takes the place of the route's."""
        track = self._track
        if not drive.obstacles or track.is_standing or track.is_aside:
            self.give_up()
            return None
        self.further, self._claims.stray = FURTHER, STRAY
        if self._plan_at == math.inf:
            self._plan_at = now + WAIT
        if self._sidestep is None and now >= self._plan_at and self._planned_to != track.frontier:
            self._planned_to = track.frontier
            self._plan(drive)
        if self._sidestep is None:
            return None
        answer = self._claims.request(now, self.asks, priority, track.frontier)
        track.borrow(self.asks[: answer.granted])
        self.asks = self.asks[answer.granted :]
        if not self.asks:
            track.step_aside(drive.reached, self._sidestep, self._speed)
            self.give_up()
        return answer

    def give_up(self) -> None:
        if self.further:
            self.asks, self.further, self._sidestep, self._plan_at = (), 0.0, None, math.inf
            self._claims.stray, self._planned_to = 0.0, None
            self._track.give_back()

    def _plan(self, drive: DriveStatus) -> None:
        roadmap, holds = self._roadmap, self._track.holds
        lane = self._track.lane_ahead(drive)
        if len(lane) < 2 or (sidestep := find_sidestep(roadmap, lane, drive.obstacles)) is None:
            return
        near = places_near(roadmap, sidestep.path, holds)
        asks = self._moves_that_block(near - roadmap.blocked_by(holds))
        is_allowed = roadmap.exclusive.isdisjoint((*near, *asks)) and roadmap.open_places[list(near)].all()
        is_heard = not (asks and self._others.silent)  # a robot that is cut off could come down any other lane
        if is_allowed and is_heard and len(holds) + len(asks) <= MAX_HOLDS:
            self._sidestep, self.asks = sidestep, asks
            self._speed = CREEP if any(map(self._others.is_in_doubt, near)) else SPEED

    def _moves_that_block(self, places: set[int]) -> tuple[int, ...]:
        """A few that block them all between them. Robots ask only for moves, so one of its exits stands for a stop."""
        roadmap, chosen = self._roadmap, []
        while places:
            candidates = sorted(places & roadmap.moves.keys()) or roadmap.exits(min(places))
            chosen.append(max(candidates, key=lambda move: len(places & roadmap.conflicts(move))))
            places = places - roadmap.conflicts(chosen[-1])
        return tuple(chosen)
