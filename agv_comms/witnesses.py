"""Witnesses: the few peers who answer for one record, in place of a fleet-wide quorum."""

import math
from collections.abc import Collection
from hashlib import blake2b

from agv_comms.mesh import Mesh
from agv_comms.store import VISITORS
from agv_comms.wire import pack

WITNESSES = 3
PRESENT_FOR = 5.0  # s after a peer was last heard
GONE_AFTER = 120.0  # s. Until then, a peer that hears nobody has to suppose that it is the one cut off.


def is_majority(peers: Collection[int], witnesses: Collection[int]) -> bool:
    return 2 * sum(witness in peers for witness in witnesses) > len(witnesses)


def choose_witnesses(mesh: Mesh, now: float, key: str) -> tuple[int, ...] | None:
    """Three of the peers that we know, or all if there are fewer. None if most of those would be silent.

    The choice goes by a hash of the key, so that peers who are handed the same record choose the same witnesses.
    """
    now -= mesh.census.slack
    heard_at = {peer: time for peer, time in mesh.heard_at.items() if now - time < GONE_AFTER and peer < VISITORS}
    heard_at[mesh.identity.id] = math.inf
    present = {peer for peer, time in heard_at.items() if now - time < PRESENT_FOR}

    def preference(peer: int) -> tuple[float, bytes]:
        return 0 if peer in present else now - heard_at[peer], blake2b(pack((key, peer)), digest_size=8).digest()

    witnesses = tuple(sorted(sorted(heard_at, key=preference)[:WITNESSES]))
    return witnesses if is_majority(present, witnesses) else None
