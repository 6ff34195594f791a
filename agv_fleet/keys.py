"""The fleet key: one secret that every peer of a fleet holds, as hexadecimal text in a private file."""

import os
import secrets
from pathlib import Path

from agv_core.errors import InputError
from agv_core.files.text import read_text

KEY_BYTES = 32


def write_key(file: Path) -> None:
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError("already exists, and a fleet may depend on it; remove it to make another", file) from None
    with os.fdopen(descriptor, "w") as stream:
        stream.write(secrets.token_hex(KEY_BYTES) + "\n")


def read_key(file: Path) -> bytes:
    if not file.is_file():
        raise InputError("no fleet key here; copy the fleet's, or make the first with `agv keygen`", file)
    if file.stat().st_mode & 0o077:
        raise InputError(f"other users have access to the fleet key; run `chmod 600 {file}`", file)
    try:
        key = bytes.fromhex(read_text(file))
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise InputError(f"not a fleet key, which is {2 * KEY_BYTES} hexadecimal digits from `agv keygen`", file)
    return key
