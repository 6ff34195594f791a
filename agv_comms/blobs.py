"""Records too large for a frame. Each peer fetches them, piece by piece, from any neighbour that has them.

Neighbours compare hashes of their catalogues on a Trickle timer, and list the labels in the buckets that differ. Pieces
are broadcast, so one answer serves all who lack it. A peer that has no blob, and hears of none, sends nothing.
"""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice
from random import Random
from typing import NamedTuple

from agv_comms.frames import MESSAGE_OVERHEAD
from agv_comms.mesh import Mesh
from agv_comms.store import Store
from agv_comms.trickle import Trickle
from agv_comms.wire import WireError, pack, unpack
from agv_core.blob import Blob
from agv_core.errors import InputError

MAX_NAME_BYTES = 64
MAX_BYTES = 2_000_000  # of one blob
MAX_TOTAL_BYTES = 32_000_000
MAX_BLOBS = 4096
RATE = 1200.0  # bytes a second that a peer sends for blobs, all told

PIECE_BYTES = 1000
BUCKETS = 32
LABELS_A_LISTING = 10
RELIST_AFTER = 3.0  # s
ASK_PERIOD = 1.0  # s
BLOBS_AT_ONCE = PIECES_AT_ONCE = 3


class Topic(IntEnum):
    SUMMARY = 8
    LISTING = 9
    REQUESTS = 10
    PIECE = 11


