"""One seeded schedule of faults, on a few peers that take, award and carry orders."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from random import Random

from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_swarm.orders.carrier import Carrier
from agv_swarm.orders.entry import Stage
from agv_swarm.peer import Peer
from bench.soak_air import Air

KEY = bytes(32)
TICK = 0.1  # s
FAULTS_BEGIN, FAULTS_END, TIME_UP = 4.0, 60.0, 600.0  # s
MONTH = 30 * 86400.0


class Crash(IntEnum):
    """Where in a step the power fails."""

    BEFORE_COMMIT = 0
    BEFORE_SENDING = 1
    BEFORE_ACTING = 2
    NONE = 3


@dataclass
class Machine:
    drift: float
    disk: dict[str, bytes] = field(default_factory=dict)
    epoch: float = 0.0  # of its clock
    peer: Peer | None = None
    carrier: Carrier | None = None
    starts_at: float = 0.0
    handler: HandlerStatus = field(default_factory=lambda: HandlerStatus(loaded=False))
    transfer: Transfer | None = None

    def clock(self, now: float) -> float:
        return self.epoch + now * self.drift


class Fleet:
    def __init__(self, seed: int) -> None:
        self.accepted: set[str] = set()
        self._rng = rng = Random(seed)
        self._machines = {name: Machine(rng.uniform(0.9, 1.1)) for name in "abcdef"[: rng.randint(3, 6)]}
        self._air = Air(list(self._machines), rng)
        self._coming = {
            Order(str(number), "rack", "dock"): rng.uniform(FAULTS_BEGIN, FAULTS_END) for number in range(8)
        }
        self._desks: dict[Order, tuple[Machine, float]] = {}  # where each is being handed in, and until when
        self._first_witnesses: dict[str, set[tuple[int, ...]]] = defaultdict(set)
        self._lifts: dict[str, int] = defaultdict(int)
        self._may_wipe = True  # once, since an order whose witnesses have mostly lost their disks waits for a person

    @property
    def twins(self) -> set[str]:
        """The orders that a client gave to two peers, which chose other witnesses. Each copy may be awarded."""
        return {order for order, sets in self._first_witnesses.items() if len(sets) > 1}

    def run(self) -> str | None:
        """What went wrong, if anything."""
        for tick in range(round(TIME_UP / TICK)):
            now = tick * TICK
            is_faulty = FAULTS_BEGIN < now < FAULTS_END
            if is_faulty and self._rng.random() < 0.015:
                self._air.change()
            elif tick == FAULTS_END / TICK:
                self._air.clear()
            if is_faulty and self._rng.random() < 0.001:  # for a peer that is off, that much time has passed
                for machine in self._machines.values():
                    machine.epoch += MONTH
            self._tick(now, is_faulty)
            if now > FAULTS_END and tick % 10 == 0 and not self._unfinished():
                break
        if twice := sorted(order for order, lifts in self._lifts.items() if lifts > 1 and order not in self.twins):
            return f"order {twice[0]} was lifted twice"
        return self._unfinished()

    def _unfinished(self) -> str | None:
        if self._coming:
            return "an order was never accepted"
        for name, machine in self._machines.items():
            for order in sorted(self.accepted):
                if not (entry := machine.peer and machine.peer.orders.entries.get(order)):
                    return f"{name} lacks order {order}"
                if not entry.stage.has_ended:
                    return f"order {order} is still {entry.stage.name.lower()} at {name}"
                if entry.stage is Stage.DELIVERED and not self._lifts[order]:
                    return f"order {order} is delivered, and was never lifted"
        return None

    def _tick(self, now: float, is_faulty: bool) -> None:
        for name, frame in self._air.arrivals(now):
            if peer := self._machines[name].peer:
                peer.receive(self._machines[name].clock(now), frame)
        self._hand_in(now)
        for name, machine in self._machines.items():
            if not machine.peer and now >= machine.starts_at:
                machine.peer = peer = Peer(name, KEY, machine.disk, Random(self._rng.random()))
                machine.carrier = Carrier(peer.identity.id, peer.orders, peer.store)
            if machine.peer:
                self._step(now, name, machine, is_faulty)

    def _hand_in(self, now: float) -> None:
        for order in [order for order, release in self._coming.items() if release <= now]:
            if order not in self._desks or now > self._desks[order][1]:
                self._desks[order] = self._rng.choice(list(self._machines.values())), now + 20
            machine = self._desks[order][0]
            if machine.peer:
                is_new = order.id not in machine.peer.orders.entries
                machine.peer.submit(machine.clock(now), order)
                if is_new and (entry := machine.peer.orders.entries.get(order.id)):
                    self._first_witnesses[order.id].add(entry.witnesses)

    def _step(self, now: float, name: str, machine: Machine, is_faulty: bool) -> None:
        rng, peer, carrier = self._rng, machine.peer, machine.carrier
        carrier.step(machine.handler, is_at_station=rng.random() < 0.3)
        if not carrier.station and not carrier.has_stray_load and peer.orders.open and rng.random() < 0.15:
            entry = rng.choice(list(peer.orders.open.values()))
            peer.orders.cancel(entry.order.id) if rng.random() < 0.05 else peer.orders.bid(entry)
        frames, writes = peer.step(machine.clock(now))
        is_failing = is_faulty and rng.random() < (0.03 if writes else 0.001)
        crash = rng.choice(list(Crash)[:-1]) if is_failing else Crash.NONE
        if crash > Crash.BEFORE_COMMIT:
            machine.disk = {key: value for key, value in (machine.disk | writes).items() if value is not None}
        if crash > Crash.BEFORE_SENDING:
            self._air.send(now, name, frames)
            for order in [
                order for order, desk in self._desks.items() if desk[0] is machine and peer.is_accepted(order.id)
            ]:
                self.accepted.add(order.id)
                del self._desks[order], self._coming[order]
        if crash > Crash.BEFORE_ACTING:
            self._handle(machine, carrier.transfer)
        else:
            self._switch_off(now, machine)

    def _handle(self, machine: Machine, transfer: Transfer | None) -> None:
        if transfer and transfer != machine.handler.finished:
            if transfer != machine.transfer:
                self._lifts[transfer.order] += transfer.action is Action.PICK
            elif self._rng.random() < 0.3:
                machine.handler = HandlerStatus(transfer.action is Action.PICK, transfer)
        machine.transfer = transfer

    def _switch_off(self, now: float, machine: Machine) -> None:
        rng = self._rng
        machine.peer, machine.transfer, machine.starts_at = None, None, now + rng.choice((0.1, 2.0, 25.0))
        machine.handler, machine.epoch = HandlerStatus(machine.handler.loaded), rng.uniform(0, MONTH)
        if self._may_wipe and rng.random() < 0.1:
            machine.disk, machine.handler, self._may_wipe = {}, HandlerStatus(loaded=False), False
