"""A large, named piece of data that the whole fleet comes to hold, such as a part of a map."""

from hashlib import blake2b
from typing import NamedTuple

MAP_PREFIX = "map/"  # of the names of those that navigation makes and reads


class Blob(NamedTuple):
    name: str
    version: int
    body: bytes

    @property
    def digest(self) -> int:
        content = f"{self.name}\0{self.version}\0".encode() + self.body
        return int.from_bytes(blake2b(content, digest_size=8).digest())

    def replaces(self, held: "Blob | None") -> bool:
        """The later version wins. Between two that were written at once, all peers choose alike."""
        return held is None or (self.version, self.digest) > (held.version, held.digest)
