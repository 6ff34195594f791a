"""Finding out that a majority of a record's witnesses have it on disk."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from agv_comms.mesh import Mesh, Topic
from agv_comms.records import Record, Records
from agv_comms.witnesses import is_majority

RETRY = 0.2  # s, on top of the round trip
PATIENCE = 15.0  # s; after that it is for the client to ask again


class Keep(NamedTuple):
    record: Record
    witnesses: tuple[int, ...]


@dataclass
class _Request:
    keep: Keep
    give_up_at: float
    retry_at: float = -math.inf
    keepers: set[int] = field(default_factory=set)


class Custody:
    def __init__(self, mesh: Mesh, records: Records) -> None:
        self.secured: set[str] = set()
        self._mesh = mesh
        self._records = records
        self._requests: dict[str, _Request] = {}
        mesh.subscribe(Topic.KEEP, Keep, self._hear_keep)
        mesh.subscribe(Topic.KEPT, str, self._hear_kept)

    def entrust(self, now: float, record: Record, witnesses: tuple[int, ...]) -> None:
        """Store the record here and with its witnesses. Its key joins `secured` once most of them have answered."""
        self._records.merge(record)
        request = self._requests.get(record.key)
        if record.key not in self.secured and (request is None or request.keep.witnesses != witnesses):
            self._requests[record.key] = _Request(Keep(record, witnesses), now + PATIENCE)
            self._hear_kept(now, self._mesh.identity.id, record.key)

    def step(self, now: float) -> None:
        for key, request in list(self._requests.items()):
            if now >= request.give_up_at:
                del self._requests[key]
            elif now >= request.retry_at:
                self._mesh.flood(Topic.KEEP, request.keep, insist=request.retry_at == -math.inf)
                request.retry_at = now + RETRY + self._mesh.census.round_trip(request.keep.witnesses)

    def _hear_keep(self, now: float, origin: int, keep: Keep) -> None:
        is_news = self._records.merge(keep.record)
        if self._mesh.identity.id in keep.witnesses:
            self._mesh.reply(origin, Topic.KEPT, keep.record.key, is_repeat=not is_news)

    def _hear_kept(self, now: float, keeper: int, key: str) -> None:
        if request := self._requests.get(key):
            request.keepers.add(keeper)
            if is_majority(request.keepers, request.keep.witnesses):
                self.secured.add(key)
                del self._requests[key]
