"""The demo's own buttons, which reach into the simulated world as no console of a real fleet can."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from agv_core.errors import InputError, unknown
from agv_core.geometry import Point
from agv_sim.scenario import Fault
from agv_sim.simulation import Simulation
from agv_sim.warehouse import SECONDS_AN_ORDER, order_stream
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Entry, Stage

BOX = 0.35  # m of radius
LONGEST_QUEUE = 4  # unfinished orders for each robot, beyond which no random ones are added


class Settings(NamedTuple):
    speed: float
    random_orders: bool = True
    switched_off: Sequence[str] = ()
    cut_off: Sequence[str] = ()
    boxes: Sequence[Point] = ()


class Sandbox:
    def __init__(self, simulation: Simulation, book: OrderBook, settings: Settings, seed: int) -> None:
        """`book` is the console's. A load appears at the pickup of each order that opens there."""
        robots = len(simulation.scenario.robots)
        self.settings = settings
        self._simulation = simulation
        self._book = book
        self._stream = order_stream(simulation.scenario.site, SECONDS_AN_ORDER / robots, Random(seed))
        for _ in range(robots if settings.random_orders else 0):
            simulation.add_order(next(self._stream).order)
        self._next = next(self._stream)
        self._head_start = self._next.time
        book.watchers.append(self._supply_load)

    def change(self, **changes: Any) -> None:
        settings, simulation = self.settings._replace(**changes), self._simulation
        for name in (*settings.switched_off, *settings.cut_off):
            if name not in simulation.scenario.robots:
                raise InputError(unknown("robot", name, simulation.scenario.robots))
        for box in (box for box in settings.boxes if box not in self.settings.boxes):
            for name, pose in simulation.floor.poses().items():
                if math.dist(box, pose.point) < BOX + simulation.roadmap.largest.radius:
                    raise InputError(f"that box would land on {name}")
        self.settings = settings
        boxes = (Fault(0.0, obstacle=(x, y, BOX)) for x, y in settings.boxes)
        simulation.faults = [
            Fault(0.0, power_off=tuple(settings.switched_off), partition=tuple(settings.cut_off)),
            *boxes,
        ]

    def release_orders(self) -> None:
        simulation = self._simulation
        while self._next.time - self._head_start <= simulation.now:
            has_room = len(self._book.unfinished) < LONGEST_QUEUE * len(simulation.scenario.robots)
            is_free = self._book.stage_of(self._next.order.id) is None  # a client may have used the id
            if self.settings.random_orders and has_room and is_free:
                simulation.add_order(self._next.order)
            self._next = next(self._stream)

    def _supply_load(self, entry: Entry) -> None:
        if entry.stage is Stage.OPEN and entry.order.id not in self._simulation.loads.waiting:
            self._simulation.expect(entry.order)
