"""Serving the orders that a robot has been awarded. It lifts each load once, and never on a guess."""

from enum import IntEnum
from typing import NamedTuple

from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Stage


class Phase(IntEnum):
    LIFTING = 0
    CARRYING = 1
    LOWERING = 2


class Job(NamedTuple):
    """On disk before the robot acts on it, so that after a restart it can be checked against the load sensor."""

    order: Order
    phase: Phase


class Carrier:
    def __init__(self, robot: int, book: OrderBook, store: Store) -> None:
        stored = store.get("job")
        self.job = unpack(Job, stored) if stored else None
        self.awards: list[Order] = []  # yet to be lifted. More than one only if a bid was settled very late.
        self.has_stray_load = False
        self._robot = robot
        self._book = book
        self._store = store
        self._is_resuming = self.job is not None

    @property
    def station(self) -> str | None:
        """Where the robot has to go next."""
        if self.job:
            return self.job.order.pickup if self.job.phase is Phase.LIFTING else self.job.order.dropoff
        return self.awards[0].pickup if self.awards and not self.has_stray_load else None

    @property
    def transfer(self) -> Transfer | None:
        if self.job is None or self.job.phase is Phase.CARRYING or self.station is None:
            return None
        return Transfer(
            Action.PICK if self.job.phase is Phase.LIFTING else Action.DROP, self.job.order.id, self.station
        )

    def step(self, handler: HandlerStatus, is_at_station: bool) -> None:
        """`is_at_station` says whether the robot stands at what `station` was before this call."""
        if self.job is None:
            if is_at_station and self.awards and self._is_awarded(self.awards[0].id) and not handler.loaded:
                self._begin(Job(self.awards[0], Phase.LIFTING))
        elif self._is_resuming:
            self._resume(self.job, handler.loaded)
        elif self.job.phase is Phase.CARRYING:
            self._carry(self.job, handler.loaded, is_at_station)
        elif handler.finished == self.transfer:
            self._finish_transfer(self.job, handler.loaded)
        self._is_resuming = False
        self.has_stray_load = handler.loaded and self.job is None
        serving = self.job and self.job.order.id
        awarded = self._book.awarded.items()
        self.awards = [entry.order for order, entry in awarded if entry.robot == self._robot and order != serving]

    def _is_awarded(self, order: str) -> bool:
        entry = self._book.entries[order]
        return entry.stage is Stage.AWARDED and entry.robot == self._robot

    def _resume(self, job: Job, loaded: bool) -> None:
        if job.phase is Phase.LIFTING and not loaded:
            self._end(job, Stage.ATTENTION, "its robot restarted while lifting the load, and does not have it")
        elif job.phase is Phase.LIFTING or (job.phase is Phase.LOWERING and not loaded):
            self._finish_transfer(job, loaded)
        else:
            self._begin(job._replace(phase=Phase.CARRYING))

    def _carry(self, job: Job, loaded: bool, is_at_station: bool) -> None:
        if not loaded:
            self._end(job, Stage.ATTENTION, "the load has gone from its robot")
        elif is_at_station:
            self._begin(job._replace(phase=Phase.LOWERING))

    def _finish_transfer(self, job: Job, loaded: bool) -> None:
        if job.phase is Phase.LOWERING:
            self._end(
                job, *((Stage.ATTENTION, "the load could not be put down") if loaded else (Stage.DELIVERED, None))
            )
        elif loaded:
            self._begin(job._replace(phase=Phase.CARRYING))
            self._book.advance(job.order.id, Stage.CARRIED)
        else:
            self._end(job, Stage.ATTENTION, "the load could not be lifted")

    def _begin(self, job: Job) -> None:
        self.job = job
        self._store.put("job", pack(job))

    def _end(self, job: Job, stage: Stage, note: str | None) -> None:
        self.job = None
        self._store.delete("job")
        self._book.advance(job.order.id, stage, note)
