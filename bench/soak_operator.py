"""A soak's operator, who works at any peer, looks at the floor before answering, and changes their mind a lot."""

from collections import Counter
from collections.abc import Collection
from random import Random

from agv_comms.witnesses import is_majority
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Entry, Load, Resolution, Stage
from bench.soak_loads import ASTRAY, Loads
from bench.soak_machine import Machine


class Operator:
    def __init__(self, machines: Collection[Machine], loads: Loads, deeds: Counter[str], rng: Random) -> None:
        self.cancelled: set[str] = set()
        self.wiped: set[int] = set()  # the identities that will never be back
        self._machines, self._loads, self._deeds, self._rng = machines, loads, deeds, rng

    def meddle(self, book: OrderBook) -> None:
        if not (entries := [*book.unfinished.values(), *book.attention.values()]):
            return
        entry = self._rng.choice(entries)
        if self._rng.random() < 0.5:
            book.set_priority(entry.order.id, self._rng.randrange(10))
            self._deeds["changes of priority"] += 1
        else:
            load = self._rng.choice(list(Load))
            book.cancel(entry.order.id, load, "bench" if load is Load.DIVERT else None)
            self.cancelled.add(entry.order.id)
            self._deeds[f"cancels when {entry.stage.name.lower()}"] += 1

    def tidy(self, book: OrderBook, now: float, is_all_heard: bool) -> None:
        """Forcing, and a second try at a twin, are safe only once every peer that runs has had its say."""
        for machine in self._machines:
            if machine.carrier and machine.carrier.has_stray_load:
                machine.unload()
        for robot in sorted(self.wiped):
            book.retire(robot)
        for entry in list(book.attention.values()):
            if is_all_heard or not entry.twin:
                self._resolve(book, entry)
        for entry in list(book.unfinished.values()) if is_all_heard else ():
            remaining = set(entry.witnesses) - self.wiped
            if entry.stage is Stage.OPEN and not (
                is_majority(remaining, entry.witnesses) or book.can_be_decided(now, entry)
            ):
                book.force(entry.order.id)
                self._loads.allow_again(entry.order.id, lambda lift: lift.robot in self.wiped)
                self._deeds["forcings"] += 1

    def _resolve(self, book: OrderBook, entry: Entry) -> None:
        order, place = entry.order, self._loads.places[entry.order.id]
        if place == order.dropoff:
            book.resolve(order.id, Resolution.DELIVERED)
        elif place in (ASTRAY, "bench"):
            book.resolve(order.id, Resolution.CANCELLED)
            self.cancelled.add(order.id)
        elif place == order.pickup and (entry.robot in self.wiped or not entry.awaits_its_robot):
            book.resolve(order.id, Resolution.AGAIN)
            self._loads.allow_again(order.id, lambda lift: lift.term == entry.term or entry.twin is not None)
        else:
            return
        self._deeds["resolutions"] += 1
