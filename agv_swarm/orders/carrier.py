"""Serving the orders that a robot has been awarded. It lifts each load once, and never on a guess."""

import math

from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Entry, Kind, Load
from agv_swarm.orders.job import KEY, Job, Phase

__all__ = ["Carrier", "Job", "Phase"]

HAND_BACK_AFTER = 20.0  # s of trouble


class Carrier:
    def __init__(self, robot: int, book: OrderBook, store: Store) -> None:
        stored = store.get(KEY)
        self.job = unpack(Job, stored) if stored else None
        self.awards: list[Order] = []  # yet to be lifted. More than one only if a bid was settled very late.
        self.has_stray_load = False
        self._robot = robot
        self._book = book
        self._store = store
        self._is_resuming = self.job is not None
        self._committed: Transfer | None = None  # the latest that is known to be on disk
        self._troubled_since = math.inf

    @property
    def trouble(self) -> str | None:
        """Why it can take no order."""
        return self._store.fault or ("it has a load that belongs to no order" if self.has_stray_load else None)

    @property
    def station(self) -> str | None:
        """Where the robot has to go next."""
        if self.job and (self.job.phase is not Phase.CARRYING or not self._store.fault):
            return self.job.order.pickup if self.job.phase is Phase.LIFTING else self.job.order.dropoff
        return self.awards[0].pickup if self.awards and not self.trouble else None

    @property
    def transfer(self) -> Transfer | None:
        if self.job is None or self.job.phase is Phase.CARRYING or self.station is None:
            return None
        action = Action.PICK if self.job.phase is Phase.LIFTING else Action.DROP
        return Transfer(action, self.job.order.id, self.station, self.job.attempt)

    def step(self, handler: HandlerStatus, is_at_station: bool) -> None:
        """`is_at_station` says whether the robot stands at what `station` was before this call."""
        if not self._store.fault:
            self._committed = self.transfer
        elif self.job and self.transfer not in (None, self._committed) and not self._is_resuming:
            self._set(None if self.job.phase is Phase.LIFTING else self.job._replace(phase=Phase.CARRYING))
        may_transfer = is_at_station and not self._store.fault
        if self.job is None:
            if may_transfer and self.awards and not handler.loaded:
                self._begin(self._book.awarded.get(self.awards[0].id), handler.finished)
        elif self._is_resuming:
            self._resume(self.job, handler.loaded)
        elif self.job.phase is Phase.CARRYING:
            self._carry(self.job, handler.loaded, may_transfer)
        elif handler.finished == self.transfer:
            self._finish_transfer(self.job, handler.loaded)
        self._is_resuming = False
        self.has_stray_load = handler.loaded and self.job is None
        self._review_awards()

    def hand_back(self, why: str) -> None:
        """Open again each order that it has been awarded and has not begun to lift."""
        for entry in self._unbegun(self._book.awarded):
            self._book.report(entry, Kind.HANDED_BACK, why)
        self.awards = []

    def note_trouble(self, now: float, trouble: str | None) -> None:
        """A robot that stays in trouble hands its awards back."""
        self._troubled_since = min(self._troubled_since, now) if trouble else math.inf
        if trouble and now - self._troubled_since >= HAND_BACK_AFTER:
            self.hand_back(trouble)

    def _unbegun(self, entries: dict[str, Entry]) -> list[Entry]:
        serving = self.job and self.job.order.id
        return [entry for order, entry in entries.items() if entry.robot == self._robot and order != serving]

    def _review_awards(self) -> None:
        for entry in self._unbegun(self._book.attention):
            if entry.awaits_its_robot:  # had it begun, it would have a job, or have said how that ended
                self._book.report(entry, Kind.HANDED_BACK, "its robot is back, and never lifted the load")
        awards = self._unbegun(self._book.awarded)
        for entry in awards:
            if entry.recall:
                self._book.report(entry, Kind.CANCELLED)
        self.awards = [entry.order for entry in awards if not entry.recall]

    def _begin(self, entry: Entry | None, latest: Transfer | None) -> None:
        if entry and entry.robot == self._robot and not entry.recall and entry.order.pickup == self.station:
            attempt = latest.attempt + 1 if latest and latest.order == entry.order.id else 0
            self._set(Job(entry.order, Phase.LIFTING, entry.term, attempt=attempt))

    def _resume(self, job: Job, loaded: bool) -> None:
        if job.phase is Phase.LIFTING and not loaded:
            self._fail(job, "its robot restarted while lifting the load, and does not have it")
        elif job.phase is Phase.LIFTING or (job.phase is Phase.LOWERING and not loaded):
            self._finish_transfer(job, loaded)
        else:
            self._set(job._replace(phase=Phase.CARRYING))

    def _carry(self, job: Job, loaded: bool, may_transfer: bool) -> None:
        entry = self._book.entries.get(job.order.id)
        if not loaded:
            self._fail(job, "the load has gone from its robot")
        elif entry and entry.term != job.term and not entry.stage.has_ended:
            self._book.report(entry, Kind.ATTENTION, "a robot that was given up on has the load")
        elif entry and entry.recall and (redirected := _redirected(job, entry)) != job:
            self._set(redirected)
        elif may_transfer:
            self._set(job._replace(phase=Phase.LOWERING))

    def _finish_transfer(self, job: Job, loaded: bool) -> None:
        entry = self._book.entries.get(job.order.id)
        if job.phase is Phase.LIFTING and loaded:
            self._set(job._replace(phase=Phase.CARRYING))
            if entry and entry.term == job.term:
                self._book.report(entry, Kind.LIFTED)
        elif job.phase is Phase.LIFTING or loaded:
            self._fail(job, "the load could not be put down" if loaded else "the load could not be lifted")
        else:
            self._set(None)
            if entry and job.is_recalled:
                self._book.report(entry, Kind.CANCELLED, f"the load was put down at {job.order.dropoff}")
            elif entry:
                self._book.report(entry, Kind.DELIVERED)

    def _fail(self, job: Job, note: str) -> None:
        self._set(None)
        if (entry := self._book.entries.get(job.order.id)) and entry.term == job.term:
            self._book.report(entry, Kind.ATTENTION, note)

    def _set(self, job: Job | None) -> None:
        self.job = job
        if job:
            self._store.put(KEY, pack(job))
        else:
            self._store.delete(KEY)


def _redirected(job: Job, entry: Entry) -> Job:
    if entry.recall is None or entry.recall.load is Load.FINISH:
        return job._replace(order=entry.order, is_recalled=False) if job.is_recalled else job
    station = job.order.pickup if entry.recall.load is Load.RETURN else entry.recall.station
    return job._replace(order=job.order._replace(dropoff=station), is_recalled=True)
