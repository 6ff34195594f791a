"""One robot of a soak: the real peer and carrier, on a disk that fills and a computer that fails at any moment."""

import sqlite3
from enum import IntEnum
from random import Random

from agv_comms.store import Writes
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_fleet.database import Disk
from agv_swarm.orders.carrier import Carrier
from agv_swarm.peer import Peer
from bench.soak_loads import Loads

KEY = bytes(32)
MONTH = 30 * 86400.0


class Crash(IntEnum):
    """Where in a step the power fails."""

    BEFORE_COMMIT = 0
    BEFORE_SENDING = 1
    BEFORE_ACTING = 2
    NONE = 3


class FlakyDisk(Disk):
    def __init__(self, values: dict[str, bytes]) -> None:
        super().__init__()
        self.is_full = False
        self._values = values

    def commit(self, writes: Writes) -> None:
        if writes and self.is_full:
            raise sqlite3.OperationalError("database or disk is full")
        for key, value in writes.items():
            if value is None:
                self._values.pop(key, None)
            else:
                self._values[key] = value


class Machine:
    def __init__(self, name: str, loads: Loads, rng: Random) -> None:
        self.name = name
        self.values: dict[str, bytes] = {}  # on its disk
        self.peer: Peer | None = None
        self.carrier: Carrier | None = None
        self.starts_at = self.full_until = 0.0
        self.epoch, self._drift = 0.0, rng.uniform(0.9, 1.1)  # of its clock
        self._loads, self._rng = loads, rng
        self._handler, self._transfer = HandlerStatus(loaded=False), None

    def clock(self, now: float) -> float:
        return self.epoch + now * self._drift

    def switch_on(self) -> None:
        self.peer = Peer(self.name, KEY, self.values, Random(self._rng.random()))
        self.carrier = Carrier(self.peer.identity.id, self.peer.orders, self.peer.store)
        self._disk = FlakyDisk(self.values)

    def switch_off(self, until: float) -> None:
        self.peer = self.carrier = self._transfer = None
        self.starts_at, self.epoch = until, self._rng.uniform(0, MONTH)
        self._handler = HandlerStatus(self._handler.loaded)

    def wipe(self) -> None:
        self.values = {}
        self.unload()

    def unload(self) -> None:
        self._loads.take_off(self.name)
        self._handler = self._handler._replace(loaded=False)

    def step(self, now: float, is_faulty: bool) -> tuple[list[bytes], Crash]:
        rng, book, carrier = self._rng, self.peer.orders, self.carrier
        carrier.step(self._handler, is_at_station=rng.random() < 0.15)
        if carrier.awards and is_faulty and rng.random() < 0.03:
            carrier.hand_back("it is drained")
        if not carrier.station and not carrier.trouble and book.open and rng.random() < 0.15:
            book.bid(rng.choice(list(book.open.values())))
        frames, writes = self.peer.step(self.clock(now))
        is_failing = is_faulty and rng.random() < (0.02 if writes else 0.001)
        crash = rng.choice(list(Crash)[:-1]) if is_failing else Crash.NONE
        self._disk.is_full = now < self.full_until
        is_safe = crash > Crash.BEFORE_COMMIT and self._disk.save(book, writes)
        if is_safe and crash > Crash.BEFORE_ACTING:
            self._handle(carrier.transfer, is_faulty)
        return frames if is_safe and crash > Crash.BEFORE_SENDING else [], crash

    def _handle(self, transfer: Transfer | None, is_faulty: bool) -> None:
        before, self._transfer = self._transfer, transfer
        if transfer in (None, self._handler.finished):
            return
        if transfer != before and transfer.action is Action.PICK:
            self._loads.begin_lift(transfer.order, self.peer.identity.id, self.carrier.job.term)
        elif self._rng.random() < 0.3:
            if not is_faulty or self._rng.random() < 0.95:
                self._loads.move(self.name, transfer)
            self._handler = HandlerStatus(self._loads.is_on(self.name), transfer)
