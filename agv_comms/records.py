"""Lasting records that every peer ends up holding.

A new record is flooded once. What that misses is repaired between pairs of neighbours, who compare hashes of ever
smaller buckets of keys until they find the records that differ.
"""

import math
from collections.abc import Callable
from hashlib import blake2b
from itertools import islice
from random import Random
from typing import NamedTuple, TypeVar

from agv_comms.mesh import Mesh, Topic
from agv_comms.store import VISITORS, Store
from agv_comms.trickle import Trickle
from agv_comms.wire import WireError, pack, unpack

T = TypeVar("T")

DIGITS = "0123456789abcdef"
DEPTH = 4  # hexadecimal digits of a key's hash that name its smallest bucket
SMALL_BUCKET = 3  # records; sending so few costs less than narrowing down further
REPAIRS_A_TICK = 12
SETTLING = 2.0  # s after a change in which hashes may differ only because it is still on its way
EMPTY = (0,) * len(DIGITS)


class Record(NamedTuple):
    """Of two records with one key, the greater wins: by version, and then by body, so that all peers choose alike."""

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


MAIN_SHELF = Shelf()


class Records:
    def __init__(
        self, mesh: Mesh, store: Store, rng: Random, on_change: Callable[[Record], None], shelf: Shelf = MAIN_SHELF
    ) -> None:
        """`on_change` sees each stored record, and then each new one. It may raise `WireError` to reject one."""
        self._mesh = mesh
        self._store = store
        self._shelf = shelf
        self._on_change = on_change
        self._rng = rng
        self._trickle = Trickle(rng)
        self._changed_at = self._now = -math.inf
        self._at_odds: int | None = None  # a neighbour whose records were heard to differ
        self._records: dict[str, Record] = {}
        self._hashes: dict[str, list[int]] = {}  # of the buckets within each
        self._keys: dict[str, list[str]] = {}
        self._owed_records: dict[str, None] = {}  # dicts keep their order, and so a seed replays
        self._owed_summaries: dict[tuple[str, int], None] = {}
        for stored in store.values(shelf.prefix):
            self._adopt(unpack(Record, stored))
        mesh.subscribe(shelf.news, Record, lambda now, origin, record: self._hear_record(record))
        mesh.subscribe(shelf.repairs, Record, self._hear_repair)
        mesh.subscribe(shelf.summaries, Summary, self._hear_summary)

    def publish(self, record: Record) -> None:
        if self.merge(record):
            self._mesh.flood(self._shelf.news, record, insist=True)

    def merge(self, record: Record) -> bool:
        """Keep the record, and say so, if it is news."""
        held = self._records.get(record.key)
        if held is not None and held >= record:
            return False
        self._adopt(record)
        self._store.put(self._shelf.prefix + record.key, pack(record))
        self._changed_at = self._now
        return True

    def step(self, now: float) -> None:
        self._now = now
        if self._trickle.should_speak(now) and (
            neighbours := [peer for peer in self._mesh.neighbours.table if peer < VISITORS]
        ):
            partner = self._at_odds if self._at_odds in neighbours else None
            self._owed_summaries["", partner or self._rng.choice(neighbours)], self._at_odds = None, None
        for key in _take(self._owed_records):
            self._mesh.send(self._shelf.repairs, self._records[key])
        for bucket, partner in _take(self._owed_summaries):
            self._mesh.send(self._shelf.summaries, Summary(bucket, self._within(bucket), partner))

    def _adopt(self, record: Record) -> None:
        self._on_change(record)
        replaced = self._records.get(record.key)
        self._records[record.key] = record
        change = _hash(record) ^ (_hash(replaced) if replaced else 0)
        place = blake2b(record.key.encode(), digest_size=DEPTH // 2).hexdigest()
        for depth, digit in enumerate(place):
            self._hashes.setdefault(place[:depth], [*EMPTY])[DIGITS.index(digit)] ^= change
            if not replaced:
                self._keys.setdefault(place[: depth + 1], []).append(record.key)

    def _within(self, bucket: str) -> tuple[int, ...]:
        return tuple(self._hashes.get(bucket, EMPTY))

    def _hear_record(self, record: Record) -> None:
        self.merge(record)
        if record == self._records[record.key]:
            self._owed_records.pop(record.key, None)

    def _hear_repair(self, now: float, sender: int, record: Record) -> None:
        held = self._records.get(record.key)
        self._hear_record(record)
        if held is None or held < record:
            self.disagree(now, sender)
        elif held > record:
            self._owed_records[record.key] = None

    def _hear_summary(self, now: float, sender: int, theirs: Summary) -> None:
        if len(theirs.hashes) != len(DIGITS) or len(theirs.bucket) >= DEPTH:
            raise WireError("not a summary of a bucket")
        ours = self._within(theirs.bucket)
        if theirs.partner == self._mesh.identity.id:
            for digit, our_hash, their_hash in zip(DIGITS, ours, theirs.hashes, strict=True):
                if our_hash != their_hash:
                    self._repair(theirs.bucket + digit, sender, they_have_some=bool(their_hash))
        if not theirs.bucket and ours == theirs.hashes:
            self._trickle.agree()
        elif not theirs.bucket and now - self._changed_at > SETTLING:
            self.disagree(now, sender)

    def disagree(self, now: float, neighbour: int) -> None:
        """The neighbour's records differ from ours, so compare them soon."""
        self._at_odds = neighbour
        self._trickle.disagree(now)

    def _repair(self, bucket: str, partner: int, they_have_some: bool) -> None:
        keys = self._keys.get(bucket, [])
        can_narrow = they_have_some and len(bucket) < DEPTH
        if len(keys) <= SMALL_BUCKET or not can_narrow:
            self._owed_records.update(dict.fromkeys(keys))
        if can_narrow:
            self._owed_summaries[bucket, partner] = None


def _hash(record: Record) -> int:
    return int.from_bytes(blake2b(pack(record), digest_size=4).digest())


def _take(owed: dict[T, None]) -> list[T]:
    taken = list(islice(owed, REPAIRS_A_TICK))
    for name in taken:
        del owed[name]
    return taken
