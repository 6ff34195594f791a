"""Who is in earshot, and which of them hear us in turn."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from agv_comms.store import Identity
from agv_comms.wire import WireError

LIVE_FOR = 3.0  # s from sending a beacon, during which an echo of it proves the link
MAX_ECHOES = 16  # in one beacon; a crowd is echoed in turns
MAX_RELAYS = 20


def short_id(peer: int) -> int:
    """Enough of an id to ask a neighbour for something, where a mix-up costs only a spare frame."""
    return peer & 0xFFFF


class Beacon(NamedTuple):
    name: str
    number: int
    heard: tuple[int, ...]  # neighbours' ids
    echoes: tuple[int, ...]  # for each, the number of its latest beacon that had arrived when this one was made
    relays: tuple[int, ...] | None  # `short_id` of each that should pass its floods on; None for all
    payload: bytes


@dataclass
class Neighbour:
    name: str
    heard_at: float
    number: int  # of its latest beacon
    echo: int = 0  # the latest of our beacons that it is known to have taken in
    echoed_in: int = 0  # the latest of our beacons that echoed it
    relies_on_us: bool = True  # to relay for it
    hears: set[int] = field(default_factory=set)
    lately_hears: set[int] = field(default_factory=set)
    forget_at: float = 0.0

    def note_heard(self, now: float, heard: Collection[int]) -> None:
        """In a crowd each beacon names only some, so they are gathered over a few seconds."""
        if len(heard) < MAX_ECHOES:
            self.hears = set(heard)
            return
        if now >= self.forget_at:
            self.hears, self.lately_hears, self.forget_at = self.lately_hears, set(), now + LIVE_FOR
        self.hears.update(heard)
        self.lately_hears.update(heard)


class Neighbours:
    def __init__(self, identity: Identity) -> None:
        self.table: dict[int, Neighbour] = {}
        self.next_number = identity.first_serial + 1
        self.identity = identity
        self._sent_at: deque[float] = deque()  # of our beacons that are still fresh

    def is_live(self, peer: int) -> bool:
        """Whether the link works both ways. A recording of old beacons cannot pass for that."""
        neighbour = self.table.get(peer)
        return neighbour is not None and neighbour.echo >= self.next_number - len(self._sent_at)

    def hear(self, now: float, sender: int, beacon: Beacon) -> None:
        if len(beacon.heard) != len(beacon.echoes):
            raise WireError("a beacon's echoes do not pair up")
        if (neighbour := self.table.get(sender)) is None:
            neighbour = self.table[sender] = Neighbour(beacon.name, now, beacon.number)
        neighbour.heard_at, neighbour.number = now, beacon.number
        neighbour.relies_on_us = beacon.relays is None or short_id(self.identity.id) in beacon.relays
        neighbour.note_heard(now, beacon.heard)
        if self.identity.id in beacon.heard:
            neighbour.echo = beacon.echoes[beacon.heard.index(self.identity.id)]

    def make_beacon(self, now: float, payload: bytes, urgent: Collection[int], relays: Collection[int]) -> Beacon:
        """Peers in `urgent` are waiting for our echo, and come first in a crowd."""
        self.table = {peer: entry for peer, entry in self.table.items() if now - entry.heard_at < LIVE_FOR}
        self._sent_at.append(now)
        while now - self._sent_at[0] > LIVE_FOR:
            self._sent_at.popleft()

        heard = sorted(self.table, key=lambda peer: (peer not in urgent, self.table[peer].echoed_in))[:MAX_ECHOES]
        number = self.next_number
        self.next_number += 1
        for peer in heard:
            self.table[peer].echoed_in = number
        echoes = tuple(self.table[peer].number for peer in heard)
        named = tuple(map(short_id, relays)) if len(relays) <= MAX_RELAYS else None
        return Beacon(self.identity.name, number, tuple(heard), echoes, named, payload)
