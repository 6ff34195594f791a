"""One peer's end of the mesh: typed topics over a broadcast that may lose, repeat or reorder anything."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from enum import IntEnum
from typing import Any, TypeVar

from agv_comms.census import Census
from agv_comms.frames import MAX_HOPS, Frame, FrameError, Message, Reason, batches, seal, unseal
from agv_comms.neighbours import Beacon, Neighbours
from agv_comms.relay import Relay
from agv_comms.store import Identity
from agv_comms.wire import WireError, pack, unpack

T = TypeVar("T")
Handler = Callable[[float, int, T], None]  # the time, the peer that the message came from first, and the message

BEACON_PERIOD = 0.5  # s at most
TELLINGS = 3  # of a flood that matters, a tick apart. Where all are in earshot, no relay makes up for a lost frame.
GOLDEN = 0.618  # steps of this size, wrapped round, fall evenly


class Topic(IntEnum):
    """The mesh's own topics. Applications number theirs from `FIRST_FREE`."""

    BEACON = 0
    PRESENCE = 1
    RECORD = 2
    SUMMARY = 3
    KEEP = 4
    KEPT = 5
    PROPOSAL = 6
    VOTE = 7
    REPAIR = 12
    FIRST_FREE = 16


class Mesh:
    def __init__(self, identity: Identity, key: bytes) -> None:
        self.identity = identity
        self.neighbours = Neighbours(identity)
        self.census = Census()
        self.heard_at = self.census.heard_at
        self.dropped: Counter[Reason] = Counter()
        self.on_beacon: Handler[Beacon] = lambda now, sender, beacon: None
        self._key = key
        self._relay = Relay(self.neighbours, self.census.hops)
        self._topics: dict[int, tuple[type, Handler[Any]]] = {Topic.BEACON: (Beacon, self._hear_beacon)}
        self._latest_serial: dict[int, int] = {}
        self._serial = self._number = identity.first_serial
        self._outgoing: list[Message] = []
        self._retellings: list[list[Message]] = [[] for _ in range(TELLINGS - 1)]  # for each of the next ticks
        self._payload = b""
        self._urgent: Collection[int] = ()
        self._is_pressing = self._has_flooded = False
        self._roll_due = self._flooded_at = self._announced_at = -math.inf
        self._turn_share = identity.id % 1000 / 1000  # spreads the peers' turns out

    def subscribe(self, topic: int, kind: type[T], handler: Handler[T]) -> None:
        """The handler may raise `WireError`, before it changes anything, to reject a message."""
        self._topics[topic] = kind, handler

    def receive(self, now: float, data: bytes) -> None:
        try:
            sender, serial, messages = unseal(data, self._key)
            if sender == self.identity.id:  # a shared topic hands us our own frames back
                return
            if serial <= self._latest_serial.get(sender, 0):
                raise FrameError(Reason.REPLAYED)
        except WireError as error:
            self.dropped[error.reason if isinstance(error, FrameError) else Reason.MALFORMED] += 1
            return
        self._latest_serial[sender] = serial
        self.heard_at[sender] = now
        for topic, body, origin, _, hops_left, target in self._relay.sift(sender, messages):
            if origin and not target:
                self.heard_at[origin], self.census.hops[origin] = now, MAX_HOPS + 1 - hops_left
            if subscription := self._topics.get(topic):
                try:
                    subscription[1](now, origin or sender, unpack(subscription[0], body))
                except WireError:
                    self.dropped[Reason.MALFORMED] += 1

    def send(self, topic: int, content: object) -> None:
        """To the peers in earshot."""
        self._outgoing.append(Message(topic, pack(content)))

    def flood(self, topic: int, content: object, insist: bool = False) -> None:
        """To every peer, through relays. Each takes it in once, however often it is told."""
        self._has_flooded = True
        self._launch(topic, content, MAX_HOPS, 0, insist)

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
            self.flood(topic, content)
        else:
            self.share(topic, content)

    def set_beacon(self, payload: bytes, urgent: Collection[int] = (), at_once: bool = False) -> None:
        """Say what beacons carry from now on. Whatever the payload promises must cover all that has been received."""
        self._payload, self._urgent = payload, urgent
        self._is_pressing |= at_once

    def flush(self, now: float) -> list[bytes]:
        """The frames to send now."""
        self._show_presence(now)
        if now >= self._roll_due:
            self.census.step(now)
            beacon = self.neighbours.make_roll(now, self._payload, self._urgent, self._relay.our_relays(now))
            self._outgoing.insert(0, Message(Topic.BEACON, pack(beacon)))
            self._roll_due = now + BEACON_PERIOD
        elif self._is_pressing:
            beacon = self.neighbours.make_beacon(now, self._payload, self._urgent)
            self._outgoing.insert(0, Message(Topic.BEACON, pack(beacon)))
        messages = self._outgoing + self._relay.take_due(now)
        self._outgoing, self._is_pressing = self._retellings.pop(0), False
        self._retellings.append([])

        frames = []
        for batch in batches(messages) if messages else ():
            self._serial += 1
            frames.append(seal(Frame(self.identity.id, self._serial, batch), self._key))
        return frames

    def _launch(self, topic: int, content: object, hops: int, target: int, insist: bool) -> None:
        self._number += 1
        message = Message(topic, pack(content), self.identity.id, self._number, hops, target)
        for messages in (self._outgoing, *self._retellings) if insist else (self._outgoing,):
            messages.append(message)

    def _show_presence(self, now: float) -> None:
        """A peer that has nothing to announce still takes its turns, after the longest wait that one could."""
        wait = self.census.turn * (1.5 if self.census.is_large else 1)
        if not self._has_flooded and now >= self._flooded_at + wait:
            self.flood(Topic.PRESENCE, None)
        if self._has_flooded:
            self._has_flooded, self._flooded_at = False, now

    def _hear_beacon(self, now: float, sender: int, beacon: Beacon) -> None:
        # The payload goes first: echoing a beacon promises that its payload was taken in.
        self.on_beacon(now, sender, beacon)
        self.neighbours.hear(now, sender, beacon)
