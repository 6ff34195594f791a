"""The file of a console's tokens. It holds only their hashes, so reading it gives no access."""

import hashlib
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from agv_core.errors import InputError
from agv_core.files.text import read_text

RIGHTS = ("view", "operate")
NAME = r"[\w.@-]{1,30}"
LINE = re.compile(rf"({NAME})\s+({'|'.join(RIGHTS)})\s+([0-9a-f]{{64}})")


class Holder(NamedTuple):
    name: str
    right: str

    def may(self, right: str) -> bool:
        return RIGHTS.index(self.right) >= RIGHTS.index(right)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add_token(file: Path, holder: Holder) -> str:
    if not re.fullmatch(NAME, holder.name):
        raise InputError("a token's name takes up to 30 letters, digits and . @ _ -")
    if file.exists() and holder.name in (other.name for other in read_tokens(file).values()):
        raise InputError(f"has a token for {holder.name!r} already; delete its line to make another", file)
    token, before = secrets.token_urlsafe(32), read_text(file).splitlines() if file.exists() else []
    file.write_text("\n".join([*before, f"{holder.name} {holder.right} {digest(token)}", ""]), encoding="utf-8")
    return token


def read_tokens(file: Path) -> dict[str, Holder]:
    """By digest."""
    holders = {}
    for number, line in enumerate(map(str.strip, read_text(file).splitlines()), start=1):
        if found := LINE.fullmatch(line):
            holders[found[3]] = Holder(found[1], found[2])
        elif line and not line.startswith("#"):
            raise InputError("expected a name, a right and a hash, as `agv token` writes them", file, f"line {number}")
    return holders
