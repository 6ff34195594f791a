"""Who is in earshot, and which of them hear us in turn."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from agv_comms.store import Identity
from agv_comms.wire import RECENT, WireError

LIVE_FOR = 3.0  # s from sending a beacon, during which an echo of it proves the link
MAX_ECHOES = 16  # in one beacon; a crowd is echoed in turns
MAX_RELAYS = 20
ROLLS_KEPT = 6  # of a neighbour's in a crowd, which between them name all that it hears

Peers = int  # a set of them, with a bit for each

_bits = count()


@cache
def only(peer: int) -> Peers:
    return 1 << next(_bits)


@lru_cache(RECENT)
def all_of(peers: tuple[int, ...]) -> Peers:
    return sum(map(only, set(peers)))


def short_id(peer: int) -> int:
    """Enough of an id to ask a neighbour for something, where a mix-up costs only a spare frame."""
    return peer & 0xFFFF


class Roll(NamedTuple):
    """Marks a regular beacon, which echoes all its sender's neighbours, or as many as fit."""

    name: str
    relays: tuple[int, ...] | None  # `short_id` of each that should pass its floods on; None for all


class Beacon(NamedTuple):
    number: int
    heard: tuple[int, ...]  # neighbours' ids
    echoes: tuple[int, ...]  # for each, the number of its latest beacon that had arrived when this one was made
    roll: Roll | None
    payload: bytes


@dataclass(slots=True)
class Neighbour:
    heard_at: float
    number: int  # of its latest beacon
    payload: bytes = b""
    name: str = ""
    echo: int = 0  # the latest of our beacons that it is known to have taken in
    echoed_in: int = 0  # the latest of our regular beacons that echoed it
    relies_on_us: bool = True  # to relay for it
    hears: Peers = 0
    rolls: deque[Peers] = field(default_factory=lambda: deque(maxlen=ROLLS_KEPT))
    rolled_at: float = 0.0

    def note_roll(self, now: float, heard: tuple[int, ...]) -> None:
        if len(heard) < MAX_ECHOES:
            self.rolls.clear()
        self.rolls.append(all_of(heard))
        self.hears, self.rolled_at = 0, now
        for roll in self.rolls:
            self.hears |= roll


class Neighbours:
    def __init__(self, identity: Identity) -> None:
        self.table: dict[int, Neighbour] = {}
        self.everyone: Peers = 0  # in the table
        self.next_number = identity.first_serial + 1
        self.identity = identity
        self.on_loss: Callable[[int, Neighbour], None] = lambda peer, last: None
        self._id, self._short_id = identity.id, short_id(identity.id)
        self._sent_at: deque[float] = deque()  # of our beacons that are still fresh

    def is_live(self, peer: int) -> bool:
        """Whether the link works both ways. A recording of old beacons cannot pass for that."""
        neighbour = self.table.get(peer)
        return neighbour is not None and neighbour.echo >= self.next_number - len(self._sent_at)

    def is_vouched_for(self, peer: int, since: float) -> bool:
        """Whether some neighbour has heard the peer since then."""
        bit = only(peer)
        return any(one.rolled_at - LIVE_FOR > since and one.rolls[-1] & bit for one in self.table.values() if one.rolls)

    def hear(self, now: float, sender: int, beacon: Beacon) -> None:
        number, heard, echoes, roll, payload = beacon
        if len(heard) != len(echoes):
            raise WireError("a beacon's echoes do not pair up")
        if (neighbour := self.table.get(sender)) is None:
            neighbour = self.table[sender] = Neighbour(now, number)
            self.everyone |= only(sender)
        neighbour.heard_at, neighbour.number, neighbour.payload = now, number, payload
        if self._id in heard:
            neighbour.echo = echoes[heard.index(self._id)]
        if roll:
            neighbour.name, neighbour.relies_on_us = roll.name, roll.relays is None or self._short_id in roll.relays
            neighbour.note_roll(now, heard)

    def make_beacon(self, now: float, payload: bytes, urgent: Collection[int]) -> Beacon:
        """One that echoes only the peers who are waiting for it."""
        return self._beacon(now, [peer for peer in urgent if peer in self.table][:MAX_ECHOES], None, payload)

    def make_roll(self, now: float, payload: bytes, urgent: Collection[int], relays: Collection[int]) -> Beacon:
        """Peers in `urgent` come first in a crowd."""
        table = self.table
        for peer in [peer for peer, entry in table.items() if now - entry.heard_at >= LIVE_FOR]:
            self.on_loss(peer, table.pop(peer))
            self.everyone ^= only(peer)
        heard = list(table)
        if len(heard) > MAX_ECHOES:
            heard = sorted(heard, key=lambda peer: 0 if peer in urgent else table[peer].echoed_in)[:MAX_ECHOES]
            for peer in heard:
                table[peer].echoed_in = self.next_number
        named = tuple(map(short_id, relays)) if len(relays) <= MAX_RELAYS else None
        return self._beacon(now, heard, Roll(self.identity.name, named), payload)

    def _beacon(self, now: float, heard: list[int], roll: Roll | None, payload: bytes) -> Beacon:
        self._sent_at.append(now)
        while now - self._sent_at[0] > LIVE_FOR:
            self._sent_at.popleft()
        self.next_number += 1
        echoes = tuple([self.table[peer].number for peer in heard])
        return Beacon(self.next_number - 1, tuple(heard), echoes, roll, payload)
