"""One peer's end of the mesh: typed topics over a broadcast that may lose, repeat or reorder anything."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from enum import IntEnum
from typing import Any, TypeVar

from agv_comms.census import Census
from agv_comms.frames import (
    MAX_BODY_BYTES,
    MAX_HOPS,
    NOTICE,
    Care,
    Frame,
    FrameError,
    Message,
    Messages,
    Reason,
    batches,
    is_notice,
    is_sealed_with,
    seal,
    sort_out,
)
from agv_comms.keyring import Keyring
from agv_comms.neighbours import BEACON_PERIOD, Beacon, Neighbours
from agv_comms.relay import Relay
from agv_comms.store import VISITORS, Identity, Store
from agv_comms.wire import WireError, pack, unpack

T = TypeVar("T")
Handler = Callable[[float, int, T], None]  # the time, the peer that the message came from first, and the message

TELLINGS = 3  # of a flood that matters, a tick apart. Where all are in earshot, no relay makes up for a lost frame.
GOLDEN = 0.618  # steps of this size, wrapped round, fall evenly


class Topic(IntEnum):
    """The mesh's own topics. Applications number theirs from `FIRST_FREE`, round those above it."""

    BEACON = 0
    PRESENCE = 1
    RECORD = 2
    SUMMARY = 3
    KEEP = 4
    KEPT = 5
    PROPOSAL = 6
    VOTE = 7
    REPAIR = 12
    KEY_CHANGED = NOTICE
    FIRST_FREE = 16
    SURVEY = 28
    PORTRAIT = 29


