"""Witnesses: the few peers who answer for one record, in place of a fleet-wide quorum."""

import math
from collections.abc import Collection
from hashlib import blake2b

from agv_comms.mesh import Mesh
from agv_comms.store import VISITORS, Store
from agv_comms.wire import pack, unpack

KEY = "acquaintances"
WITNESSES = 3
PRESENT_FOR = 5.0  # s after a peer was last heard
GONE_AFTER = 120.0  # s. Until then, a peer that hears nobody has to suppose that it is the one cut off.


def is_majority(peers: Collection[int], witnesses: Collection[int]) -> bool:
    return 2 * sum(witness in peers for witness in witnesses) > len(witnesses)


class Acquaintances:
    """The peers that we know. A few are kept on disk, so that one that restarts while cut off knows it is not alone."""

    def __init__(self, mesh: Mesh, store: Store) -> None:
        self._mesh = mesh
        self._store = store
        self._remembered = unpack(tuple[int, ...], store.get(KEY) or pack(()))
        self._listening_since = self._reviewed_at = -math.inf

    def review(self, now: float) -> None:
        """Call from the start, every few seconds."""
        known = self._heard_at(now)
        if len(self._remembered) < WITNESSES - 1 or not known.keys() >= set(self._remembered):
            self._remembered = tuple(sorted(sorted(known, key=known.__getitem__)[1 - WITNESSES :]))
            self._store.put(KEY, pack(self._remembered))

    def choose_witnesses(self, now: float, key: str) -> tuple[int, ...] | None:
        """Three of the peers that we know, or all if there are fewer. None if most of those would be silent.

        The choice goes by a hash of the key, so that peers who are handed the same record choose the same witnesses.
        """
        heard_at = self._heard_at(now) | {self._mesh.identity.id: math.inf}
        since = now - PRESENT_FOR - self._mesh.census.slack
        present = {peer for peer, time in heard_at.items() if time > since}

        def preference(peer: int) -> tuple[float, bytes]:
            return 0 if peer in present else now - heard_at[peer], blake2b(pack((key, peer)), digest_size=8).digest()

        witnesses = tuple(sorted(sorted(heard_at, key=preference)[:WITNESSES]))
        return witnesses if is_majority(present, witnesses) else None

    def _heard_at(self, now: float) -> dict[int, float]:
        slack = self._mesh.census.slack
        if now - self._reviewed_at > PRESENT_FOR:  # it has just started, or its clock has jumped
            self._listening_since = now
        self._reviewed_at, heard_at = now, dict(self._mesh.heard_at)
        for peer in self._remembered:
            heard_at[peer] = max(heard_at.get(peer, -math.inf), self._listening_since - PRESENT_FOR - slack)
        return {peer: time for peer, time in heard_at.items() if now - time < GONE_AFTER + slack and peer < VISITORS}
