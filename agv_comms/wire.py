"""Messages and stored values as MessagePack, checked against their type annotations on the way in."""

from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import msgpack

RECENT = 256  # messages whose reading is kept: most beacons repeat the last, and simulated peers all read the same ones

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
Reader = Callable[[Any], Any]


class WireError(Exception):
    """A peer's fault: what it sent is not what it claims to be."""


def pack(value: object) -> bytes:
    return msgpack.packb(value)


def _remembering(function: Function) -> Function:
    """`lru_cache`, with the function's type kept."""
    return cast(Function, lru_cache(RECENT)(function))


@_remembering
def unpack(kind: type[T], data: bytes) -> T:
    """`kind` is built of named tuples, `tuple[X, ...]`, `X | None`, enums, int, bool, str and bytes."""
    read = _reader(kind)  # type: ignore[arg-type]
    try:
        return read(msgpack.unpackb(data, use_list=False))
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise WireError(f"not a valid {kind}: {error}") from None


@cache
def _reader(kind: Any) -> Reader:
    if get_origin(kind) in (Union, UnionType):
        read = _reader(get_args(kind)[0])
        return lambda raw: None if raw is None else read(raw)
    if get_origin(kind) is tuple:
        return _sequence_reader(get_args(kind)[0])
    if issubclass(kind, tuple):
        return _record_reader(kind)
    if issubclass(kind, Enum):
        return kind
    return lambda raw: _exactly(kind, raw)


def _sequence_reader(item: Any) -> Reader:
    if item is int:  # routes and echoes are most of the traffic, and this is several times quicker
        return lambda raw: raw if {int}.issuperset(map(type, _exactly(tuple, raw))) else _exactly(int, None)
    read = _reader(item)
    return lambda raw: tuple(map(read, _exactly(tuple, raw)))


def _record_reader(kind: Any) -> Reader:
    types = list(get_type_hints(kind).values())
    fields = [(field, _reader(field)) for field in types]

    def read_record(raw: Any) -> Any:
        if type(raw) is tuple and [*map(type, raw)] == types:
            return tuple.__new__(kind, raw)
        pairs = zip(fields, _exactly(tuple, raw), strict=True)
        return tuple.__new__(kind, [value if type(value) is field else read(value) for (field, read), value in pairs])

    return read_record


def _exactly(kind: type, raw: Any) -> Any:
    if type(raw) is not kind:
        raise TypeError(f"expected {kind.__name__}")
    return raw
