"""Lasting records that every peer ends up holding. A new one is flooded once, and repair makes up for what that misses.

Of two records with one key, the greater wins: by version, and then by body, so that all peers choose alike.
"""

from collections.abc import Callable
from random import Random

from agv_comms.mesh import Mesh
from agv_comms.replica import Record, Replica, Shelf
from agv_comms.store import Store

__all__ = ["Record", "Records", "Shelf"]


class Records(Replica):
    def __init__(
        self, mesh: Mesh, store: Store, rng: Random, on_change: Callable[[Record], None], shelf: Shelf
    ) -> None:
        """`on_change` sees each stored record, and then each new one. It may raise `WireError` to reject one."""
        super().__init__(mesh, store, rng, self.merge, shelf)
        self._on_change = on_change
        for record in self.records():
            on_change(record)
        mesh.subscribe(shelf.news, Record, self._hear_news)

    def publish(self, record: Record) -> None:
        if self.merge(record):
            self._mesh.flood(self._shelf.news, record, insist=True)

    def merge(self, record: Record) -> bool:
        """Keep the record, and say so, if it is news."""
        held = self.get(record.key)
        if held is not None and held >= record:
            return False
        self._on_change(record)
        self.put(record)
        return True

    def _hear_news(self, now: float, origin: int, record: Record) -> None:
        self.merge(record)
