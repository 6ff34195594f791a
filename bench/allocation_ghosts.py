"""The grid benchmark with robots that pass through each other, so that what is measured is allocation alone.

Each ghost has a robot's own dispatcher and parking. What one publishes reaches the others at once.
"""

from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean
from types import SimpleNamespace

import numpy as np

from agv_core.order import Order
from agv_core.site import StationKind
from agv_swarm.allocation.costing import Demands
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.allocation.parking import Parking
from agv_swarm.fleet import Abilities, Activity, Availability, Status
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import Roadmap
from bench.grid_fleet import Task

NO_TRAFFIC = SimpleNamespace(present={}, silent={})
NO_DEMAND = SimpleNamespace(orders=0, note=lambda pickup: None, waits=lambda spots, others, area: np.zeros(len(spots)))

MakeDispatcher = Callable[[int], Dispatcher]


class Ghost:
    def __init__(self, robot: int, stop: int, roadmap: Roadmap, dispatcher: Dispatcher) -> None:
        self.id, self.stop, self.dispatcher = robot, stop, dispatcher
        self.parking = Parking(robot, roadmap, NO_TRAFFIC)
        self.steps_busy = 0  # until it is at `stop`, and has dropped its load there
        self.target: Entry | None = None
        self.bay: int | None = None
        self._abilities = Abilities.of(roadmap.vehicle)

    def status(self) -> Status:
        target = tag(self.target.order.id) if self.target else None
        free = Availability(self.stop, 10 * self.steps_busy, target, self.steps_busy > 0, self._abilities)
        return Status("", 0, 0, 0, 0, Activity.IDLE, None, None, free, self.bay, None)


class Ghosts:
    def __init__(self, roadmap: Roadmap, make: MakeDispatcher, seed: int, gossip: bool, learning: bool) -> None:
        starts = [name for name, station in roadmap.site.stations.items() if station.kind is StationKind.PARKING]
        self._ghosts = [Ghost(i, roadmap.stations[name], roadmap, make(i)) for i, name in enumerate(starts)]
        self._roadmap, self._rng, self._gossip = roadmap, Random(seed), gossip
        self._fleet = {ghost.id: ghost.status() for ghost in self._ghosts}
        self._open: dict[str, Entry] = {}
        self._serial = 0
        for ghost in () if learning else self._ghosts:
            ghost.parking.demand = NO_DEMAND

    def serve(self, tasks: Sequence[Task]) -> float:
        """The mean service time. The tasks come in the order of their release."""
        step, service_times = 0, []
        while len(service_times) < len(tasks):
            while self._serial < len(tasks) and tasks[self._serial].release <= step:
                self._release(tasks[self._serial])
            self._think()
            for ghost in self._ghosts:
                if picked := self._move(ghost):
                    service_times.append(step + 1 + ghost.steps_busy - tasks[picked.serial].release)
                self._fleet[ghost.id] = ghost.status()
            step += 1
        return fmean(service_times)

    def _release(self, task: Task) -> None:
        order = Order(str(self._serial), f"e{task.pickup}", f"e{task.delivery}")
        self._open[order.id] = Entry(order, self._serial, ())
        self._serial += 1
        for ghost in self._ghosts:
            ghost.parking.demand.note(self._roadmap.stations[order.pickup])

    def _think(self) -> None:
        self._rng.shuffle(self._ghosts)
        for ghost in self._ghosts:
            self._choose(ghost, is_round=True)
        for ghost in self._ghosts:
            if ghost.dispatcher.is_contradicted and not ghost.steps_busy:
                self._choose(ghost, is_round=False)
            is_idle = not ghost.steps_busy and not ghost.target
            ghost.bay = ghost.parking.choose(ghost.stop, ghost.bay, self._fleet) if is_idle else None
            self._fleet[ghost.id] = ghost.status()

    def _choose(self, ghost: Ghost, is_round: bool) -> None:
        available = {robot: status.availability for robot, status in self._fleet.items()}
        choice = ghost.dispatcher.choose(available, Demands(self._open, {}, self._serial), is_round)
        ghost.target = None if ghost.steps_busy else choice
        self._fleet[ghost.id] = ghost.status()
        if (plan := ghost.dispatcher.take_plan()) and self._gossip:
            for other in self._ghosts:
                if other is not ghost:
                    other.dispatcher.hear(plan)

    def _move(self, ghost: Ghost) -> Entry | None:
        """One step. Returns the order that it picked, if any."""
        roadmap, target = self._roadmap, ghost.target
        if ghost.steps_busy:
            ghost.steps_busy -= 1
            return None
        start, goal = ghost.stop, roadmap.stations[target.order.pickup] if target else ghost.bay
        if goal not in (None, start):
            beside = [roadmap.moves[move].end for move in roadmap.exits(start)]
            ghost.stop = min(beside, key=lambda stop: round(roadmap.times_to(goal)[stop]) + self._rng.random())
        if not target or ghost.stop != goal or not self._open.pop(target.order.id, None):
            return None
        ghost.stop, ghost.target = roadmap.stations[target.order.dropoff], None
        # One that stood on the pickup has had this step to set off in.
        ghost.steps_busy = round(roadmap.times_to(ghost.stop)[goal]) - (start == goal)
        return target
