"""Who is in earshot, how well, and which of them hear us in turn."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from agv_comms.peer_sets import Peers, only
from agv_comms.store import Identity
from agv_comms.wire import RECENT, WireError

BEACON_PERIOD = 0.5  # s at most
LIVE_FOR = 3.0  # s from sending a beacon, during which an echo of it proves the link
MAX_ECHOES = 16  # in one beacon; a crowd is echoed in turns
MAX_RELAYS = 20
ROLLS_KEPT = 6  # of a neighbour's in a crowd, which between them name all that it hears
CROWD = 16  # neighbours, beyond which copies of a flood abound
OUTLYING = 1 / 3  # of our number of neighbours. One with fewer is at the crowd's edge, or being left behind.

MEASURE_PERIOD = 0.95  # s
FADING = 0.85  # what is left of a count of beacons after each such period
FAINT = 0.4  # a link of less quality is relied on only where there is no other
UNLIKELY = 0.02
ONE_WAY_AFTER = 6  # periods with no echo
LONGEST_GAP = 1000  # beacons; a longer one is a restart


def short_id(peer: int) -> int:
    """Enough of an id to ask a neighbour for something, where a mix-up costs only a spare frame."""
    return peer & 0xFFFF


class Role(IntEnum):
    NONE = 0
    SPARE = 1
    VITAL = 2


class Relays(NamedTuple):
    vital: list[int]  # between them they reach everyone who is two hops away
    spare: list[int]  # and with these, several times over


class Roll(NamedTuple):
    """Marks a regular beacon, which echoes all its sender's neighbours, or as many as fit."""

    name: str
    relays: tuple[int, ...] | None  # `short_id` of each that should pass its floods on; None for all
    vital: int = 0  # so many of those, from the first, are vital
    company: int = 0  # how many neighbours the sender has just heard
    faint: int = 0  # a bit for each peer echoed, set if the sender hears it badly
    deaf: int = 0  # likewise, if it hears the sender badly or not at all


class Beacon(NamedTuple):
    number: int
    heard: tuple[int, ...]  # neighbours' ids
    echoes: tuple[int, ...]  # for each, the number of its latest beacon that had arrived when this one was made
    roll: Roll | None
    payload: bytes


@dataclass(slots=True)
class Neighbour:
    bit: Peers
    heard_at: float
    number: int  # of its latest beacon
    counted_to: int  # its beacons up to this number are in `quality`
    uncounted: int = 0  # of those that have arrived since
    arrived: float = 0.0
    sent: float = 0.0
    quality: float = 1.0  # the share of its recent beacons that arrived
    going_after: float = 2.5 * BEACON_PERIOD  # s of silence that loss does not explain: it has left our range
    finds_us_faint: bool = False
    is_deaf: bool = False  # to us, or nearly
    payload: bytes = b""
    name: str = ""
    echo: int = 0  # the latest of our beacons that it is known to have taken in
    echoed_in: int = 0  # the latest of our regular beacons that echoed it
    our_role: Role = Role.VITAL  # as its relay
    reaches: Peers = 0  # itself, and those who hear it well
    rolls: deque[Peers] = field(default_factory=lambda: deque(maxlen=ROLLS_KEPT))  # whom it hears
    rolled_at: float = 0.0

    @property
    def hears(self) -> Peers:
        return reduce(or_, self.rolls, 0)

    def note_roll(self, now: float, heard: tuple[int, ...], deaf: int) -> None:
        if len(heard) < MAX_ECHOES:
            self.rolls.clear()
        everyone, audience = _sets_of(heard, deaf)
        self.rolls.append(everyone)
        self.reaches = reduce(or_, self.rolls) & (self.reaches & ~everyone | audience) | self.bit
        self.rolled_at = now

    def measure(self) -> None:
        if self.uncounted:
            gap = self.number - self.counted_to
            self.sent = FADING * self.sent + (gap if self.uncounted < gap < LONGEST_GAP else self.uncounted)
            self.arrived = FADING * self.arrived + self.uncounted
            self.quality, self.counted_to, self.uncounted = self.arrived / self.sent, self.number, 0
            misses = math.log(UNLIKELY, 1 - self.quality) if UNLIKELY < 1 - self.quality < 1 else 1
            self.going_after = BEACON_PERIOD * (math.ceil(misses) + 0.5)  # a beacon may be a tick or two late


@lru_cache(RECENT)
def _sets_of(heard: tuple[int, ...], deaf: int) -> tuple[Peers, Peers]:
    bits = list(map(only, heard))
    everyone = reduce(or_, bits, 0)
    return everyone, reduce(or_, (bit for i, bit in enumerate(bits) if not deaf >> i & 1), 0) if deaf else everyone


