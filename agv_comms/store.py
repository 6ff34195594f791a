"""A peer's disk, as its core sees it, and the identity that lives there."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from agv_comms.wire import pack, unpack
from agv_core.errors import InputError

FORMAT = 1
VISITORS = 2**63  # and up are the ids of those who keep nothing, and will soon leave

Writes = dict[str, bytes | None]  # None deletes


class Store:
    """Keys and values in memory, with a list of the changes that the shell has yet to commit."""

    def __init__(self, disk: Mapping[str, bytes]) -> None:
        self._values = dict(disk)
        self._writes: Writes = {}
        if (found := self.get("format")) is None:
            self.put("format", pack(FORMAT))
        elif unpack(int, found) > FORMAT:
            raise InputError(f"this store was written by a newer release, in format {unpack(int, found)}")

    def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    def values(self, prefix: str) -> list[bytes]:
        return [value for key, value in sorted(self._values.items()) if key.startswith(prefix)]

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


def boot(name: str, store: Store, rng: Random) -> Identity:
    stored = store.get("identity")
    previous = unpack(Identity, stored) if stored else Identity(name, rng.randrange(1, VISITORS), 0)
    identity = Identity(name, previous.id, previous.boot + 1)
    store.put("identity", pack(identity))
    return identity


def visitor(name: str, rng: Random) -> Identity:
    """For a command that joins the mesh for a while. No order is left in its care."""
    return Identity(name, VISITORS + rng.randrange(VISITORS), 1)
