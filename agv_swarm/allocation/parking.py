"""Where a robot with no work waits: out of everyone's way, and near where the next order is likely to appear."""

from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from agv_core.geometry import Ints
from agv_core.site import StationKind
from agv_swarm.allocation.demand import Demand
from agv_swarm.allocation.district import EVERYWHERE, Area
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Status
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.others import Others

LONGEST_BYPASS = 4  # moves round a resting robot, in place of the two past it
NEAREST = 400  # spots that are weighed up
SHORTLIST = 6  # of those, that are timed exactly
DRIVING = 0.15  # what a second's drive to a spot costs, in seconds of an order's waiting
RESTLESSNESS = 0.1  # how much more good another spot must do, for a robot to move there


class Parking:
    def __init__(self, robot: int, roadmap: Roadmap, others: Others) -> None:
        self._travel = travel_on(roadmap)
        self.demand = Demand(roadmap)
        self._robot = robot
        self._roadmap = roadmap
        self._others = others
        self._weighed_after = 0  # so many orders
        self._spots = resting_spots(roadmap)
        self._index = {spot: index for index, spot in enumerate(self._spots.tolist())}
        self._everywhere = frozenset(self._index)
        self._points = np.array([roadmap.stops[spot] for spot in self._spots]).reshape(-1, 2)

    def choose(
        self,
        frontier: int,
        present: int | None,
        fleet: Mapping[int, Status],
        unfit: Collection[int] = (),
        area: Area = EVERYWHERE,
    ) -> int | None:
        """The best spot that is free. It keeps the one that it has unless another is clearly better."""
        is_free = np.ones(len(self._spots), bool)
        is_free[
            [self._index[spot] for spot in (*self._taken(frontier, present, fleet), *unfit) if spot in self._index]
        ] = False
        spots = self._spots[is_free]
        # The edge of a district always looks ill served, so only a new order is a reason to move there.
        if area is not EVERYWHERE and self._weighed_after == self.demand.orders and present in spots:
            return present
        self._weighed_after = self.demand.orders
        # Tenths of a second as the crow flies, which no route beats.
        distances = np.hypot(*(self._points[is_free] - self._roadmap.stops[frontier]).T)
        drives = 10 * distances / self._roadmap.vehicle.max_speed
        nearest = np.argsort(np.where(spots == present, -1, drives), kind="stable")[:NEAREST]
        spots, drives = spots[nearest], drives[nearest]
        others = self._next_free(fleet)
        # Each robot answers for only its share of the orders, and that is what a drive has to pay off in.
        waits = self.demand.waits(spots, others, area) * (1 + sum(delay == 0 for _, delay in others))
        waits[spots == present] -= RESTLESSNESS * (waits.max(initial=0.0) - waits[spots == present])
        shortlist = np.argsort(waits + DRIVING * drives, kind="stable")[:SHORTLIST].tolist()
        shortlist += np.flatnonzero(spots == present).tolist()
        costs = {int(spots[i]): waits[i] + DRIVING * self._travel.between(frontier, int(spots[i])) for i in shortlist}
        return min(costs, key=costs.__getitem__, default=None)

    def _next_free(self, fleet: Mapping[int, Status]) -> list[tuple[int, int]]:
        stops = range(len(self._roadmap.stops))
        return [
            (status.parking, 0) if status.parking is not None and status.parking in stops else (free.stop, free.delay)
            for robot, status in fleet.items()
            if robot != self._robot and (free := status.availability) and free.target is None
        ]

    def _taken(self, frontier: int, present: int | None, fleet: Mapping[int, Status]) -> Collection[int]:
        wanted: set[int] = set()
        for robot, status in fleet.items():
            spot, other = status.parking, self._others.present.get(robot)
            intent = other.intent if other else status.intent
            if spot is None or intent is None or robot == self._robot:
                continue
            if spot != present or not self._is_nearer(frontier, robot, intent.frontier, spot):
                wanted.add(spot)
        in_the_way: set[int] = set()
        for robot, other in self._others.present.items():
            if present is None or present in wanted or robot not in fleet or fleet[robot].parking != present:
                in_the_way |= self._everywhere & other.path.swept
        for other in self._others.silent.values():
            in_the_way |= other.path.blocked
        if any(status.charge is not None for status in fleet.values()):
            wanted.update(self._travel.chargers)
        return wanted | (in_the_way - {frontier})

    def _is_nearer(self, frontier: int, rival: int, its_frontier: int, spot: int) -> bool:
        return (self._travel.between(frontier, spot), self._robot) < (self._travel.between(its_frontier, spot), rival)


@lru_cache(maxsize=8)
def resting_spots(roadmap: Roadmap) -> Ints:
    """The bays, and the load stations on open floor, where others can go round a robot that rests."""
    spots = {
        roadmap.stations[name]
        for name, station in roadmap.site.stations.items()
        if station.kind is not StationKind.LOAD or _has_bypass(roadmap, roadmap.stations[name])
    }
    return np.array(sorted(spot for spot in spots if roadmap.open_places[spot]), np.int64)


def _has_bypass(roadmap: Roadmap, stop: int) -> bool:
    blocked, beside = roadmap.conflicts(stop), roadmap.adjacent[stop]
    for start in beside:
        reached = {start}
        for _ in range(LONGEST_BYPASS):
            moves = [roadmap.moves[move] for at in reached for move in roadmap.exits(at) if move not in blocked]
            reached |= {move.end for move in moves if not move.wrong_way}
        if not beside <= reached:
            return False
    return len(beside) > 1