class Neighbours:
    def __init__(self, identity: Identity) -> None:
        self.table: dict[int, Neighbour] = {}
        self.everyone: Peers = 0  # in the table
        self.outliers: Peers = 0  # those who rely on us, and have far fewer neighbours than we do
        self._few = 0.0
        self.next_number = identity.first_serial + 1
        self.identity = identity
        self.on_loss: Callable[[int, Neighbour], None] = lambda peer, last: None
        self._id, self._short_id = identity.id, short_id(identity.id)
        self._sent_at: deque[float] = deque()  # of our beacons that are still fresh
        self._measure_at = -math.inf
        self._numbers = deque([self.next_number], maxlen=ONE_WAY_AFTER)  # as they stood at the latest measurements

    def is_live(self, peer: int) -> bool:
        """Whether the link works both ways. A recording of old beacons cannot pass for that."""
        neighbour = self.table.get(peer)
        return neighbour is not None and neighbour.echo >= self.next_number - len(self._sent_at)

    def two_way(self, now: float) -> dict[int, Neighbour]:
        """Those that have echoed us lately. Unlike `is_live`, this rides out a few lost beacons."""
        since = self._numbers[0]
        return {
            peer: one for peer, one in self.table.items() if one.echo >= since and now - one.heard_at < one.going_after
        }

    def is_vouched_for(self, peer: int, since: float) -> bool:
        """Whether some neighbour has heard the peer since then."""
        bit = only(peer)
        return any(one.rolled_at - LIVE_FOR > since and one.rolls[-1] & bit for one in self.table.values() if one.rolls)

    def hear(self, now: float, sender: int, beacon: Beacon) -> None:
        number, heard, echoes, roll, payload = beacon
        if len(heard) != len(echoes) or len(heard) > MAX_ECHOES:
            raise WireError("a beacon's echoes do not pair up")
        if (neighbour := self.table.get(sender)) is None:
            bit = only(sender)
            neighbour = self.table[sender] = Neighbour(bit, now, number, number - 1, reaches=bit)
            self.everyone |= bit
        neighbour.heard_at, neighbour.number, neighbour.payload = now, number, payload
        neighbour.uncounted += 1
        if heard and self._id in heard:
            neighbour.echo = echoes[place := heard.index(self._id)]
            if roll:
                neighbour.finds_us_faint = roll.faint >> place & 1 == 1
        if roll:
            neighbour.name, relays, vital, company, _, deaf = roll
            if relays is None or self._short_id in relays:
                neighbour.our_role = Role.VITAL if relays is None or self._short_id in relays[:vital] else Role.SPARE
            else:
                neighbour.our_role = Role.NONE
            if neighbour.our_role and company < self._few:
                self.outliers |= neighbour.bit
            elif self.outliers:
                self.outliers &= ~neighbour.bit
            neighbour.note_roll(now, heard, deaf)

    def review(self, now: float) -> None:
        """Call before each roll. Drops those who have fallen silent, and measures the links to the rest."""
        table = self.table
        if lost := [peer for peer, entry in table.items() if now - entry.heard_at >= LIVE_FOR]:
            for peer in lost:
                self.on_loss(peer, table.pop(peer))
            self.everyone = reduce(or_, (one.bit for one in table.values()), 0)
            self.outliers &= self.everyone
        if now >= self._measure_at:
            self._measure_at, since = now + MEASURE_PERIOD, self._numbers[0]
            self._numbers.append(self.next_number)
            for one in table.values():
                one.measure()
                one.is_deaf = one.finds_us_faint or (one.echo < since and len(one.rolls) > 0)

    def make_beacon(self, now: float, payload: bytes, urgent: Collection[int]) -> Beacon:
        """One that echoes only the peers who are waiting for it."""
        return self._beacon(now, [peer for peer in urgent if peer in self.table][:MAX_ECHOES], None, payload)

    def make_roll(self, now: float, payload: bytes, urgent: Collection[int], relays: Relays) -> Beacon:
        """Peers in `urgent` come first in a crowd."""
        table = self.table
        going = [peer for peer, one in table.items() if now - one.heard_at >= one.going_after]
        company = len(table) - len(going)
        self._few = OUTLYING * company if company > CROWD else 0.0
        heard = list(table)
        if len(heard) > MAX_ECHOES:
            heard = sorted(heard, key=lambda peer: 0 if peer in urgent else table[peer].echoed_in)[:MAX_ECHOES]
        faint = deaf = 0
        for place, peer in enumerate(heard):
            (one := table[peer]).echoed_in = self.next_number
            if one.quality < FAINT:
                faint |= 1 << place
            if one.is_deaf or peer in going:
                deaf |= 1 << place
        chosen = relays.vital + relays.spare
        named = tuple(map(short_id, chosen)) if len(chosen) <= MAX_RELAYS else None
        return self._beacon(
            now, heard, Roll(self.identity.name, named, len(relays.vital), company, faint, deaf), payload
        )

    def _beacon(self, now: float, heard: list[int], roll: Roll | None, payload: bytes) -> Beacon:
        self._sent_at.append(now)
        while now - self._sent_at[0] > LIVE_FOR:
            self._sent_at.popleft()
        self.next_number += 1
        echoes = tuple([self.table[peer].number for peer in heard])
        return Beacon(self.next_number - 1, tuple(heard), echoes, roll, payload)
