"""The ports' named tuples as JSON, checked against their annotations on the way in."""

import json
import math
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from agv_core.errors import InputError, unknown

T = TypeVar("T")

WANTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}

_fields = cache(get_type_hints)


def to_json(value: object) -> str:
    return json.dumps(_plain(value))


def from_json(kind: type[T], text: str) -> T:
    """Fields that have a default may be left out."""
    try:
        raw = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not JSON: {error}") from None
    return _read(kind, raw, "")


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(field) for name, field in value._asdict().items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.item() if hasattr(value, "item") else value  # json knows nothing of numpy's scalars


def _read(kind: Any, raw: Any, place: str) -> Any:
    if get_origin(kind) is UnionType:
        return None if raw is None else _read(get_args(kind)[0], raw, place)
    if get_origin(kind) is tuple:
        items = enumerate(_exactly(list, raw, place))
        return tuple(_read(get_args(kind)[0], item, f"{place}[{index}]") for index, item in items)
    if issubclass(kind, tuple):
        return _read_record(kind, _exactly(dict, raw, place), place)
    if issubclass(kind, Enum):
        values = [member.value for member in kind]
        if _exactly(type(values[0]), raw, place) not in values:
            raise InputError(unknown("value", str(raw), map(str, values)), place=place)
        return kind(raw)
    if kind is float and type(raw) is int and abs(raw) < 2**53:
        return float(raw)
    return _exactly(kind, raw, place)


def _read_record(kind: Any, raw: dict[str, Any], place: str) -> Any:
    fields = _fields(kind)
    if stray := [name for name in raw if name not in fields]:
        raise InputError(unknown("key", stray[0], fields), place=place)
    if missing := [name for name in fields if name not in raw and name not in kind._field_defaults]:
        raise InputError(f"missing key {missing[0]!r}", place=place)
    return kind(**{name: _read(fields[name], value, f"{place}.{name}".lstrip(".")) for name, value in raw.items()})


def _exactly(kind: type, raw: Any, place: str) -> Any:
    if type(raw) is not kind or (isinstance(raw, float) and not math.isfinite(raw)):
        raise InputError(f"expected {WANTED[kind]}", place=place)
    return raw
