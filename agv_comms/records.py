"""Lasting records that every peer ends up holding.

A new record is flooded once. What that misses is repaired between neighbours, who compare hashes of ever smaller
buckets of keys until they find the records that differ.
"""

from collections import defaultdict
from collections.abc import Callable
from hashlib import blake2b
from itertools import islice
from random import Random
from typing import NamedTuple

from agv_comms.mesh import Mesh, Topic
from agv_comms.store import Store
from agv_comms.trickle import Trickle
from agv_comms.wire import WireError, pack, unpack

DIGITS = "0123456789abcdef"
DEPTH = 4  # hexadecimal digits of a key's hash that name its smallest bucket
SMALL_BUCKET = 3  # records; sending so few costs less than narrowing down further
REPAIRS_A_TICK = 12


class Record(NamedTuple):
    """Of two records with one key, the greater wins: by version, and then by body, so that all peers choose alike."""

    key: str
    version: int
    body: bytes


class Summary(NamedTuple):
    bucket: str
    hashes: tuple[int, ...]  # of each bucket within it


class Records:
    def __init__(self, mesh: Mesh, store: Store, rng: Random, on_change: Callable[[Record], None]) -> None:
        """`on_change` sees each stored record, and then each new one. It may raise `WireError` to reject one."""
        self._mesh = mesh
        self._store = store
        self._on_change = on_change
        self._trickle = Trickle(rng)
        self._records: dict[str, Record] = {}
        self._hashes: defaultdict[str, int] = defaultdict(int)
        self._keys: dict[str, list[str]] = {}
        self._owed_records: dict[str, None] = {}  # dicts keep their order, and so a seed replays
        self._owed_summaries: dict[str, None] = {}
        for stored in store.values("record/"):
            self._adopt(unpack(Record, stored))
        mesh.subscribe(Topic.RECORD, Record, self._hear_record)
        mesh.subscribe(Topic.SUMMARY, Summary, self._hear_summary)

    def publish(self, record: Record) -> None:
        if self.merge(record):
            self._mesh.flood(Topic.RECORD, record)

    def merge(self, record: Record) -> bool:
        """Keep the record, and say so, if it is news."""
        held = self._records.get(record.key)
        if held is not None and held >= record:
            return False
        self._adopt(record)
        self._store.put(f"record/{record.key}", pack(record))
        return True

    def step(self, now: float) -> None:
        if self._trickle.should_speak(now):
            self._owed_summaries[""] = None
        for key in _take(self._owed_records):
            self._mesh.send(Topic.RECORD, self._records[key])
        for bucket in _take(self._owed_summaries):
            self._mesh.send(Topic.SUMMARY, self._summary(bucket))

    def _adopt(self, record: Record) -> None:
        self._on_change(record)
        replaced = self._records.get(record.key)
        self._records[record.key] = record
        change = _hash(record) ^ (_hash(replaced) if replaced else 0)
        place = blake2b(record.key.encode(), digest_size=DEPTH // 2).hexdigest()
        for depth in range(1, DEPTH + 1):
            self._hashes[place[:depth]] ^= change
            if not replaced:
                self._keys.setdefault(place[:depth], []).append(record.key)

    def _summary(self, bucket: str) -> Summary:
        return Summary(bucket, tuple(self._hashes.get(bucket + digit, 0) for digit in DIGITS))

    def _hear_record(self, now: float, origin: int, record: Record) -> None:
        self.merge(record)
        if record == self._records[record.key]:
            self._owed_records.pop(record.key, None)
        else:
            self._owed_records[record.key] = None

    def _hear_summary(self, now: float, origin: int, theirs: Summary) -> None:
        if len(theirs.hashes) != len(DIGITS) or len(theirs.bucket) >= DEPTH:
            raise WireError("not a summary of a bucket")
        ours = self._summary(theirs.bucket)
        if ours == theirs:
            self._owed_summaries.pop(theirs.bucket, None)
            if not theirs.bucket:
                self._trickle.agree()
            return
        self._trickle.disagree(now)
        for digit, our_hash, their_hash in zip(DIGITS, ours.hashes, theirs.hashes, strict=True):
            if our_hash != their_hash:
                self._repair(theirs.bucket + digit, they_have_some=bool(their_hash))

    def _repair(self, bucket: str, they_have_some: bool) -> None:
        keys = self._keys.get(bucket, [])
        can_narrow = they_have_some and len(bucket) < DEPTH
        if len(keys) <= SMALL_BUCKET or not can_narrow:
            self._owed_records.update(dict.fromkeys(keys))
        if can_narrow:
            self._owed_summaries[bucket] = None


def _hash(record: Record) -> int:
    return int.from_bytes(blake2b(pack(record), digest_size=4).digest())


def _take(owed: dict[str, None]) -> list[str]:
    taken = list(islice(owed, REPAIRS_A_TICK))
    for name in taken:
        del owed[name]
    return taken
