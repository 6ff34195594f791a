"""A peer's disk, as its core sees it, and the identity that lives there."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from agv_comms.wire import pack, unpack
from agv_core.errors import InputError

FORMAT = 2
IDENTITY = "identity"
GUESTS = 2**63  # and up are the ids of those who may be closed at any time, and are witnesses only for want of others
VISITORS = GUESTS + 2**62  # and up are the ids of those who keep nothing, and will soon leave

Writes = dict[str, bytes | None]  # None deletes


class Store:
    """Keys and values in memory, with a list of the changes that the shell has yet to commit."""

    def __init__(self, disk: Mapping[str, bytes]) -> None:
        self.fault: str | None = None  # why the shell cannot commit. Nothing that relies on a write may then be done.
        self._values = dict(disk)
        self._writes: Writes = {}
        self.found_format = unpack(int, self.get("format") or pack(FORMAT))  # an older one is for its users to migrate
        if self.found_format > FORMAT:
            raise InputError(f"this store was written by a newer release, in format {self.found_format}")
        self.put("format", pack(FORMAT))

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    def values(self, prefix: str) -> list[bytes]:
        return [self._values[key] for key in sorted(key for key in self._values if key.startswith(prefix))]

    def put(self, key: str, value: bytes) -> None:
        if self._values.get(key) != value:
            self._values[key] = self._writes[key] = value

    def delete(self, key: str) -> None:
        if self._values.pop(key, None) is not None:
            self._writes[key] = None

    def take_writes(self) -> Writes:
        writes, self._writes = self._writes, {}
        return writes


class Identity(NamedTuple):
    name: str
    id: int  # random, and made with the store: a wiped disk has forgotten its votes, so it must be a new peer
    boot: int

    @property
    def first_serial(self) -> int:
        """Counters start here, above all that earlier boots used."""
        return self.boot << 40


def boot(name: str, store: Store, rng: Random, comes_and_goes: bool = False) -> Identity:
    stored = store.get(IDENTITY)
    ids = (GUESTS, VISITORS) if comes_and_goes else (1, GUESTS)
    previous = unpack(Identity, stored) if stored else Identity(name, rng.randrange(*ids), 0)
    identity = Identity(name, previous.id, previous.boot + 1)
    store.put(IDENTITY, pack(identity))
    return identity


def visitor(name: str, rng: Random) -> Identity:
    """For a command that joins the mesh for a while. No order is left in its care."""
    return Identity(name, rng.randrange(VISITORS, 2**64), 1)