class Mesh:
    def __init__(self, identity: Identity, key: bytes, store: Store | None = None, is_leaf: bool = False) -> None:
        """A leaf sends no beacons and relays nothing, so nobody counts on it, and it may sleep."""
        self.identity = identity
        self.keys = Keyring(key, store or Store({}))
        self.neighbours = Neighbours(identity)
        self.census = Census()
        self.heard_at = self.census.heard_at
        self.dropped: Counter[Reason] = Counter()
        self.on_beacon: Handler[Beacon] = lambda now, sender, beacon: None
        self.is_leaf = is_leaf
        self._relay = Relay(self.neighbours, self.census, self.dropped)
        self._topics: dict[int, tuple[type, Handler[Any]]] = {}
        self._serials = self.census.serials
        self._laggards: dict[bytes, None] = {}  # the retired keys that have been heard since our latest roll
        self._serial = self._number = identity.first_serial
        self._outgoing: list[Message] = []
        self._retellings: list[list[Message]] = [[] for _ in range(TELLINGS - 1)]  # for each of the next ticks
        self._payload = b""
        self._urgent: Collection[int] = ()
        self._is_pressing = self._has_flooded = False
        self._roll_due = self._flooded_at = self._announced_at = -math.inf
        self._turn_share = identity.id % 1000 / 1000  # spreads the peers' turns out
        self.subscribe(Topic.BEACON, Beacon, self._hear_beacon)
        self.subscribe(Topic.KEY_CHANGED, int, lambda now, sender, to: self.keys.note_change(to))

    def subscribe(self, topic: int, kind: type[T], handler: Handler[T]) -> None:
        """The handler may raise `WireError`, before it changes anything, to reject a message."""
        self._topics[int(topic)] = kind, handler

    def receive(self, now: float, data: bytes) -> None:
        try:
            sender, serial, direct, floods = sort_out(data, self.keys.current)
        except WireError as error:
            self._reject(now, data, error)
            return
        if serial <= self._serials.get(sender, serial) and not self._is_newcomer(sender):
            return
        if self.keys.is_retired:
            self.dropped[Reason.RETIRED_KEY] += 1
            return
        self._serials[sender] = serial
        if sender < VISITORS:
            self.heard_at[sender] = now
        news = self._relay.sift(sender, floods) if floods else ()  # before a newcomer's beacon names no relays
        for topic, body in direct:
            self._deliver(now, sender, topic, body)
        for topic, body, origin, _, hops_left, target, _ in news:
            if not target:
                self.census.hops[origin] = MAX_HOPS + 1 - hops_left
                if origin < VISITORS:
                    self.heard_at[origin] = now
            self._deliver(now, origin, topic, body)

    def send(self, topic: int, content: object) -> None:
        """To the peers in earshot."""
        self._outgoing.append(Message(topic, pack(content)))

    def flood(self, topic: int, content: object, insist: bool = False, care: Care = Care.USUAL) -> None:
        """To every peer, which takes it in once however often it is told. Care counts only in a large fleet."""
        self._has_flooded = True
        self._launch(topic, content, MAX_HOPS, 0, insist, care if self.census.is_large else Care.USUAL)

    def reply(self, peer: int, topic: int, content: object, is_repeat: bool) -> None:
        """To a peer whose flood has just come: in a large fleet back the way it came, unless that has failed once."""
        if is_repeat or not self.census.is_large or peer not in self.census.hops:
            self.flood(topic, content, insist=True)
        else:
            self._launch(topic, content, self.census.hops[peer] - 1, peer, insist=True)

    def share(self, topic: int, content: object) -> None:
        """To a small fleet, or in a large one to the peers in earshot."""
        (self.send if self.census.is_large else self.flood)(topic, content)

    def announce(self, now: float, topic: int, content: object, out_of_turn: bool = False) -> None:
        """As `share`, but to all of a large fleet too when it is this peer's turn."""
        if out_of_turn or now >= self._announced_at + self.census.turn * (0.5 + self._turn_share):
            self._announced_at, self._turn_share = now, (self._turn_share + GOLDEN) % 1
            self.flood(topic, content, care=Care.USUAL if out_of_turn else Care.THRIFTY)
        else:
            self.share(topic, content)

    def forget_unsent(self) -> None:
        """Drop every message of our own that has yet to go out, or to go out again."""
        for messages in (self._outgoing, *self._retellings):
            messages.clear()

    def set_beacon(self, payload: bytes, urgent: Collection[int] = (), at_once: bool = False) -> None:
        """Say what beacons carry from now on. Whatever the payload promises must cover all that has been received."""
        self._payload, self._urgent = payload, urgent
        self._is_pressing |= at_once

    def flush(self, now: float) -> list[bytes]:
        """The frames to send now."""
        notices, relayed = [], self._relay.take_due(now)
        if now >= self._roll_due:
            self._roll_due = now + BEACON_PERIOD
            self.census.step(now)
            self.neighbours.review(now)
            notices = self._tell_laggards()
            if not self.is_leaf:
                beacon = self.neighbours.make_roll(now, self._payload, self._urgent, self._relay.our_relays(now))
                self._outgoing.insert(0, Message(Topic.BEACON, pack(beacon)))
        elif self._is_pressing:
            beacon = self.neighbours.make_beacon(now, self._payload, self._urgent)
            self._outgoing.insert(0, Message(Topic.BEACON, pack(beacon)))
        if not self.is_leaf:
            self._show_presence(now)
            self._outgoing += relayed
        messages, self._outgoing, self._is_pressing = self._outgoing, self._retellings.pop(0), False
        self._retellings.append([])
        if not messages or self.keys.is_retired:
            return notices
        fitting = [message for message in messages if len(message.body) <= MAX_BODY_BYTES]
        if len(fitting) < len(messages):
            self.dropped[Reason.UNSENDABLE] += len(messages) - len(fitting)
        return notices + [self._seal(batch, self.keys.current) for batch in batches(fitting)]

    def _seal(self, messages: Messages, key: bytes) -> bytes:
        self._serial += 1
        return seal(Frame(self.identity.id, self._serial, messages), key)

    def _deliver(self, now: float, origin: int, topic: int, body: bytes) -> None:
        if subscription := self._topics.get(topic):
            try:
                subscription[1](now, origin, unpack(subscription[0], body))
            except WireError:
                self.dropped[Reason.MALFORMED] += 1

    def _is_newcomer(self, sender: int) -> bool:
        if sender == self.identity.id:  # a shared topic hands us our own frames back
            return False
        if sender in self._serials or not self.census.enrol(sender):
            self.dropped[Reason.REPLAYED if sender in self._serials else Reason.EXCESSIVE] += 1
            return False
        return True

    def _reject(self, now: float, data: bytes, error: WireError) -> None:
        """Count a frame that our key does not open, unless the next one does."""
        reason, keys = error.reason if isinstance(error, FrameError) else Reason.MALFORMED, self.keys.held
        if reason is Reason.FORGED and keys.next and is_sealed_with(data, keys.next):
            self.keys.change_over()
            self.receive(now, data)
            return
        for key in keys.retired if reason is Reason.FORGED else ():
            if is_sealed_with(data, key):
                if is_notice(data):
                    return
                reason, self._laggards[key] = Reason.RETIRED_KEY, None
        self.dropped[reason] += 1

    def _tell_laggards(self) -> list[bytes]:
        """All that is ever sent under a retired key: that it is retired."""
        laggards, self._laggards = self._laggards, {}
        return [self._seal((Message(Topic.KEY_CHANGED, pack(self.keys.fingerprints[0])),), key) for key in laggards]

    def _launch(
        self, topic: int, content: object, hops: int, target: int, insist: bool, care: Care = Care.USUAL
    ) -> None:
        self._number += 1
        message = Message(topic, pack(content), self.identity.id, self._number, hops, target, care)
        for messages in (self._outgoing, *self._retellings) if insist else (self._outgoing,):
            messages.append(message)

    def _show_presence(self, now: float) -> None:
        """A peer that has nothing to announce still takes its turns, after the longest wait that one could."""
        wait = self.census.turn * (1.5 if self.census.is_large else 1)
        if not self._has_flooded and now >= self._flooded_at + wait:
            self.flood(Topic.PRESENCE, None, care=Care.THRIFTY)
        if self._has_flooded:
            self._has_flooded, self._flooded_at = False, now

    def _hear_beacon(self, now: float, sender: int, beacon: Beacon) -> None:
        # The payload goes first: echoing a beacon promises that its payload was taken in.
        self.on_beacon(now, sender, beacon)
        self.neighbours.hear(now, sender, beacon)
