"""One seeded schedule of faults, on a few peers that take, award, carry and compact orders."""

import math
from collections import Counter, defaultdict
from random import Random
from unittest.mock import patch

from agv_comms.store import IDENTITY
from agv_core.order import Order
from agv_swarm.orders import ledger
from agv_swarm.orders.entry import Entry, Harm, Kind, Stage
from bench.soak_air import Air
from bench.soak_loads import Loads
from bench.soak_machine import MONTH, Crash, Machine
from bench.soak_operator import Operator

TICK = 0.1  # s
FAULTS_BEGIN, FAULTS_END, TIME_UP = 4.0, 60.0, 600.0  # s
BACK_BY = 90.0  # s, for the peer that is away for a month
ALL_HEARD = BACK_BY + 30.0
AFTERMATH = 3.0  # s for which the fleet is watched once all has ended, while every id is sent again
PATIENCE = 5.0, 20.0  # s that a client gives one peer


class Fleet:
    def __init__(self, seed: int) -> None:
        self.accepted: set[str] = set()
        self.deeds: Counter[str] = Counter()
        self._rng = rng = Random(seed)
        self._orders = [Order(rng.choice((str(number), "abcdefgh"[number])), "rack", "dock") for number in range(8)]
        self._loads = Loads(self._orders)
        self._machines = {name: Machine(name, self._loads, rng) for name in "ABCDEF"[: rng.randint(3, 6)]}
        self._operator = Operator(self._machines.values(), self._loads, self.deeds, rng)
        self._air = Air(list(self._machines), rng)
        self._coming = {order: rng.uniform(FAULTS_BEGIN, FAULTS_END) for order in self._orders}
        self._desks: dict[Order, tuple[Machine, float]] = {}  # where each is being handed in, and until when
        self._copies: dict[str, set[int]] = defaultdict(set)
        self._events: set[tuple[str, int, Kind]] = set()
        self._reported: set[str] = set()  # as awarded twice
        self._revived: set[str] = set()
        self._kept = rng.choice((0, 2, ledger.KEPT))  # or so few that these eight orders are compacted

    def run(self) -> str | None:
        """What went wrong, if anything."""
        with patch.multiple(ledger, KEPT=self._kept, BATCH=1):
            self._live()
        twins, twice = {order for order, copies in self._copies.items() if len(copies) > 1}, self._loads.lifted_twice
        self.deeds.update(orders=len(self.accepted), twins=len(twins))
        unreported = (twice & twins) - self._reported
        self.deeds["twins lifted twice, and reported"] = len(twice & twins & self._reported)
        self.deeds["twins lifted twice, and not reported"] = len(unreported)
        self.deeds.update(f"times {kind.name.lower().replace('_', ' ')}" for _, _, kind in self._events)
        overlooked = {order for order in unreported if self._loads.lifters(order).isdisjoint(self._operator.wiped)}
        if unexcused := sorted(twice - twins | (overlooked if self._kept == ledger.KEPT else set())):
            return f"order {unexcused[0]} was lifted twice"
        return f"order {min(self._revived)} was revived" if self._revived else self._unfinished()

    def _live(self) -> None:
        ends_at = math.inf
        for tick in range(round(TIME_UP / TICK)):
            now = tick * TICK
            if is_faulty := FAULTS_BEGIN < now < FAULTS_END:
                self._misbehave(now)
            elif tick == FAULTS_END / TICK:
                self._air.clear()
            self._tick(now, is_faulty)
            if now > FAULTS_END and tick % 10 == 0:
                ends_at = math.inf if self._unfinished() else min(ends_at, now + AFTERMATH)
            if now >= ends_at:
                return
            if ends_at < math.inf:
                self._submit(now, self._rng.choice(list(self._machines.values())), self._rng.choice(self._orders))

    def _misbehave(self, now: float) -> None:
        rng, machine = self._rng, self._rng.choice(list(self._machines.values()))
        if rng.random() < 0.015:
            self._air.change()
        if rng.random() < 0.002:
            machine.epoch += rng.choice((10.0, MONTH))
            self.deeds["clock jumps"] += 1
        if rng.random() < 0.002:
            machine.full_until = min(now + rng.uniform(0, 20), FAULTS_END)
            self.deeds["full disks"] += 1
        if rng.random() < 0.001 and machine.peer and not self.deeds["months away"]:
            machine.switch_off(BACK_BY)
            self.deeds["months away"] += 1
            for other in self._machines.values():
                other.epoch += MONTH
        if rng.random() < 0.01 and machine.peer and not machine.peer.orders.fault:
            self._operator.meddle(machine.peer.orders)
        if rng.random() < 0.003 and self.accepted:  # a client that missed the answer
            self._coming.setdefault(rng.choice([order for order in self._orders if order.id in self.accepted]), now)
            self.deeds["ids sent again"] += 1

    def _unfinished(self) -> str | None:
        if self._coming:
            return f"order {next(iter(self._coming)).id} was never accepted"
        for name, machine in self._machines.items():
            if not machine.peer or machine.carrier.job:
                return f"{name} is off, or still has a job"
            for order in self._orders:
                stage, place = machine.peer.orders.stage_of(order.id), self._loads.places[order.id]
                if stage is None:
                    return f"{name} lacks order {order.id}"
                if not stage.is_final:
                    return f"order {order.id} is still {stage.name.lower()} at {name}"
                if place != order.dropoff if stage is Stage.DELIVERED else order.id not in self._operator.cancelled:
                    return f"order {order.id} is {stage.name.lower()} at {name}, and its load is at {place}"
        outcomes = {tuple(m.peer.orders.stage_of(order.id) for order in self._orders) for m in self._machines.values()}
        return "the peers differ over how an order ended" if len(outcomes) > 1 else None

    def _tick(self, now: float, is_faulty: bool) -> None:
        for name, frame in self._air.arrivals(now):
            if peer := self._machines[name].peer:
                peer.receive(self._machines[name].clock(now), frame)
        self._hand_in(now)
        for machine in self._machines.values():
            if not machine.peer and now >= machine.starts_at:
                machine.switch_on()
                machine.peer.orders.watchers.append(self._watch)
            if machine.peer:
                self._step(now, machine, is_faulty)

    def _hand_in(self, now: float) -> None:
        for order in [order for order, release in self._coming.items() if release <= now]:
            if order not in self._desks or now > self._desks[order][1]:
                self._desks[order] = self._rng.choice(list(self._machines.values())), now + self._rng.choice(PATIENCE)
            self._submit(now, self._desks[order][0], order)

    def _submit(self, now: float, machine: Machine, order: Order) -> None:
        if machine.peer:
            book = machine.peer.orders
            is_compacted = book.stage_of(order.id) is not None and order.id not in book.entries
            book.submit(machine.clock(now), order)
            if is_compacted and order.id in book.entries:
                self._revived.add(order.id)

    def _step(self, now: float, machine: Machine, is_faulty: bool) -> None:
        book = machine.peer.orders
        if self._rng.random() < 0.005 and not book.fault:
            self._operator.tidy(book, machine.clock(now), is_all_heard=now > ALL_HEARD)
        frames, crash = machine.step(now, is_faulty)
        self._air.send(now, machine.name, frames)
        for order in [order for order, desk in self._desks.items() if desk[0] is machine]:
            if crash > Crash.BEFORE_SENDING and book.is_accepted(order.id):
                self.accepted.add(order.id)
                del self._desks[order], self._coming[order]
        if crash is not Crash.NONE:
            identity = machine.peer.identity.id
            machine.switch_off(now + self._rng.choice((0.1, 2.0, 25.0)))
            self.deeds["crashes"] += 1
            if self._rng.random() < 0.1 and self._is_dispensable(machine):
                machine.wipe()
                self.deeds["wiped disks"] += 1
            if IDENTITY not in machine.values:
                self._operator.wiped.add(identity)

    def _is_dispensable(self, machine: Machine) -> bool:
        """No promise covers an order of which every copy is destroyed. One wipe can never do that."""
        if not self.deeds["wiped disks"]:
            return True
        books = [other.peer.orders for other in self._machines.values() if other.peer and not other.peer.orders.fault]
        return all(any(book.stage_of(order) is not None for book in books) for order in self.accepted)

    def _watch(self, entry: Entry) -> None:
        self._copies[entry.order.id].add(entry.lineage.copy)
        self._events.update((entry.order.id, entry.changes, event.kind) for event in entry.history[-1:])
        if entry.harm is Harm.AWARDED_TWICE:
            self._reported.add(entry.order.id)
