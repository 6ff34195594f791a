"""Finding out that a majority of a record's witnesses have it on disk."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from agv_comms.frames import Care
from agv_comms.mesh import Mesh, Topic
from agv_comms.replica import Record
from agv_comms.wire import pack
from agv_comms.witnesses import answer, ask, is_majority

RETRY = 0.2  # s, on top of the round trip
PATIENCE = 15.0  # s; after that it is for the client to ask again
RECEIPTS_A_MESSAGE = 100


class Keep(NamedTuple):
    record: Record
    tries: int


@dataclass
class _Request:
    record: Record
    receipt: int
    witnesses: tuple[int, ...]
    give_up_at: float
    retry_at: float = -math.inf
    tries: int = 0
    keepers: set[int] = field(default_factory=set)


class Custody:
    def __init__(self, mesh: Mesh, keep: Callable[[Record], bool]) -> None:
        """`keep` stores another peer's record, and says whether this peer is now a witness to it."""
        self.secured: set[str] = set()
        self._mesh = mesh
        self._keep = keep
        self._requests: dict[str, _Request] = {}
        self._by_receipt: dict[int, _Request] = {}
        self._owed: dict[tuple[int, int], list[int]] = {}  # receipts, by the peer that asked and how often it has
        mesh.subscribe(Topic.KEEP, Keep, self._hear_keep)
        mesh.subscribe(Topic.KEPT, tuple[int, ...], self._hear_kept)

    def is_asking(self, key: str, witnesses: tuple[int, ...]) -> bool:
        return key in self._requests and self._requests[key].witnesses == witnesses

    def entrust(self, now: float, record: Record, witnesses: tuple[int, ...]) -> None:
        """Tell all of a record that is stored here. Its key joins `secured` once most of its witnesses have it too."""
        self.forget(record.key)
        request = _Request(record, _receipt(record), witnesses, now + PATIENCE)
        self._requests[record.key] = self._by_receipt[request.receipt] = request
        self._mesh.flood(Topic.KEEP, Keep(record, 0), insist=True, care=Care.THOROUGH)
        self._wait(now, request)
        self._hear_kept(now, self._mesh.identity.id, (request.receipt,))

    def forget(self, key: str) -> None:
        self.secured.discard(key)
        if request := self._requests.pop(key, None):
            del self._by_receipt[request.receipt]

    def step(self, now: float) -> None:
        for request in [request for request in self._requests.values() if now >= request.retry_at]:
            if now >= request.give_up_at:
                self.forget(request.record.key)
            else:
                keep = Keep(request.record, request.tries)
                ask(self._mesh, request.witnesses, request.keepers, Topic.KEEP, keep, request.tries)
                self._wait(now, request)
        owed, self._owed = self._owed, {}
        for (peer, tries), receipts in owed.items():
            for first in range(0, len(receipts), RECEIPTS_A_MESSAGE):
                answer(self._mesh, peer, Topic.KEPT, receipts[first : first + RECEIPTS_A_MESSAGE], tries)

    def _wait(self, now: float, request: _Request) -> None:
        request.tries += 1
        request.retry_at = now + RETRY * request.tries + self._mesh.census.round_trip(request.witnesses)

    def _hear_keep(self, now: float, origin: int, keep: Keep) -> None:
        if self._keep(keep.record):
            self._owed.setdefault((origin, keep.tries), []).append(_receipt(keep.record))

    def _hear_kept(self, now: float, keeper: int, receipts: tuple[int, ...]) -> None:
        for request in filter(None, map(self._by_receipt.get, receipts)):
            request.keepers.add(keeper)
            if is_majority(request.keepers, request.witnesses):
                self.forget(request.record.key)
                self.secured.add(request.record.key)


def _receipt(record: Record) -> int:
    return int.from_bytes(blake2b(pack(record), digest_size=8).digest())
