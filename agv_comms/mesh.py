"""One peer's end of the mesh: typed topics over a broadcast that may lose, repeat or reorder anything."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from enum import IntEnum
from typing import Any, TypeVar

from agv_comms.frames import Frame, FrameError, Message, Reason, batches, seal, unseal
from agv_comms.neighbours import Beacon, Neighbours
from agv_comms.relay import MAX_HOPS, Relay
from agv_comms.store import Identity
from agv_comms.wire import WireError, pack, unpack

T = TypeVar("T")
Handler = Callable[[float, int, T], None]  # the time, the peer that the message came from first, and the message

BEACON_PERIOD = 0.5  # s at most
PRESENCE_PERIOD = 1.5  # s at most between one peer's relayed messages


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
    FIRST_FREE = 16


class Mesh:
    def __init__(self, identity: Identity, key: bytes) -> None:
        self.identity = identity
        self.neighbours = Neighbours(identity)
        self.heard_at: dict[int, float] = {}  # every peer heard since we started, over any number of hops
        self.dropped: Counter[Reason] = Counter()
        self.on_beacon: Handler[Beacon] = lambda now, sender, beacon: None
        self._key = key
        self._relay = Relay(self.neighbours)
        self._topics: dict[int, tuple[type, Handler[Any]]] = {Topic.BEACON: (Beacon, self._hear_beacon)}
        self._latest_serial: dict[int, int] = {}
        self._serial = self._number = identity.first_serial
        self._outgoing: list[Message] = []
        self._payload = b""
        self._urgent: Collection[int] = ()
        self._beacon_due = self._presence_due = -math.inf

    def subscribe(self, topic: int, kind: type[T], handler: Handler[T]) -> None:
        """The handler may raise `WireError`, before it changes anything, to reject a message."""
        self._topics[topic] = kind, handler

    def receive(self, now: float, data: bytes) -> None:
        try:
            frame = unseal(data, self._key)
            if frame.sender == self.identity.id:  # a shared topic hands us our own frames back
                return
            if frame.serial <= self._latest_serial.get(frame.sender, 0):
                raise FrameError(Reason.REPLAYED)
            self._latest_serial[frame.sender] = frame.serial
            self.heard_at[frame.sender] = now
            for message in frame.messages:
                self._deliver(now, frame.sender, message)
        except WireError as error:
            self.dropped[error.reason if isinstance(error, FrameError) else Reason.MALFORMED] += 1

    def send(self, topic: int, content: object) -> None:
        """To the peers in earshot."""
        self._outgoing.append(Message(topic, pack(content)))

    def flood(self, topic: int, content: object) -> None:
        """To every peer, through relays."""
        self._number += 1
        self._outgoing.append(Message(topic, pack(content), self.identity.id, self._number, MAX_HOPS))

    def set_beacon(self, payload: bytes, urgent: Collection[int] = (), at_once: bool = False) -> None:
        """Say what beacons carry from now on. Whatever the payload promises must cover all that has been received."""
        self._payload, self._urgent = payload, urgent
        if at_once:
            self._beacon_due = -math.inf

    def flush(self, now: float) -> list[bytes]:
        """The frames to send now."""
        if any(message.origin for message in self._outgoing):
            self._presence_due = now + PRESENCE_PERIOD
        elif now >= self._presence_due:
            self.flood(Topic.PRESENCE, None)
            self._presence_due = now + PRESENCE_PERIOD
        if now >= self._beacon_due:
            beacon = self.neighbours.make_beacon(now, self._payload, self._urgent, self._relay.our_relays(now))
            self._outgoing.insert(0, Message(Topic.BEACON, pack(beacon)))
            self._beacon_due = now + BEACON_PERIOD

        frames = []
        for batch in batches(self._outgoing + self._relay.take_due(now)):
            self._serial += 1
            frames.append(seal(Frame(self.identity.id, self._serial, batch), self._key))
        self._outgoing = []
        return frames

    def _deliver(self, now: float, sender: int, message: Message) -> None:
        if message.origin:
            if message.origin == self.identity.id or not self._relay.hear(sender, message):
                return
            self.heard_at[message.origin] = now
        if subscription := self._topics.get(message.topic):
            kind, handler = subscription
            handler(now, message.origin or sender, unpack(kind, message.body))

    def _hear_beacon(self, now: float, sender: int, beacon: Beacon) -> None:
        # The payload goes first: echoing a beacon promises that its payload was taken in.
        self.on_beacon(now, sender, beacon)
        self.neighbours.hear(now, sender, beacon)