class Label(NamedTuple):
    """Of two with one name, the greater is that of the blob that `replaces` the other."""

    name: str
    version: int
    digest: int
    size: int

    @classmethod
    def of(cls, blob: Blob) -> "Label":
        return cls(blob.name, blob.version, blob.digest, len(blob.body))

    @property
    def pieces(self) -> range:
        return range(self.size // PIECE_BYTES + 1)


class Request(NamedTuple):
    holder: int
    digest: int
    pieces: tuple[int, ...]


class Piece(NamedTuple):
    digest: int
    number: int
    data: bytes


@dataclass
class Fetch:
    label: Label
    holders: set[int] = field(default_factory=set)
    pieces: dict[int, bytes] = field(default_factory=dict)


class Blobs:
    def __init__(self, mesh: Mesh, store: Store, rng: Random) -> None:
        self.held: dict[str, Blob] = {}
        self.on_arrival: Callable[[Blob], None] = lambda blob: None  # of one from another peer
        self._mesh, self._store, self._trickle = mesh, store, Trickle(rng)
        self._buckets: list[dict[str, Label]] = [{} for _ in range(BUCKETS)]
        self._hashes = [0] * BUCKETS
        self._by_digest: dict[int, Blob] = {}
        self._fetches: dict[str, Fetch] = {}
        self._sizes: dict[str, int] = {}  # of all that are held or on their way
        self._owed_pieces: dict[tuple[int, int], None] = {}  # dicts keep their order, and so a seed replays
        self._owed_labels: dict[str, None] = {}
        self._owes_summary = self._has_heard = False
        self._listed_at = [-math.inf] * BUCKETS
        self._ask_at = self._quiet_until = -math.inf
        for stored in store.values("blob/"):
            self._adopt(unpack(Blob, stored))
        mesh.subscribe(Topic.SUMMARY, tuple[int, ...], self._hear_summary)
        mesh.subscribe(Topic.LISTING, tuple[Label, ...], self._hear_listing)
        mesh.subscribe(Topic.REQUESTS, tuple[Request, ...], self._hear_requests)
        mesh.subscribe(Topic.PIECE, Piece, self._hear_piece)

    def publish(self, blob: Blob) -> None:
        """Does nothing if a later version is held. Raises `InputError` past the limits."""
        if cause := self._refusal(Label.of(blob)):
            raise InputError(f"cannot share {blob.name[:MAX_NAME_BYTES]!r}: {cause}")
        if blob.replaces(self.held.get(blob.name)):
            self._keep(blob)

    def step(self, now: float) -> None:
        """Call before each flush of the mesh. It adds one message at most, which goes out behind the beacon."""
        if not (self.held or self._has_heard):
            return
        self._owes_summary |= self._trickle.should_speak(now)
        if now >= self._quiet_until and (message := self._next_message(now)):
            self._mesh.send(*message)
            self._quiet_until = now + (len(pack(message[1])) + MESSAGE_OVERHEAD) / RATE

    def _next_message(self, now: float) -> tuple[Topic, object] | None:
        if self._fetches and now >= self._ask_at:
            self._ask_at = now + ASK_PERIOD + PIECE_BYTES / RATE  # which leaves time to answer others in between
            if requests := tuple(islice(self._requests(), BLOBS_AT_ONCE)):
                self._owes_summary = False  # it knows already that it differs
                return Topic.REQUESTS, requests
        while self._owed_pieces:
            del self._owed_pieces[owed := next(iter(self._owed_pieces))]
            if blob := self._by_digest.get(owed[0]):
                return Topic.PIECE, Piece(*owed, blob.body[owed[1] * PIECE_BYTES : (owed[1] + 1) * PIECE_BYTES])
        if names := list(islice(self._owed_labels, LABELS_A_LISTING)):
            for name in names:
                del self._owed_labels[name]
            return Topic.LISTING, tuple(self._label(name) for name in names)
        if self._owes_summary:
            self._owes_summary = False
            return Topic.SUMMARY, tuple(self._hashes)
        return None

    def _requests(self) -> Iterator[Request]:
        for fetch in self._fetches.values():
            digest = fetch.label.digest
            if holders := list(filter(self._mesh.neighbours.is_live, fetch.holders)):
                missing = (number for number in fetch.label.pieces if number not in fetch.pieces)
                # All who lack a blob ask the same holder, and different blobs fall to different holders.
                yield Request(min(holders, key=digest.__xor__), digest, tuple(islice(missing, PIECES_AT_ONCE)))

    def _hear_summary(self, now: float, sender: int, hashes: tuple[int, ...]) -> None:
        if len(hashes) != BUCKETS:
            raise WireError("not a summary of a catalogue")
        self._has_heard = True
        differing = [bucket for bucket in range(BUCKETS) if hashes[bucket] != self._hashes[bucket]]
        if differing:
            self._trickle.disagree(now)
        else:
            self._trickle.agree()
        for bucket in differing:
            if now - self._listed_at[bucket] >= RELIST_AFTER:
                self._listed_at[bucket] = now
                self._owed_labels.update(dict.fromkeys(self._buckets[bucket]))

    def _hear_listing(self, now: float, sender: int, labels: tuple[Label, ...]) -> None:
        self._has_heard = True
        for label in labels:
            ours, fetch = self._label(label.name), self._fetches.get(label.name)
            if ours == label:
                self._owed_labels.pop(label.name, None)
            elif ours and ours > label:
                self._owed_labels[label.name] = None
            elif fetch and fetch.label == label:
                fetch.holders.add(sender)
            elif not self._refusal(label) and (not fetch or label > fetch.label or self._has_stalled(fetch)):
                self._fetches[label.name], self._sizes[label.name] = Fetch(label, {sender}), label.size

    def _has_stalled(self, fetch: Fetch) -> bool:
        return not any(map(self._mesh.neighbours.is_live, fetch.holders))

    def _hear_requests(self, now: float, sender: int, requests: tuple[Request, ...]) -> None:
        for holder, digest, numbers in requests:
            if holder == self._mesh.identity.id and (blob := self._by_digest.get(digest)):
                there = (number for number in numbers if 0 <= number * PIECE_BYTES <= len(blob.body))
                self._owed_pieces.update({(digest, number): None for number in there})

    def _hear_piece(self, now: float, sender: int, piece: Piece) -> None:
        self._owed_pieces.pop((piece.digest, piece.number), None)
        fetch = next((fetch for fetch in self._fetches.values() if fetch.label.digest == piece.digest), None)
        if fetch is None or piece.number not in fetch.label.pieces:
            return
        fetch.pieces[piece.number] = piece.data
        if len(fetch.pieces) == len(fetch.label.pieces):
            name, version, *_ = self._fetches.pop(fetch.label.name).label
            blob = Blob(name, version, b"".join(fetch.pieces[number] for number in fetch.label.pieces))
            if Label.of(blob) != fetch.label:
                raise WireError("the pieces do not make up their blob")
            self._keep(blob)
            self.on_arrival(blob)

    def _refusal(self, label: Label) -> str | None:
        if not (0 < len(label.name.encode()) <= MAX_NAME_BYTES and 0 <= label.version < 2**63):
            return f"a name takes 1 to {MAX_NAME_BYTES} bytes, and a version is a whole number below 2**63"
        if not 0 <= label.size <= MAX_BYTES:
            return f"it is larger than the limit of {MAX_BYTES:,} bytes"
        sizes = self._sizes | {label.name: label.size}
        if len(sizes) > MAX_BLOBS or sum(sizes.values()) > MAX_TOTAL_BYTES:
            return f"a peer holds {MAX_BLOBS} blobs and {MAX_TOTAL_BYTES:,} bytes at most"
        return None

    def _label(self, name: str) -> Label | None:
        return self._buckets[_bucket(name)].get(name)

    def _keep(self, blob: Blob) -> None:
        self._adopt(blob)
        self._store.put(f"blob/{blob.name}", pack(blob))
        self._owed_labels[blob.name] = None

    def _adopt(self, blob: Blob) -> None:
        label, bucket = Label.of(blob), _bucket(blob.name)
        if replaced := self._label(blob.name):
            del self._by_digest[replaced.digest]
        if (fetch := self._fetches.get(blob.name)) and fetch.label <= label:
            del self._fetches[blob.name]
        self._hashes[bucket] ^= (label.digest ^ (replaced.digest if replaced else 0)) & 0xFFFFFFFF
        self._buckets[bucket][blob.name], self._sizes[blob.name] = label, label.size
        self.held[blob.name] = self._by_digest[label.digest] = blob


def _bucket(name: str) -> int:
    return zlib.crc32(name.encode()) % BUCKETS
