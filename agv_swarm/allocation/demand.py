"""Pheromone on the stations where orders appear, which draws idle robots towards the next one."""

import heapq
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Ints
from agv_core.site import StationKind
from agv_swarm.allocation.district import EVERYWHERE, Area
from agv_swarm.allocation.travel import LONGEST, travel_on
from agv_swarm.roadmap import Roadmap

EVAPORATION = 0.002  # with each order, so that a quiet night forgets nothing
MOST_STATIONS = 512
KEPT_STATIONS = 448  # when there are more than that
TAKEN = 0.4  # the chance that the best placed of the others has found work by then


class Demand:
    def __init__(self, roadmap: Roadmap) -> None:
        self.orders = 0  # noted so far
        self._travel = travel_on(roadmap)
        stations = [name for name, station in roadmap.site.stations.items() if station.kind is StationKind.LOAD]
        sample = stations[:: len(stations) // KEPT_STATIONS + 1]
        self._stops = roadmap.stops
        self._trails = {roadmap.stations[name]: 1.0 for name in sample}  # until orders say otherwise, anywhere
        self._deposit = 1.0  # it grows instead of every trail fading

    def note(self, pickup: int) -> None:
        self.orders += 1
        self._deposit /= 1 - EVAPORATION
        self._trails[pickup] = self._trails.get(pickup, 0.0) + self._deposit
        if len(self._trails) > MOST_STATIONS or self._deposit > 1e9:
            strongest = heapq.nlargest(KEPT_STATIONS, self._trails.items(), key=lambda trail: trail[1])
            self._trails, self._deposit = {stop: trail / self._deposit for stop, trail in strongest}, 1.0

    def shares(self) -> dict[int, float]:
        """Each stop's part of all the pheromone."""
        total = sum(self._trails.values())
        return {stop: trail / total for stop, trail in self._trails.items()} if self.orders else {}

    def waits(self, spots: Ints, others: Iterable[tuple[int, int]], area: Area = EVERYWHERE) -> Floats:
        """How long the area's next order can expect to wait for a robot, in tenths of a second, with us at each spot.

        `others` says at which stop, and after what delay, each of the other robots will be free.
        """
        near = self._trails
        if area is not EVERYWHERE:
            near = {stop: trail for stop, trail in near.items() if area.contains(self._stops[stop])}
        if not (self.orders and near):
            return np.zeros(len(spots))
        rows, trails = np.fromiter(map(self._travel.row, near), np.int64), np.fromiter(near.values(), float)
        free = np.array(list(others), np.int64).reshape(-1, 2)
        return _waits(self._travel.table, rows, trails / trails.sum(), spots, free)


@kernel
def _waits(travel: NDArray[np.int32], rows: Ints, chances: Floats, spots: Ints, others: Ints) -> Floats:
    waits = np.zeros(len(spots))
    for station in range(len(rows)):
        times, soonest, second = travel[rows[station]], LONGEST, LONGEST
        for other in range(len(others)):
            time = times[others[other, 0]] + others[other, 1]
            soonest, second = min(soonest, time), min(second, max(soonest, time))
        for spot in range(len(spots)):
            time = times[spots[spot]]
            waits[spot] += chances[station] * ((1 - TAKEN) * min(soonest, time) + TAKEN * min(second, time))
    return waits
