"""The fleet key: one secret that every peer of a fleet holds, as hexadecimal text in a private file.

Round a change of key the file has more lines, each a key after the word `next` or `retired`.
"""

import math
import os
import secrets
from pathlib import Path
from tempfile import NamedTemporaryFile

from agv_comms.keyring import MAX_RETIRED, Keyring, Keys
from agv_core.errors import InputError
from agv_core.files.text import read_text

KEY_BYTES = 32
MOST = {"": 1, "next": 1, "retired": MAX_RETIRED}  # lines that start with each word
REREAD_PERIOD = 1.0  # s


def write_key(file: Path) -> None:
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise InputError("already exists, and a fleet may depend on it; remove it to make another", file) from None
    with os.fdopen(descriptor, "w") as stream:
        stream.write(secrets.token_hex(KEY_BYTES) + "\n")


def add_next_key(file: Path) -> None:
    if (keys := read_keys(file)).next:
        raise InputError("has a next key already; copy it to every peer, and run `agv key switch`", file)
    rewrite_keys(file, keys._replace(next=secrets.token_bytes(KEY_BYTES)))


def rewrite_keys(file: Path, keys: Keys) -> None:
    """In one step, since a running peer may be reading it."""
    lines = [*(f"retired {key.hex()}" for key in keys.retired), keys.current.hex()]
    lines += [f"next {keys.next.hex()}"] if keys.next else []
    file, status = file.resolve(), file.stat()
    with NamedTemporaryFile("w", dir=file.parent, prefix=file.name, delete=False) as stream:
        stream.write("\n".join(lines) + "\n")
        stream.flush()
        os.fchown(stream.fileno(), status.st_uid, -1)  # or after sudo its owner could not read it
        os.fsync(stream.fileno())
    Path(stream.name).replace(file)


def read_key(file: Path) -> bytes:
    """The one to start with."""
    return read_keys(file).current


def read_keys(file: Path) -> Keys:
    if not file.is_file():
        raise InputError("no fleet key here; copy the fleet's, or make the first with `agv keygen`", file)
    if file.stat().st_mode & 0o077:
        raise InputError(f"other users have access to the fleet key; run `chmod 600 {file}`", file)
    found: dict[str, list[bytes]] = {word: [] for word in MOST}
    for line in filter(None, map(str.strip, read_text(file).lower().splitlines())):
        word = next((word for word in MOST if word and line.startswith(word)), "")
        found[word].append(_parse(line.removeprefix(word), file))
    everything = [key for keys in found.values() for key in keys]
    if not found[""] or any(len(found[word]) > MOST[word] for word in MOST) or len(set(everything)) < len(everything):
        cause = (
            f"not a fleet key file, which has one key, at most one `next` and {MAX_RETIRED} `retired`, all different"
        )
        raise InputError(cause, file)
    return Keys(found[""][0], next(iter(found["next"]), None), tuple(found["retired"]))


def _parse(digits: str, file: Path) -> bytes:
    try:
        key = bytes.fromhex(digits)
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise InputError(f"not a fleet key, which is {2 * KEY_BYTES} hexadecimal digits from `agv keygen`", file)
    return key


class KeyFile:
    """Keeps a running peer's keys as its file has them. While the file is unusable, the peer goes on as it was."""

    def __init__(self, file: Path) -> None:
        self.problem: str | None = None
        self._file = file
        self._read_at = -math.inf

    def refresh(self, now: float, keyring: Keyring) -> None:
        """Call before each step, the first too."""
        if abs(now - self._read_at) >= REREAD_PERIOD:
            self._read_at, self.problem = now, None
            try:
                keyring.install(self._read(keyring))
            except (InputError, OSError) as error:
                self.problem = str(error)

    def _read(self, keyring: Keyring) -> Keys:
        keys = read_keys(self._file)
        if keyring.current not in (keys.current, keys.next, *keys.retired) and not keyring.trouble:
            raise InputError("lacks the key in use, so it takes effect only at the next start", self._file)
        return keys
