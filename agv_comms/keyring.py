"""The fleet's keys, as one peer holds them, and its part in a change of key.

A new key never crosses the mesh, or whoever had the old one could read it. It is copied to each peer as the next key.
The first frame that a peer hears under that key makes it change over, for good, and so the change spreads.
"""

import hashlib
from typing import NamedTuple

from agv_comms.store import Store
from agv_comms.wire import pack, unpack

MAX_RETIRED = 4  # keys that a peer still recognises, to tell a robot that missed a change
STORED_AS = "retired_keys"


class Keys(NamedTuple):
    current: bytes
    next: bytes | None = None
    retired: tuple[bytes, ...] = ()  # the latest last

    def changed_over(self) -> "Keys":
        assert self.next
        return Keys(self.next, None, (*self.retired, self.current)[-MAX_RETIRED:])


def fingerprint(key: bytes) -> int:
    """Names a key, and gives nothing of it away."""
    return int.from_bytes(hashlib.sha256(b"fingerprint " + key).digest()[:8])


class Keyring:
    def __init__(self, key: bytes, store: Store) -> None:
        self.held = Keys(key)
        self.current = key
        self.is_retired = False  # by our own record: its file has been rolled back, so nothing is sent or heard
        self._missed: int | None = None  # the fingerprint of a key that the fleet is said to have gone on to
        self._store = store
        self._retired = unpack(tuple[int, ...], store.get(STORED_AS) or pack(()))
        self.install(self.held)

    @property
    def trouble(self) -> str | None:
        if self.is_retired or self._missed is not None:
            return "the fleet has changed its key: copy the new key file to this peer"
        return None

    @property
    def fingerprints(self) -> tuple[int, ...]:
        """Of the key in use, and of the next if there is one."""
        return tuple(fingerprint(key) for key in self.held[:2] if key)

    def install(self, keys: Keys) -> None:
        """What the key file says. It cannot bring back a key that this peer has given up."""
        if keys.next and fingerprint(keys.current) in self._retired:
            keys = keys.changed_over()
        if keys.current != self.current or (keys.next and fingerprint(keys.next) == self._missed):
            self._missed = None
        self.held, self.current = keys, keys.current
        self.is_retired = fingerprint(keys.current) in self._retired
        if newly := [mark for mark in map(fingerprint, keys.retired) if mark not in self._retired]:
            self._retired += tuple(newly)
            self._store.put(STORED_AS, pack(self._retired))

    def change_over(self) -> None:
        self.install(self.held.changed_over())

    def note_change(self, to: int) -> None:
        """A peer says that the fleet has gone on to another key. Only a frame under that key would prove it."""
        if to not in self.fingerprints:
            self._missed = to
