"""The order book: one peer's copy of every order, and its part in deciding their fates."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from enum import IntEnum
from random import Random
from typing import NamedTuple

from agv_comms.agreement import Agreement
from agv_comms.custody import Custody
from agv_comms.mesh import Mesh
from agv_comms.records import Record, Records
from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_comms.witnesses import PRESENT_FOR, WITNESSES, Acquaintances, is_majority
from agv_core.errors import InputError
from agv_core.order import Order
from agv_swarm.orders.ages import Ages
from agv_swarm.orders.entry import PREFIX, Entry, Stage

WARM_UP = 3.0  # s after a start to find out who else there is, before choosing witnesses
REVIEW_PERIOD = 2.0  # s
REPLACE_WITNESS_AFTER = 15.0  # s of silence
ATTENTION_AFTER = 180.0  # s of silence from an order's robot, which is time for a reboot
MAX_REASON_BYTES = 200


class Outcome(IntEnum):
    PICK = 0
    CANCEL = 1
    REOPEN = 2


class Decision(NamedTuple):
    outcome: Outcome
    robot: int | None = None
    robot_name: str | None = None
    witnesses: tuple[int, ...] = ()
    reason: str | None = None

    def applied_to(self, entry: Entry) -> Entry:
        if self.outcome is Outcome.PICK:
            return entry._replace(stage=Stage.AWARDED, robot=self.robot, robot_name=self.robot_name, reason=self.reason)
        if self.outcome is Outcome.CANCEL:
            return entry._replace(stage=Stage.CANCELLED)
        return entry._replace(epoch=entry.epoch + 1, witnesses=self.witnesses)


class OrderBook:
    def __init__(self, mesh: Mesh, store: Store, rng: Random) -> None:
        self.entries: dict[str, Entry] = {}
        self.unfinished: dict[str, Entry] = {}
        self.open: dict[str, Entry] = {}
        self.awarded: dict[str, Entry] = {}
        self.ended: Counter[Stage] = Counter()
        self.ages = Ages(mesh, store)
        self.latest_serial = 0
        self.on_arrival: Callable[[Order], None] = lambda order: None  # of an open order that is new to this peer
        self._mesh = mesh
        self._witnesses: Counter[int] = Counter()  # of the open orders
        self._started_at = self._review_at = math.inf
        self._alone_at = -math.inf  # silence counts against nobody while this peer may be the one that is cut off
        self._acquaintances = Acquaintances(mesh, store)
        self._agreement = Agreement(mesh, store, rng, self._is_closed, self._record_decision)
        self._records = Records(mesh, store, rng, self._adopt)
        self._custody = Custody(mesh, self._records)

    def submit(self, now: float, order: Order) -> None:
        """Repeat until `is_accepted`. The same order again, here or at any other peer, is still one order."""
        entry = self.entries.get(order.id)
        if entry is None:
            if now < self._started_at + WARM_UP or not (
                witnesses := self._acquaintances.choose_witnesses(now, order.id)
            ):
                return
            entry = Entry(order, self.latest_serial + 1, witnesses)
        elif entry.order != order:
            terms = ", on other terms" if entry.order[:3] == order[:3] else ""
            ends = f"from {entry.order.pickup!r} to {entry.order.dropoff!r}"
            raise InputError(f"order {order.id!r} exists, {ends}{terms}")
        if not self.is_accepted(order.id):
            self._custody.entrust(now, entry.record(), entry.witnesses)

    def is_accepted(self, order: str) -> bool:
        """Whether a majority of its witnesses have it on disk, or it has been decided already."""
        entry = self.entries.get(order)
        return entry is not None and (entry.stage > Stage.OPEN or PREFIX + order in self._custody.secured)

    def cancel(self, order: str) -> None:
        """Takes effect unless a robot is awarded the order first."""
        self._propose(self.entries[order], Decision(Outcome.CANCEL))

    def bid(self, entry: Entry, reason: str | None = None) -> None:
        """Ask that this robot pick the load. It may be awarded at any later time, and must then be served."""
        identity = self._mesh.identity
        if self.ages.of(entry.order.id) >= entry.order.earliest:
            reason = reason and reason.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
            self._propose(entry, Decision(Outcome.PICK, identity.id, identity.name, reason=reason))

    def advance(self, order: str, stage: Stage, note: str | None = None) -> None:
        self._records.publish(self.entries[order]._replace(stage=stage, note=note).record())

    def can_be_decided(self, now: float, entry: Entry) -> bool:
        return is_majority(
            [peer for peer in entry.witnesses if self._silence(now, peer) < PRESENT_FOR], entry.witnesses
        )

    def to_be_served(self, now: float) -> Mapping[str, Entry]:
        """The open orders that can be decided."""
        silent = self._silent_witnesses(now, PRESENT_FOR)
        if not silent:
            return self.open
        entries = self.open.items()
        return {order: e for order, e in entries if silent.isdisjoint(e.witnesses) or self.can_be_decided(now, e)}

    def step(self, now: float) -> None:
        self.ages.step(now)
        if self._started_at == math.inf:
            self._started_at, self._review_at = now, now + REVIEW_PERIOD
            self._acquaintances.review(now)
        if now >= self._review_at:
            self._review_at, self._witnesses = now + REVIEW_PERIOD, +self._witnesses
            self._acquaintances.review(now)
            if not self._hears_anyone(now):
                self._alone_at = now
            gone = self._silent_witnesses(now, REPLACE_WITNESS_AFTER)
            for entry in list(self.unfinished.values()):
                if entry.robot is not None or len(entry.witnesses) < WITNESSES or not gone.isdisjoint(entry.witnesses):
                    self._review(now, entry)
        self._custody.step(now)
        self._agreement.step(now)
        self._records.step(now)

    def _review(self, now: float, entry: Entry) -> None:
        if entry.robot is None:
            self._make_up_witnesses(now, entry)
        elif min(self._silence(now, entry.robot), now - self._alone_at - self._mesh.census.slack) > ATTENTION_AFTER:
            self.advance(entry.order.id, Stage.ATTENTION, "its robot has gone silent")

    def _hears_anyone(self, now: float) -> bool:
        return any(now - time < PRESENT_FOR for time in self._mesh.heard_at.values())

    def _make_up_witnesses(self, now: float, entry: Entry) -> None:
        remaining = [peer for peer in entry.witnesses if self._silence(now, peer) < REPLACE_WITNESS_AFTER]
        if len(remaining) < WITNESSES and remaining[:1] == [self._mesh.identity.id]:
            witnesses = self._acquaintances.choose_witnesses(now, entry.order.id)
            if witnesses and witnesses != entry.witnesses and self.can_be_decided(now, entry):
                self._propose(entry, Decision(Outcome.REOPEN, witnesses=witnesses))

    def _silent_witnesses(self, now: float, seconds: float) -> set[int]:
        return {peer for peer in self._witnesses if self._silence(now, peer) >= seconds}

    def _silence(self, now: float, peer: int) -> float:
        """Beyond what the size of the fleet explains."""
        if peer == self._mesh.identity.id:
            return 0.0
        return now - self._mesh.heard_at.get(peer, self._started_at) - self._mesh.census.slack

    def _propose(self, entry: Entry, decision: Decision) -> None:
        if entry.stage is Stage.OPEN:
            self._agreement.propose(entry.question, entry.witnesses, pack(decision))

    def _is_closed(self, question: str) -> bool:
        epoch, _, order = question.partition("/")
        entry = self.entries.get(order)
        return entry is not None and (not epoch.isdecimal() or entry.stage > Stage.OPEN or entry.epoch > int(epoch))

    def _record_decision(self, question: str, value: bytes) -> None:
        entry = self.entries[question.partition("/")[2]]
        self._records.publish(unpack(Decision, value).applied_to(entry).record())

    def _adopt(self, record: Record) -> None:
        entry = Entry.of(record)
        order = entry.order.id
        replaced = self.entries.get(order)
        self.entries[order] = entry
        self.latest_serial = max(self.latest_serial, entry.serial)
        self._index(entry, replaced)
        if entry.stage is Stage.OPEN and entry.order.is_timed:
            self.ages.follow(order, entry.witnesses)
        else:
            self.ages.forget(order)
        if entry.stage is Stage.OPEN and not replaced:
            self.on_arrival(entry.order)
        if replaced and self._is_closed(replaced.question):
            self._agreement.close(replaced.question)

    def _index(self, entry: Entry, replaced: Entry | None) -> None:
        if replaced and replaced.stage is Stage.OPEN:
            self._witnesses.subtract(replaced.witnesses)
        if replaced and replaced.stage.has_ended:
            self.ended[replaced.stage] -= 1
        if entry.stage is Stage.OPEN:
            self._witnesses.update(entry.witnesses)
        if entry.stage.has_ended:
            self.ended[entry.stage] += 1
        for index, belongs in (
            (self.unfinished, not entry.stage.has_ended),
            (self.open, entry.stage is Stage.OPEN),
            (self.awarded, entry.stage is Stage.AWARDED),
        ):
            if belongs:
                index[entry.order.id] = entry
            else:
                index.pop(entry.order.id, None)
