"""Changes to MessagePack that leave it well formed, and so get past the decoder to the handlers."""

import math
import zlib
from contextlib import suppress
from enum import Enum
from random import Random
from typing import Any, AnyStr, NamedTuple, get_args, get_origin, get_type_hints

import msgpack

from agv_comms.frames import FRAME_ROOM

EDGES = [0, 1, -1, 2, 10**8, *(2**bits + step for bits in (7, 16, 31, 32, 40, 63) for step in (-1, 0)), 2**64 - 1]
ODD = [None, True, False, 0, -(2**63), 0.0, 1e300, math.nan, math.inf, "", "/", "²", "\0", b"", []]


class Packed(NamedTuple):
    """Bytes that hold more MessagePack."""

    value: Any


class Zipped(NamedTuple):
    value: bytes


def example(kind: Any) -> Any:
    """Some value of a type that can go on the wire."""
    if get_origin(kind) is tuple:
        return [example(get_args(kind)[0])] * 2
    if get_args(kind):
        return example(get_args(kind)[0])
    if issubclass(kind, tuple):
        return [example(field) for field in get_type_hints(kind).values()]
    return next(iter(kind)).value if issubclass(kind, Enum) else {int: 1, str: "a"}.get(kind, kind())


class Mutator:
    def __init__(self, inputs: list[bytes]) -> None:
        """Values from these inputs are tried in each other's places."""
        self._seen: dict[type, list[Any]] = {}
        for data in inputs:
            for parent, index in _places(_open(data[1:])):
                self._seen.setdefault(type(parent[index]), []).append(parent[index])

    def mutate(self, data: bytes, rng: Random) -> bytes:
        root = [_open(data[1:])]
        for _ in range(rng.choice((1, 1, 1, 2, 3))):
            places = list(_places(root[0])) or [(root, 0)]
            depth = rng.choice([*{id(parent): parent for parent, _ in places}])  # so that long lists get no more
            parent, index = rng.choice([place for place in places if id(place[0]) == depth])
            parent[index] = self._changed(parent[index], rng)
        if rng.random() < 0.15:
            _fill(root, rng)
        sender = bytes([rng.randrange(256)]) if rng.random() < 0.2 or not data else data[:1]
        return sender + msgpack.packb(_closed(root[0]))

    def _changed(self, value: Any, rng: Random) -> Any:
        choice = rng.random()
        if choice < 0.05 or value is None:
            return _copy(rng.choice(rng.choice([ODD, *self._seen.values()])))
        if choice < 0.3 and type(value) in (int, str, bytes):
            return rng.choice(self._seen[type(value)])
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            near = value + rng.choice((-1, 1)) * rng.choice((1, 1, 2, 2**32))
            return min(max(rng.choice((near, rng.randrange(300), rng.choice(EDGES))), -(2**63)), 2**64 - 1)
        if isinstance(value, Zipped):
            return Zipped(_garbled(value.value, rng))
        if isinstance(value, str | bytes):
            return _garbled(value, rng)
        if isinstance(value, list):
            more = [rng.choice(value or self._seen[int])] * rng.choice((1, 1, 20, rng.randrange(400)))
            return _copy(rng.choice((value[1:], value[::-1], value + more, [])))
        return rng.choice(ODD)


def _fill(root: list[Any], rng: Random) -> None:
    """Lengthen one text or list until the frame is nearly full, so that whatever passes it on with more overflows."""
    room = FRAME_ROOM - len(msgpack.packb(_closed(root[0]))) - rng.choice((4, 8, 16, rng.randrange(120)))
    if places := [(parent, i) for parent, i in _places(root[0]) if isinstance(parent[i], str | list)]:
        parent, index = rng.choice(places)
        value = parent[index]
        parent[index] = value + ("x" * room if isinstance(value, str) else [0] * room)


def _garbled(text: AnyStr, rng: Random) -> AnyStr:
    cut = rng.randint(0, len(text))
    filler = rng.choice(("x", "9", "é", "/", "-")) * rng.choice((1, 1, 20, 121, rng.randrange(1250)))
    head = text[:cut] + (filler if isinstance(text, str) else filler.encode())
    return rng.choice((text[:cut], head + text[cut:], head + text[cut + 1 :]))


def _open(data: bytes) -> Any:
    """The value in it, with what is packed or compressed inside that opened too. Or the bytes, if there is none."""

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(opened, value))
        if not isinstance(value, bytes):
            return value
        with suppress(zlib.error):
            return Zipped(zlib.decompress(value))
        inner = _open(value)
        return value if inner is value else Packed([inner])

    with suppress(ValueError, TypeError, RecursionError, msgpack.UnpackException):
        if not isinstance(value := msgpack.unpackb(data), dict | msgpack.ExtType | msgpack.Timestamp):
            return opened(value)
    return data


def _closed(value: Any) -> Any:
    if isinstance(value, Packed):
        return msgpack.packb(_closed(value.value[0]))
    if isinstance(value, Zipped):
        return zlib.compress(value.value, 1)
    return list(map(_closed, value)) if isinstance(value, list) else value


def _copy(value: Any) -> Any:
    return _open(msgpack.packb(_closed(value)))


def _places(value: Any):
    """Each list within the value, with each of its indices."""
    if isinstance(value, Packed):
        value = value.value
    for index, item in enumerate(value) if isinstance(value, list) else ():
        if not isinstance(item, Packed):
            yield value, index
        yield from _places(item)
