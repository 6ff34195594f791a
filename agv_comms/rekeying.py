"""A visitor to the mesh that finds out who has the next key, and then makes the fleet change over to it."""

import math
from random import Random

from agv_comms.census import MISSED_TURNS
from agv_comms.keyring import Keys, fingerprint
from agv_comms.mesh import Mesh
from agv_comms.store import visitor
from agv_comms.survey import HEARTBEAT, Survey

LISTEN_FOR = HEARTBEAT + 5.0  # s, in which even a node that sleeps says what it has


class Rekeying:
    def __init__(self, keys: Keys, rng: Random, listen: float = LISTEN_FOR, force: bool = False) -> None:
        """With `force`, peers that lack the next key are left behind."""
        assert keys.next
        self.mesh = Mesh(visitor("rekeying", rng), keys.current)
        self.mesh.keys.install(keys)
        self._survey = Survey(self.mesh)
        self._next = fingerprint(keys.next)
        self._listen, self._force = listen, force
        self._peers: dict[int, tuple[str, tuple[int, ...]]] = {}  # the name and keys of each that has answered
        self._started_at = math.inf
        self._has_listened = False

    @property
    def has_changed_over(self) -> bool:
        return self.mesh.keys.held.next is None

    @property
    def is_done(self) -> bool:
        """Every peer that has the new key has said that it uses it."""
        uses = [keys[0] == self._next for _, keys in self._peers.values() if self._next in keys]
        return self._has_listened and bool(uses) and all(uses)

    def step(self, now: float) -> list[bytes]:
        """Call ten times a second."""
        self._started_at = min(self._started_at, now)
        self._has_listened = now - self._started_at >= max(self._listen, 1.5 * self._survey.period)
        self._survey.ask(now)
        answers = {peer: (portrait.name, portrait.keys) for peer, portrait in self._survey.portraits(now).items()}
        self._peers = self._peers | answers if self.has_changed_over else answers
        if self._has_listened and not self.has_changed_over and self._may_change_over(now):
            self.mesh.keys.change_over()
        return self.mesh.flush(now)

    def report(self) -> dict[str, str]:
        """In words, for each peer that has answered."""
        return {name: self._describe(keys) for name, keys in sorted(self._peers.values())}

    def _may_change_over(self, now: float) -> bool:
        ready = {peer for peer, (_, keys) in self._peers.items() if self._next in keys}
        since = now - MISSED_TURNS * self.mesh.census.turn
        present = {peer for peer, time in self.mesh.heard_at.items() if time > since} | self._peers.keys()
        return bool(ready) and (self._force or ready >= present)

    def _describe(self, keys: tuple[int, ...]) -> str:
        if self._next not in keys:
            return "lacks the new key"
        return "uses the new key" if keys[0] == self._next else "has the new key"
