"""One peer of the exhaustive check: the real order book and carrier, rebuilt from a state for each step."""

import math
from random import Random
from typing import NamedTuple

from agv_comms import agreement
from agv_comms.agreement import Proposal, Vote
from agv_comms.mesh import Mesh, Topic
from agv_comms.replica import Record
from agv_comms.store import Identity, Store
from agv_comms.wire import pack, unpack
from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus
from agv_swarm.orders.book import Decision, OrderBook, Outcome
from agv_swarm.orders.carrier import Carrier
from agv_swarm.orders.entry import Harm, Stage, new_entry
from agv_swarm.orders.ledger import SHELF

ORDER = Order("1", "rack", "dock")


class Message(NamedTuple):
    topic: int
    origin: int
    body: bytes


class Attempt(NamedTuple):
    wish: bytes
    proposal: Proposal
    votes: tuple[tuple[int, Vote], ...]


class State(NamedTuple):
    peer: int
    deeds: tuple[str, ...]  # that it may still do, each once, in any order
    disk: tuple[tuple[str, bytes], ...] = ()
    boot: int = 1
    round: int = 0
    attempts: tuple[Attempt, ...] = ()
    lifts: int = 0
    load_at: str = ORDER.pickup  # for all that this robot has done
    stage: Stage | None = None
    complaint: str | None = None


class Postbox(Mesh):
    """It keeps what is sent. Whom that reaches, when and how often, is for the search to say."""

    def __init__(self, identity: Identity) -> None:
        super().__init__(identity, bytes(32))
        self.sent: list[Message] = []

    def flood(self, topic: int, content: object, **how: object) -> None:
        self.sent.append(Message(topic, self.identity.id, pack(content)))

    def deliver(self, message: Message) -> None:
        self._deliver(0.0, message.origin, message.topic, message.body)


class Running:
    def __init__(self, state: State) -> None:
        self._state = state
        self._store = Store(dict(state.disk))
        self._mesh = Postbox(Identity(str(state.peer), state.peer, state.boot))
        self._book = OrderBook(self._mesh, self._store, Random(0))
        self._carrier = Carrier(state.peer, self._book, self._store)
        self._disk = dict(state.disk)
        self._agreement = self._book._agreement
        self._agreement._round = state.round
        for wish, proposal, votes in state.attempts:  # each is sent once, since a message can always come again
            send_at = math.inf if proposal.tries else 0.0
            self._agreement._attempts[proposal.question] = agreement._Attempt(wish, proposal, send_at, dict(votes))

    def give(self, witnesses: tuple[int, ...]) -> None:
        self.hear(Message(SHELF.repairs, 0, pack(new_entry(ORDER, 1, witnesses).record())))

    def hear(self, message: Message) -> None:
        self._mesh.deliver(message)

    def do(self, deed: str) -> bool:
        """Whether it can be done now."""
        book, carrier, entry = self._book, self._carrier, self._book.entries.get(ORDER.id)
        verb, *witnesses = deed.split()
        stage, is_ours = entry and entry.stage, entry and entry.robot == self._state.peer
        decision = Decision(Outcome.REOPEN, witnesses=tuple(map(int, witnesses)))
        is_possible, action = {
            "bid": (stage is Stage.OPEN and not self._state.attempts, lambda: book.bid(entry)),
            "reopen": (stage is Stage.OPEN and not self._state.attempts, lambda: book._propose(entry, decision)),
            "cancel": (entry and not stage.is_final, lambda: book.cancel(ORDER.id)),
            "hand-back": (is_ours and stage is Stage.AWARDED, lambda: carrier.hand_back("it is drained")),
            "retire": (stage in (Stage.AWARDED, Stage.CARRIED) and not is_ours, lambda: book.retire(entry.robot)),
            "send": (self._state.attempts, lambda: self._agreement.step(0.0)),
            "restart": (True, self._restart),
            "compact": (entry and stage.is_final, book._compact),
            "work": (is_ours or carrier.job, self._work),
        }[verb]
        if is_possible and deed in self._state.deeds:
            index = self._state.deeds.index(deed)
            self._state = self._state._replace(deeds=self._state.deeds[:index] + self._state.deeds[index + 1 :])
        if is_possible:
            action()
        return bool(is_possible)

    def finish(self) -> tuple[State, list[Message]]:
        """End the step. Repair may hand any record that a peer has held to any other, so each counts as sent."""
        attempts, before = self._agreement._attempts, self._state
        disk = {key: value for key, value in (self._disk | self._store.take_writes()).items() if value is not None}
        records = [Message(SHELF.repairs, 0, value) for key, value in disk.items() if key.startswith(SHELF.prefix)]
        stage = self._book.stage_of(ORDER.id)
        state = before._replace(
            disk=tuple(sorted(disk.items())),
            round=self._agreement._round,
            attempts=tuple(Attempt(a.wish, a.proposal, tuple(sorted(a.votes.items()))) for a in attempts.values()),
            stage=stage,
            complaint=self._complain(before.stage, stage),
        )
        # News of a change does no more than the record that it leads to.
        return state, [*records, *(sent for sent in self._mesh.sent if sent.topic in (Topic.PROPOSAL, Topic.VOTE))]

    def _complain(self, before: Stage | None, after: Stage | None) -> str | None:
        entry = self._book.entries.get(ORDER.id)
        if before is not None and (after is None or (before.is_final and after < before)):
            return "a peer lost the order, or revived it"
        return "the order was awarded twice" if entry and entry.harm > Harm.NONE else None

    def _restart(self) -> None:
        self._agreement._attempts.clear()
        self._agreement._round = 0
        self._state = self._state._replace(boot=self._state.boot + 1)

    def _work(self) -> None:
        """Go to the next station and make the transfer."""
        carrier, is_loaded = self._carrier, self._state.load_at == "robot"
        for is_at_station in (False, False, True):
            carrier.step(HandlerStatus(is_loaded), is_at_station)
        if transfer := carrier.transfer:
            is_pick = transfer.action is Action.PICK
            carrier.step(HandlerStatus(is_pick, transfer), is_at_station=False)
            lifts, load_at = self._state.lifts + is_pick, "robot" if is_pick else transfer.station
            self._state = self._state._replace(lifts=lifts, load_at=load_at)


def describe(message: Message) -> str:
    kind = {Topic.PROPOSAL: Proposal, Topic.VOTE: Vote}.get(message.topic, Record)
    return f"{unpack(kind, message.body)}" + (f" from {message.origin}" if message.origin else "")
