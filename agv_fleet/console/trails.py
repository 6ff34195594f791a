"""What the fleet's traffic leaves on the lanes, gathered from the same messages that the robots go by."""

import math
from collections.abc import Mapping

from agv_core.order import Order
from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import is_silent
from agv_swarm.allocation.demand import Demand
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.barriers import Barriers
from agv_swarm.traffic.closures import Closures
from agv_swarm.traffic.slow_lanes import SlowLanes

HALF_LIFE = 300.0  # s, of congestion
FAINTEST = 0.5  # s


class Trails:
    def __init__(self, peer: BasePeer, roadmap: Roadmap) -> None:
        self.closures = Closures(roadmap, peer.mesh)
        self.barriers = Barriers(roadmap)
        self.waited: dict[str, float] = {}  # s for which each robot has now stood waiting for another
        self._peer = peer
        self._roadmap = roadmap
        self._slow_lanes = SlowLanes(roadmap, peer.mesh)
        self._demand = Demand(roadmap)
        self._congestion: dict[int, float] = {}
        self._stepped_at = math.inf
        peer.orders.on_arrival = self._hear_order

    def step(self, now: float, roster: Mapping[str, int]) -> None:
        elapsed, self._stepped_at = max(now - self._stepped_at, 0.0), now
        self.closures.step(now)
        self._slow_lanes.step(now, (), is_under_way=False)
        if (lanes := self._peer.commands.closed_lanes) != self.barriers.lanes:
            self.barriers = Barriers(self._roadmap, lanes)
        kept = 0.5 ** (elapsed / HALF_LIFE)
        self._congestion = {stop: kept * seconds for stop, seconds in self._congestion.items() if seconds > FAINTEST}
        waiting = {name: stop for name, robot in roster.items() if (stop := self._waits_at(now, robot)) is not None}
        self.waited = {name: self.waited.get(name, 0.0) + elapsed for name in waiting}
        for stop in waiting.values():
            self._congestion[stop] = self._congestion.get(stop, 0.0) + elapsed

    def pheromone(self) -> Json:
        trails = self._slow_lanes.trails.items()
        slow = [{"path": self._roadmap.moves[move].path, "delay": round(delay, 1)} for move, delay in trails]
        return {"slow_lanes": slow, "demand": self._spots(self._demand.shares())}

    def congestion(self) -> list[Json]:
        return self._spots(self._congestion)

    def _spots(self, weights: Mapping[int, float]) -> list[Json]:
        return [{"position": self._roadmap.stops[stop], "weight": round(it, 4)} for stop, it in weights.items()]

    def _waits_at(self, now: float, robot: int) -> int | None:
        member = self._peer.fleet[robot]
        intent = member.status.intent
        if not intent or not member.status.fits(self._roadmap) or is_silent(self._peer, member, now):
            return None
        return intent.frontier if intent.waits_for and intent.holds == (intent.frontier,) else None

    def _hear_order(self, order: Order) -> None:
        if order.pickup in self._roadmap.stations:
            self._demand.note(self._roadmap.stations[order.pickup])
