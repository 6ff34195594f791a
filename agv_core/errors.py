"""Errors that are the user's to fix, as opposed to bugs."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Bad input, with the file, the place in it, and the cause."""

    def __init__(self, cause: str, file: Path | None = None, place: str = "") -> None:
        super().__init__(": ".join(str(part) for part in (file, place, cause) if part))
        self.cause, self.place = cause, place


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that there is no such name, and which one was probably meant."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    cause = f"unknown {kind} {name[:80]!r}"
    if nearest := get_close_matches(name[:80].casefold(), by_folded, n=1, cutoff=0.5):
        return f"{cause}; did you mean {by_folded[nearest[0]]!r}?"
    if 0 < len(by_folded) <= 12:
        return f"{cause}; expected one of {', '.join(by_folded.values())}"
    return cause
