"""Witnesses: the few peers who answer for one record, in place of a fleet-wide quorum."""

import math
from collections.abc import Collection
from hashlib import blake2b
from heapq import nsmallest

from agv_comms.mesh import Mesh
from agv_comms.store import GUESTS, VISITORS, Store
from agv_comms.wire import pack, unpack

KEY = "acquaintances"
UNFIT_TOPIC, MINORITY_TOPIC = 13, 14
WITNESSES = 3
REMEMBERED = 16  # peers, across a restart
PRESENT_FOR = 5.0  # s after a peer was last heard
STANDING = 30.0  # s of silence for which a peer is still chosen, so that both sides of a short split choose alike
GONE_AFTER = 120.0  # s. Until then, a peer that hears nobody has to suppose that it is the one cut off.
MAX_FAULT_LENGTH = 100
DIRECT_TRIES = 2  # at reaching witnesses in a large fleet, before a request is flooded


def is_majority(peers: Collection[int], witnesses: Collection[int]) -> bool:
    return 2 * sum(witness in peers for witness in witnesses) > len(witnesses)


def ask(
    mesh: Mesh, witnesses: Collection[int], heard: Collection[int], topic: int, request: object, tries: int
) -> None:
    """Send a request to the witnesses not yet `heard`. In a large fleet, the nearest majority is tried first."""
    hops, heard = mesh.census.hops, {*heard, mesh.identity.id}.intersection(witnesses)
    others = [peer for peer in witnesses if peer not in heard]
    if mesh.census.is_large and tries < DIRECT_TRIES and all(peer in hops for peer in others):
        needed = len(others) if tries else len(witnesses) // 2 + 1 - len(heard)
        for peer in nsmallest(needed, others, key=hops.__getitem__):
            mesh.reply(peer, topic, request, is_repeat=False)
    elif others:
        mesh.flood(topic, request, insist=True)


def answer(mesh: Mesh, peer: int, topic: int, content: object, tries: int) -> None:
    """The first flooded request shows the way back afresh, so only the answers to later ones are flooded."""
    mesh.reply(peer, topic, content, is_repeat=tries > DIRECT_TRIES)


class Acquaintances:
    """The peers that we know. Some are kept on disk, so that one that restarts while cut off knows it is not alone."""

    def __init__(self, mesh: Mesh, store: Store) -> None:
        self.unfit: dict[int, str] = {}  # those whose disks have failed, and how
        self.listening_since = math.inf
        self._mesh = mesh
        self._store = store
        self._remembered = unpack(tuple[int, ...], store.get(KEY) or pack(()))
        self._unfit_spells: dict[int, tuple[float, float]] = {}  # when each first and last said so
        self._reviewed_at = -math.inf
        self._told_size = -math.inf, 0  # when a peer who hears under half the fleet last said how large that is
        mesh.subscribe(UNFIT_TOPIC, str, self._hear_unfit)
        mesh.subscribe(MINORITY_TOPIC, int, self._hear_minority)

    def review(self, now: float) -> None:
        """Call from the start, every few seconds."""
        self._notice_jump(now)
        self._reviewed_at = now
        if self._store.fault:
            self._mesh.flood(UNFIT_TOPIC, self._store.fault[:MAX_FAULT_LENGTH], insist=True)
        for peer in [peer for peer, (_, last) in self._unfit_spells.items() if now - last > 2 * PRESENT_FOR]:
            del self._unfit_spells[peer], self.unfit[peer]
        known = self._known(now)
        heard, size = self._count(known)
        if _is_minority(heard, size):  # a new peer among us cannot know that
            self._mesh.share(MINORITY_TOPIC, size)
        if len(self._remembered) < min(len(known), REMEMBERED) or not known.keys() >= set(self._remembered):
            self._remembered = tuple(sorted(nsmallest(REMEMBERED, known, key=known.__getitem__)))
            self._store.put(KEY, pack(self._remembered))

    def silence(self, now: float, peer: int) -> float:
        """Seconds for which we have listened for a peer in vain, beyond what the size of the fleet explains."""
        if peer == self._mesh.identity.id:
            return 0.0
        self._notice_jump(now)
        if peer in self.unfit:
            return now - self._unfit_spells[peer][0] + STANDING
        return now - max(self._mesh.heard_at.get(peer, -math.inf), self.listening_since) - self._mesh.census.slack

    def choose_witnesses(self, now: float, key: str) -> tuple[int, ...] | None:
        """Three of the peers that we know, or all if there are fewer. None if most of those would be silent.

        The choice goes by a hash of the key, so that peers who are handed the same record choose the same witnesses.
        Nor are there any while we hear under half the fleet, since the rest may have been handed it too.
        """
        heard, size = self._count(known := self._known(now))
        if _is_minority(heard, max(size, self._told_size[1] if now - self._told_size[0] < PRESENT_FOR else 0)):
            return None
        silences = known | {self._mesh.identity.id: 0.0}
        witnesses = _choose(key, silences)
        present = [peer for peer in witnesses if silences[peer] < PRESENT_FOR]
        return witnesses if is_majority(present, witnesses) else None

    def choose_among_present(self, now: float, key: str) -> tuple[int, ...]:
        present = {peer: silence for peer, silence in self._known(now).items() if silence < PRESENT_FOR}
        return _choose(key, present | {self._mesh.identity.id: 0.0})

    def _known(self, now: float) -> dict[int, float]:
        """The silence of each peer that has not gone. One that is only remembered is not taken to be present."""
        self._notice_jump(now)
        heard_at, slack = dict(self._mesh.heard_at), self._mesh.census.slack
        for peer in self._remembered:
            heard_at[peer] = max(heard_at.get(peer, -math.inf), self.listening_since - PRESENT_FOR - slack)
        silences = {peer: now - time - slack for peer, time in heard_at.items() if peer < VISITORS}
        silences |= {peer: self.silence(now, peer) for peer in self.unfit if peer in silences}
        return {peer: silence for peer, silence in silences.items() if silence < GONE_AFTER}

    def _count(self, known: dict[int, float]) -> tuple[int, int]:
        """The lasting peers that we hear, and those that we know, ourselves included."""
        silences = (known | dict.fromkeys((self._mesh.identity.id, *self.unfit), 0.0)).items()
        lasting = [silence for peer, silence in silences if peer < GUESTS]
        return sum(silence < PRESENT_FOR for silence in lasting), len(lasting)

    def _hear_minority(self, now: float, peer: int, size: int) -> None:
        self._told_size = now, size

    def _notice_jump(self, now: float) -> None:
        if now - self._reviewed_at > PRESENT_FOR:  # it has just started, or its clock has jumped
            self.listening_since = self._reviewed_at = now

    def _hear_unfit(self, now: float, peer: int, fault: str) -> None:
        self.unfit[peer] = fault[:MAX_FAULT_LENGTH]
        self._unfit_spells[peer] = self._unfit_spells.get(peer, (now, now))[0], now


def _is_minority(heard: int, size: int) -> bool:
    """The loss of any one peer stops nothing, even if only consoles remain."""
    return heard < min(size / 2, size - 1)


def _choose(key: str, silences: dict[int, float]) -> tuple[int, ...]:
    def preference(peer: int) -> tuple[float, bool, bytes]:
        return max(silences[peer], STANDING), peer >= GUESTS, blake2b(pack((key, peer)), digest_size=8).digest()

    return tuple(sorted(nsmallest(WITNESSES, silences, key=preference)))
