"""A set of records on disk, which pairs of neighbours keep alike.

They compare hashes of ever smaller buckets of keys until they find the records that differ, and send those.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from hashlib import blake2b
from random import Random
from typing import NamedTuple

from agv_comms.mesh import Mesh, Topic
from agv_comms.store import VISITORS, Store
from agv_comms.trickle import Trickle
from agv_comms.wire import WireError, pack, unpack

DIGITS = "0123456789abcdef"
DEPTH = 3  # hexadecimal digits of a key's hash that name its smallest bucket
EMPTY = (0,) * len(DIGITS)
REPAIR_RATE = 200_000  # bytes a second at most, which only a peer that is far behind calls for
LONGEST_STEP = 0.1  # s of that rate that one step may use
SUMMARY_BYTES = 100  # about
MOST_OVERVIEWS = 100
IN_FLIGHT = 0.25  # s within which a flood that has reached a neighbour reaches us
SETTLING = 1.0  # s after a change in which hashes may differ only because it is still on its way


class Record(NamedTuple):
    key: str
    version: int
    body: bytes


class Summary(NamedTuple):
    bucket: str
    hashes: tuple[int, ...]  # of each bucket within it
    partner: int  # the one peer that is to answer


class Shelf(NamedTuple):
    """Where one set of records is stored and told of. Sets are repaired apart, so a large one delays no other."""

    prefix: str = "record/"
    news: int = Topic.RECORD
    repairs: int = Topic.REPAIR
    summaries: int = Topic.SUMMARY


class Replica:
    def __init__(self, mesh: Mesh, store: Store, rng: Random, absorb: Callable[[Record], object], shelf: Shelf) -> None:
        """`absorb` is handed each record that a neighbour sends, and calls `put` and `drop` as it sees fit."""
        self._mesh = mesh
        self._store = store
        self._rng = rng
        self._absorb = absorb
        self._shelf = shelf
        self._trickle = Trickle(rng)
        self._changes = 0
        self._now = self._fed_at = self._forget_at = -math.inf
        self._at_odds: int | None = None  # a neighbour whose records were heard to differ
        self._hashes: dict[str, list[int]] = {}  # of the buckets within each
        self._keys: dict[str, list[str]] = {}  # in each smallest bucket
        self._lately: tuple[set[tuple[str, int]], ...] = set(), set()  # hashes that buckets had a moment ago
        self._overviews: deque[tuple[float, int, Summary]] = deque(maxlen=MOST_OVERVIEWS)  # yet to be compared
        self._owed_records: dict[str, None] = {}  # dicts keep their order, and so a seed replays
        self._owed_summaries: dict[tuple[str, int], None] = {}
        for stored in store.values(shelf.prefix):
            self._rehash(unpack(Record, stored).key, None, stored)
        self._lately = set(), set()
        mesh.subscribe(shelf.repairs, Record, self._hear_repair)
        mesh.subscribe(shelf.summaries, Summary, self._hear_summary)

    def get(self, key: str) -> Record | None:
        stored = self._store.get(self._shelf.prefix + key)
        return unpack(Record, stored) if stored else None

    def records(self, prefix: str = "") -> Iterator[Record]:
        return (unpack(Record, stored) for stored in self._store.values(self._shelf.prefix + prefix))

    def put(self, record: Record) -> None:
        name, packed = self._shelf.prefix + record.key, pack(record)
        if (held := self._store.get(name)) != packed:
            self._rehash(record.key, held, packed)
            self._store.put(name, packed)

    def drop(self, key: str) -> None:
        if held := self._store.get(self._shelf.prefix + key):
            self._rehash(key, held, None)
            self._store.delete(self._shelf.prefix + key)
            self._owed_records.pop(key, None)

    def offer(self, key: str) -> None:
        """A neighbour lacks this record."""
        self._owed_records[key] = None

    def disagree(self, now: float, neighbour: int | None = None) -> None:
        """Our records differ from the others', so compare them soon."""
        self._at_odds = neighbour
        self._trickle.disagree(now)

    def step(self, now: float, may_send: bool = True) -> None:
        allowance, self._now = REPAIR_RATE * min(now - self._now, LONGEST_STEP), now
        if now >= self._forget_at:
            self._lately, self._forget_at = (set(), self._lately[0]), now + SETTLING
        if may_send:
            self._speak(now, allowance)

    def _speak(self, now: float, allowance: float) -> None:
        while self._overviews and now >= self._overviews[0][0]:
            self._compare_all(now, *self._overviews.popleft()[1:])
        if self._trickle.should_speak(now) and now - self._fed_at > IN_FLIGHT:
            self._start_comparing()
        while self._owed_summaries and allowance > 0:
            bucket, partner = owed = next(iter(self._owed_summaries))
            del self._owed_summaries[owed]
            self._mesh.send(self._shelf.summaries, Summary(bucket, self._within(bucket), partner))
            allowance -= SUMMARY_BYTES
        while self._owed_records and allowance > 0:
            if record := self.get(self._owed_records.popitem()[0]):
                self._mesh.send(self._shelf.repairs, record)
                allowance -= len(record.key) + len(record.body)

    def _start_comparing(self) -> None:
        if neighbours := [peer for peer in self._mesh.neighbours.table if peer < VISITORS]:
            partner = self._at_odds if self._at_odds in neighbours else None
            self._owed_summaries["", partner or self._rng.choice(neighbours)], self._at_odds = None, None

    def _rehash(self, key: str, old: bytes | None, new: bytes | None) -> None:
        self._changes += 1
        place, change = blake2b(key.encode(), digest_size=2).hexdigest()[:DEPTH], _hash(old) ^ _hash(new)
        for depth, digit in enumerate(place):
            hashes, index = self._hashes.setdefault(place[:depth], [*EMPTY]), DIGITS.index(digit)
            self._lately[0].add((place[: depth + 1], hashes[index]))
            hashes[index] ^= change
        if old is None:
            self._keys.setdefault(place, []).append(key)
        elif new is None:
            self._keys[place].remove(key)
            if not self._keys[place]:
                del self._keys[place]

    def _within(self, bucket: str) -> tuple[int, ...]:
        return tuple(self._hashes.get(bucket, EMPTY))

    def _keys_in(self, bucket: str) -> Iterator[str]:
        if len(bucket) == DEPTH:
            yield from self._keys.get(bucket, ())
        elif bucket in self._hashes:
            for digit in DIGITS:
                yield from self._keys_in(bucket + digit)

    def _hear_repair(self, now: float, sender: int, record: Record) -> None:
        if (held := self.get(record.key)) != record:
            changes = self._changes
            self._absorb(record)
            if self._changes != changes:
                held, self._fed_at = self.get(record.key), now
                self.disagree(now, sender)
        if held == record:
            self._owed_records.pop(record.key, None)
        elif held:
            self.offer(record.key)

    def _hear_summary(self, now: float, sender: int, theirs: Summary) -> None:
        if len(theirs.hashes) != len(DIGITS) or len(theirs.bucket) >= DEPTH:
            raise WireError("not a summary of a bucket")
        if not theirs.bucket:
            self._overviews.append((now + IN_FLIGHT, sender, theirs))
        elif theirs.partner == self._mesh.identity.id:
            self._repair(self._differences(theirs), sender)

    def _compare_all(self, now: float, sender: int, theirs: Summary) -> None:
        if not (differences := self._differences(theirs)):
            self._trickle.agree()
        elif theirs.partner == self._mesh.identity.id:
            self._repair(differences, sender)
        elif not any(self._lately):
            self.disagree(now, sender)

    def _differences(self, theirs: Summary) -> dict[str, int]:
        """Their hash of each bucket that differs, but for those to which news is probably still on its way."""
        pairs = zip(DIGITS, self._within(theirs.bucket), theirs.hashes, strict=True)
        differing = ((theirs.bucket + digit, other) for digit, own, other in pairs if own != other)
        return dict(pair for pair in differing if not any(pair in hashes for hashes in self._lately))

    def _repair(self, differences: dict[str, int], partner: int) -> None:
        for bucket, their_hash in differences.items():
            if their_hash and len(bucket) < DEPTH:
                self._owed_summaries[bucket, partner] = None
            else:
                self._owed_records.update(dict.fromkeys(self._keys_in(bucket)))


def _hash(stored: bytes | None) -> int:
    return int.from_bytes(blake2b(stored, digest_size=4).digest()) if stored else 0
