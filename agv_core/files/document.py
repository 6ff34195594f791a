"""YAML documents, read by what the reader expects and not by what a value looks like.

So `no`, `007` and `1e3` stay names where a name is wanted, and every complaint knows its line.
"""

from __future__ import annotations

import gc
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from agv_core.errors import InputError, unknown
from agv_core.files.text import parse_number, read_text, tidy
from agv_core.geometry import Point
from agv_core.order import MAX_NAME_BYTES

MAX_DEPTH = 20
MAX_COORDINATE = 1e7  # m, which leaves room for UTM
SURROGATE_PAIR = re.compile(r"\\(?:\\|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")  # or `\\`
FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Tally(NamedTuple):
    """A limit that shows in the bare text, so that a file past it is refused without seconds of parsing."""

    things: str
    most: int
    pattern: str  # matches once for each, as they are usually written


def read_document(file: Path, tallies: Collection[Tally] = ()) -> Value:
    text = read_text(file)
    for things, most, pattern in tallies:
        if (count := len(re.findall(pattern, text))) > most:
            raise InputError(f"has {count} {things}, and the limit is {most}", file)
    return parse_document(text, file)


def parse_document(text: str, file: Path) -> Value:
    text = SURROGATE_PAIR.sub(_as_one_character, text)
    try:
        _check_depth(text)
        with _no_collection():
            root = yaml.compose(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        at_a_tab = error.problem_mark and text[error.problem_mark.index :].startswith("\t")
        cause = "indent with spaces, and not with tabs" if at_a_tab else error.problem
        raise InputError(f"not valid {_language(file)}: {cause}", file, place) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"not valid {_language(file)}: {error.reason}", file, f"byte {error.position}") from None
    if root is None:
        raise InputError("the file is empty", file)
    return Value(root, file)


@contextmanager
def _no_collection() -> Iterator[None]:
    """A large file is a million new objects, and looking them over again and again would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _as_one_character(escape: re.Match[str]) -> str:
    """JSON escapes an emoji in two halves, which libyaml refuses."""
    return escape[0] if escape[0] == "\\\\" else json.loads(f'"{escape[0]}"')


def _language(file: Path) -> str:
    """JSON is read as the YAML that it also is."""
    return "JSON" if file.suffix.lower().endswith(("json", "lif")) else "YAML"


def _check_depth(text: str) -> None:
    """libyaml's composer recurses in C, where deep nesting would overflow the stack."""
    depth = 0
    event: Any
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nested more than {MAX_DEPTH} deep", problem_mark=event.start_mark)


@dataclass(frozen=True)
class Value:
    """One value of a document, and where it stands."""

    node: yaml.Node
    file: Path
    trail: str = ""  # such as lanes[3].from

    def error(self, cause: str) -> InputError:
        line = f"line {self.node.start_mark.line + 1}"
        return InputError(cause, self.file, f"{line}, {self.trail}" if self.trail else line)

    @property
    def is_single(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_blank(self) -> bool:
        return self.node.tag == "tag:yaml.org,2002:null"

    @property
    def is_empty(self) -> bool:
        return not (self.node.value.strip() if self.is_single else self.node.value)

    def text(self) -> str:
        if not self.is_single or not self.node.value.strip():
            raise self.error("expected a single value")
        return tidy(self.node.value)

    def name(self) -> str:
        if len(self.text().encode()) > MAX_NAME_BYTES:
            raise self.error(f"a name takes {MAX_NAME_BYTES} bytes at most")
        return self.text()

    def one_of(self, known: Collection[str], kind: str) -> str:
        """One of the user's own names, spelled exactly."""
        if self.text() not in known:
            raise self.error(unknown(kind, self.text(), known))
        return self.text()

    def keyword(self, known: Collection[str], kind: str) -> str:
        """One of the format's words, in any letter case."""
        if self.text().lower() not in known:
            raise self.error(unknown(kind, self.text(), known))
        return self.text().lower()

    def flag(self) -> bool:
        return FLAGS[self.keyword(FLAGS, "truth value")]

    def number(self, least: float = -MAX_COORDINATE, most: float = MAX_COORDINATE) -> float:
        text = self.text()
        try:
            return parse_number(text, least, most)
        except InputError as error:
            raise self.error(str(error)) from None

    def count(self, most: int) -> int:
        if not (value := self.number(0, most)).is_integer():
            raise self.error(f"expected a whole number, found {self.text()}")
        return int(value)

    def check_format(self, newest: int) -> None:
        if self.count(most=1000) > newest:
            raise self.error(f"this release reads formats up to {newest}; upgrade agv_fleet")

    def numbers(self, *names: str) -> list[float]:
        if not isinstance(self.node, yaml.SequenceNode) or len(self.node.value) != len(names):
            raise self.error(f"expected [{', '.join(names)}]")
        return [item.number() for item in self.items(len(names))]

    def point(self) -> Point:
        x, y = self.numbers("x", "y")
        return x, y

    def path(self) -> Path:
        """An existing file, named relative to this one."""
        path = self.file.parent / (self.text() and self.node.value.strip())  # as it is spelled, and not tidied
        if not path.is_file():
            raise self.error(f"there is no file {path}")
        return path

    def items(self, most: int) -> list[Value]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error("expected a list")
        self._check_size(most)
        return [Value(item, self.file, f"{self.trail}[{i}]") for i, item in enumerate(self.node.value)]

    def entries(self, most: int) -> dict[str, Value]:
        """A mapping whose keys are the user's own names."""
        return {key.name(): value for key, value in self._pairs(most)}

    def members(self) -> Members:
        """A mapping of another tool's, which may have keys that mean nothing here. Blank ones count as absent."""
        return Members(self, {key.text(): value for key, value in self._pairs(most=1000) if not value.is_blank})

    def fields(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Value]:
        """A mapping whose keys are the format's. An optional key that is left blank counts as absent."""
        known = [*required, *optional]
        found: dict[str, Value] = {}
        for key, value in self._pairs(most=100):
            if found.setdefault(key.keyword(known, "key"), value) is not value:
                raise key.error(f"{key.text()!r} is given twice")
        if missing := [key for key in required if key not in found]:
            raise self.error(f"missing key {missing[0]!r}")
        return {key: value for key, value in found.items() if key in required or not value.is_blank}

    def _pairs(self, most: int) -> list[tuple[Value, Value]]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("expected keys with values")
        self._check_size(most)
        pairs: dict[str, tuple[Value, Value]] = {}
        for key_node, value_node in self.node.value:
            key = Value(key_node, self.file, self.trail)
            if (text := key.text()) in pairs:
                raise key.error(f"{text!r} is given twice")
            pairs[text] = key, Value(value_node, self.file, f"{self.trail}.{text}" if self.trail else text)
        return list(pairs.values())

    def _check_size(self, most: int) -> None:
        if len(self.node.value) > most:
            raise self.error(f"has {len(self.node.value)} entries, and the limit is {most}")


class Members(dict[str, Value]):
    def __init__(self, whole: Value, values: dict[str, Value]) -> None:
        super().__init__(values)
        self._whole = whole

    def __missing__(self, key: str) -> Value:
        raise self._whole.error(f"missing key {key!r}")

    def listed(self, key: str, most: int) -> list[Value]:
        """The items of a list that may be absent."""
        return self[key].items(most) if key in self else []

    def within(self, key: str) -> Members:
        """The members of a mapping that may be absent."""
        return self[key].members() if key in self else Members(self._whole, {})
