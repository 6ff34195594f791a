"""The order book: what clients, robots and operators do to orders, and one peer's part in deciding their fates."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from enum import IntEnum
from random import Random
from typing import NamedTuple

from agv_comms.agreement import Agreement
from agv_comms.custody import Custody
from agv_comms.mesh import Mesh
from agv_comms.replica import Record
from agv_comms.store import GUESTS, Store
from agv_comms.wire import WireError, pack, unpack
from agv_comms.witnesses import PRESENT_FOR, WITNESSES, Acquaintances, is_majority
from agv_core.errors import InputError
from agv_core.order import MAX_NAME_BYTES, Order
from agv_swarm.orders.ages import Ages
from agv_swarm.orders.changes import Change
from agv_swarm.orders.entry import PREFIX, Entry, Kind, Load, Ranking, Recall, Resolution, Stage, clip, new_entry
from agv_swarm.orders.ledger import Ledger
from agv_swarm.orders.merging import awarded_twice
from agv_swarm.orders.migration import migrate

WARM_UP = 3.0  # s after a start to find out who else there is, before choosing witnesses
REVIEW_PERIOD = 2.0  # s
REPLACE_WITNESS_AFTER = 15.0  # s of silence
ATTENTION_AFTER = 180.0  # s of silence from an order's robot, which is time for a reboot

RESOLUTIONS = {
    Resolution.DELIVERED: Change(Kind.DELIVERED, "an operator found it delivered"),
    Resolution.CANCELLED: Change(Kind.CANCELLED, "an operator gave it up"),
    Resolution.AGAIN: Change(Kind.TRIED_AGAIN),
}


class Outcome(IntEnum):
    PICK = 0
    CANCEL = 1
    REOPEN = 2


class Decision(NamedTuple):
    """What witnesses vote on, and store."""

    outcome: Outcome
    robot: int | None = None
    robot_name: str | None = None
    witnesses: tuple[int, ...] = ()
    reason: str | None = None

    @property
    def change(self) -> Change:
        kind = Kind.AWARDED, Kind.CANCELLED, Kind.REWITNESSED
        return Change(kind[self.outcome], self.reason or "", self.robot, self.robot_name, self.witnesses)


class OrderBook(Ledger):
    def __init__(self, mesh: Mesh, store: Store, rng: Random) -> None:
        self.ages = Ages(mesh, store)
        self.on_arrival: Callable[[Order], None] = lambda order: None  # of an order that is newly open to bids
        self._name = clip(mesh.identity.name, MAX_NAME_BYTES)
        self._witnesses: Counter[int] = Counter()  # of the open orders
        self._now = self._started_at = math.inf
        self._review_at = self._alone_at = -math.inf  # silence counts against nobody while we may be the one cut off
        self._peers = Acquaintances(mesh, store)
        self._agreement = Agreement(mesh, store, rng, self._witnesses_of, self._record_decision)
        self._custody = Custody(mesh, self._keep)
        migrate(store)
        super().__init__(mesh, store, rng)

    @property
    def fault(self) -> str | None:
        """Why this peer's disk has failed. Until it works again, the peer accepts, votes and tells nothing."""
        return self._store.fault

    @property
    def unfit(self) -> Mapping[int, str]:
        """The other peers whose disks have failed."""
        return self._peers.unfit

    def set_fault(self, fault: str | None) -> None:
        """The shell says why it could not commit a step's writes, or that all are on disk again."""
        if fault and not self.fault:
            self._mesh.forget_unsent()
        self._store.fault = fault

    def age(self, order: str) -> float:
        """Seconds since the fleet was given it. Never too many."""
        return self.ages.of(order)

    def step(self, now: float) -> None:
        self._now, self._started_at = now, min(self._started_at, now)
        self.ages.step(now)
        if is_review := now >= self._review_at:
            self._review_at = now + REVIEW_PERIOD
            self._peers.review(now)
        if not self.fault:
            if is_review:
                self._review(now)
            self._custody.step(now)
            self._agreement.step(now)
        self._compact()
        self._replica.step(now, may_send=not self.fault)

    # For clients

    def submit(self, now: float, order: Order) -> None:
        """Repeat until `is_accepted`. The same order again, here or at any other peer, is still one order."""
        entry = self.entries.get(order.id)
        if entry and entry.given != order:
            terms = ", on other terms" if entry.order[:3] == order[:3] else ""
            ends = f"from {entry.order.pickup!r} to {entry.order.dropoff!r}"
            raise InputError(f"order {order.id!r} exists, {ends}{terms}")
        if self.fault or self.is_accepted(order.id):
            return
        if (
            entry is None
            and now >= self._started_at + WARM_UP
            and (peers := self._peers.choose_witnesses(now, order.id))
        ):
            self._merge(entry := new_entry(order, self.latest_serial + 1, peers))
        if entry and not self._custody.is_asking(PREFIX + order.id, entry.witnesses):
            self._custody.entrust(now, entry.record(), entry.witnesses)

    def is_accepted(self, order: str) -> bool:
        """Whether a majority of its witnesses have it on disk, or it has been decided already."""
        if (entry := self.entries.get(order)) is None:
            return self.stage_of(order) is not None
        is_decided = entry.was_awarded or entry.stage > Stage.OPEN
        return not self.fault and (is_decided or PREFIX + order in self._custody.secured)

    # For robots

    def to_be_served(self, now: float) -> Mapping[str, Entry]:
        """The open orders that can be decided."""
        silent = self._silent_witnesses(now, PRESENT_FOR)
        if not silent:
            return self.open
        entries = self.open.items()
        return {order: e for order, e in entries if silent.isdisjoint(e.witnesses) or self.can_be_decided(now, e)}

    def can_be_decided(self, now: float, entry: Entry) -> bool:
        return is_majority(self._heard_witnesses(now, entry, PRESENT_FOR), entry.witnesses)

    def bid(self, entry: Entry, reason: str | None = None) -> None:
        """Ask that this robot pick the load. It may be awarded at any later time, and must then be served."""
        if entry.order.id in self.open and self.ages.of(entry.order.id) >= entry.order.earliest:
            self._propose(
                entry, Decision(Outcome.PICK, self._mesh.identity.id, self._name, (), reason and clip(reason))
            )

    def report(self, entry: Entry, kind: Kind, note: str = "") -> None:
        """What this robot has done with an order that it was awarded."""
        change, robot = Change(kind, clip(note)), self._mesh.identity.id
        if kind is Kind.DELIVERED and entry.robot != robot:
            if entry.stage is Stage.DELIVERED:
                self._publish(entry._replace(twin=awarded_twice(entry.robot_name, self._name)))
                return
            change = change._replace(robot=robot, robot_name=self._name)
        self._change(entry, change)

    # For operators

    def cancel(self, order: str, load: Load = Load.RETURN, station: str | None = None) -> None:
        """From any stage. `load` says what becomes of the load if it is aboard by the time that its robot hears."""
        if (load is Load.DIVERT) != bool(station):
            raise InputError("a station is needed to divert a load, and only for that")
        if station and len(station.encode()) > MAX_NAME_BYTES:
            raise InputError(f"a station's name takes {MAX_NAME_BYTES} bytes at most")
        if self.stage_of(order) is Stage.CANCELLED:
            return
        entry = self._to_operate_on(order)
        if not entry.recall or (entry.recall.load, entry.recall.station) != (load, station or ""):
            revision = entry.recall.revision + 1 if entry.recall else 0
            self._publish(entry._replace(recall=Recall(revision, load, station or "", self._tenths(entry))))
        if entry.stage is Stage.ATTENTION:
            self.resolve(order, Resolution.CANCELLED)
        self._propose(entry, Decision(Outcome.CANCEL))

    def set_priority(self, order: str, priority: int) -> None:
        entry = self._to_operate_on(order)
        changed = entry.order._replace(priority=priority)
        changed.check_terms()
        if changed != entry.order:
            revision = entry.ranking.revision + 1 if entry.ranking else 0
            ranking = Ranking(revision, priority, self._tenths(entry), entry.given.priority)
            self._publish(entry._replace(order=changed, ranking=ranking))

    def resolve(self, order: str, resolution: Resolution) -> None:
        """Say what a person found, who looked into an order that needs attention."""
        stage, entry = self.stage_of(order), self.entries.get(order)
        if resolution is Resolution.AGAIN:
            is_repeat = entry and stage is not Stage.ATTENTION and Kind.TRIED_AGAIN in (e.kind for e in entry.history)
        else:
            is_repeat = stage is Stage[resolution.name]
        if not is_repeat:
            self._change(self._to_operate_on(order, Stage.ATTENTION), RESOLUTIONS[resolution])

    def force(self, order: str) -> None:
        """Give an open order new witnesses, unknown to its own. If those still run, it may be picked twice."""
        entry = self._to_operate_on(order, Stage.OPEN)
        if not self.can_be_decided(self._now, entry):
            self._change(entry, Change(Kind.FORCED, witnesses=self._peers.choose_among_present(self._now, order)))
        elif Kind.FORCED not in (event.kind for event in entry.history[-1:]):
            raise InputError(f"order {order!r} needs no forcing: its witnesses are heard")

    def acknowledge(self, order: str) -> None:
        """An operator has seen that the order is in conflict."""
        if (entry := self.conflicts.get(order)) and entry.twin:
            self._publish(entry._replace(twin=entry.twin._replace(is_seen=True)))

    def retire(self, robot: int) -> None:
        """Stop waiting for a robot. It may have lifted a load that it never told of, so a person has to look."""
        for entry in [entry for entry in self.unfinished.values() if entry.robot == robot]:
            self._change(entry, Change(Kind.SILENT, "its robot was retired"))

    def _to_operate_on(self, order: str, needed: Stage | None = None) -> Entry:
        if self.fault:
            raise InputError(f"this peer can change no order: {self.fault}")
        if (stage := self.stage_of(order)) is None:
            raise InputError(f"there is no order {clip(order, MAX_NAME_BYTES)!r}")
        if stage.is_final or needed not in (None, stage):
            state = "in need of attention" if stage is Stage.ATTENTION else stage.name.lower()
            raise InputError(f"that cannot be done to order {order!r}, which is {state}")
        return self.entries[order]

    # As a witness, and as any peer

    def _review(self, now: float) -> None:
        self._witnesses = +self._witnesses
        if not any(now - time < PRESENT_FOR for time in self._mesh.heard_at.values()):
            self._alone_at = now
        doubtful = self._silent_witnesses(now, REPLACE_WITNESS_AFTER) | {id for id in self._witnesses if id >= GUESTS}
        for entry in list(self.unfinished.values()):
            if entry.robot is not None:
                self._review_robot(now, entry, entry.robot)
            elif entry.recall or len(entry.witnesses) < WITNESSES or not doubtful.isdisjoint(entry.witnesses):
                self._review_witnesses(now, entry)

    def _review_robot(self, now: float, entry: Entry, robot: int) -> None:
        if min(self._peers.silence(now, robot), now - self._alone_at - self._mesh.census.slack) > ATTENTION_AFTER:
            note = f"its robot says: {self.unfit[robot]}" if robot in self.unfit else "its robot has gone silent"
            self._change(entry, Change(Kind.SILENT, note))

    def _review_witnesses(self, now: float, entry: Entry) -> None:
        """The first witness that remains sees to a cancellation, and to finding better witnesses."""
        remaining = self._heard_witnesses(now, entry, REPLACE_WITNESS_AFTER)
        if remaining[:1] != [self._mesh.identity.id] or not self.can_be_decided(now, entry):
            return
        if entry.recall:
            self._propose(entry, Decision(Outcome.CANCEL))
        elif _worth(witnesses := self._peers.choose_among_present(now, entry.order.id)) > _worth(remaining):
            self._propose(entry, Decision(Outcome.REOPEN, witnesses=witnesses))

    def _heard_witnesses(self, now: float, entry: Entry, within: float) -> list[int]:
        return [peer for peer in entry.witnesses if self._peers.silence(now, peer) < within]

    def _silent_witnesses(self, now: float, seconds: float) -> set[int]:
        return {peer for peer in self._witnesses if self._peers.silence(now, peer) >= seconds}

    def _keep(self, record: Record) -> bool:
        self._absorb(record)
        if self.fault or not record.key.startswith(PREFIX):
            return False
        asked, held = Entry.of(record), self.entries.get(record.key.removeprefix(PREFIX))
        if held and held.lineage != asked.lineage:  # a twin, which must be stopped before it is awarded
            self._replica.offer(record.key)
        return self._mesh.identity.id in asked.witnesses and held is not None and held.given == asked.given

    def _propose(self, entry: Entry, decision: Decision) -> None:
        self._agreement.propose(entry.question, pack(decision))

    def _witnesses_of(self, question: str) -> tuple[int, ...]:
        entry = self.unfinished.get(question.partition("/")[2])
        is_open = entry is not None and entry.stage is Stage.OPEN and entry.question == question
        return entry.witnesses if entry and is_open and not self.fault else ()

    def _record_decision(self, question: str, value: bytes) -> None:
        entry = self.entries[question.partition("/")[2]]
        try:
            change = unpack(Decision, value).change
            change.applied_to(entry).check()
        except WireError:  # no peer that works proposes such a value, and the question can have no other
            change = Change(Kind.ATTENTION, "its witnesses decided on nonsense")
        self._change(entry, change)

    def _change(self, entry: Entry, change: Change) -> None:
        self._apply(entry, change._replace(tenths=self._tenths(entry)))

    def _tenths(self, entry: Entry) -> int:
        return round(10 * self.ages.of(entry.order.id))

    def _replace(self, order: str, old: Entry | None, new: Entry | None) -> None:
        was_open, is_open = (entry is not None and entry.stage is Stage.OPEN for entry in (old, new))
        if old and was_open:
            self._witnesses.subtract(old.witnesses)
            if not (new and is_open and new.term == old.term):
                self._agreement.close(old.question)
            if not (new and is_open and new.given == old.given):
                self._custody.forget(PREFIX + order)
        if new and is_open:
            self._witnesses.update(new.witnesses)
        self.ages.note(order, new)
        super()._replace(order, old, new)
        if new and is_open and not was_open:
            self.on_arrival(new.order)


def _worth(witnesses: tuple[int, ...] | list[int]) -> tuple[int, int]:
    return len(witnesses), sum(peer < GUESTS for peer in witnesses)
