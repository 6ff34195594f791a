"""Text and numbers, as every reader takes them."""

import math
import unicodedata
from pathlib import Path

from agv_core.errors import InputError

MAX_FILE_BYTES = 32_000_000


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB", file)
        return file.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("not UTF-8 text; save the file as UTF-8", file, f"line {line}") from None


def tidy(text: str) -> str:
    """Some systems write an accent apart from its letter, and names have to match either way."""
    return unicodedata.normalize("NFC", text.strip())


def parse_number(text: str, least: float, most: float) -> float:
    """The number, or an `InputError` with no place yet."""
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise InputError(f"expected a number, found {text[:80]!r}")
    if not least <= value <= most:
        raise InputError(f"must be from {least:g} to {most:g}, not {text[:80]}")
    return value
