"""Telling the user that a first run is compiling, and has not hung."""

import sys
import time
from contextlib import AbstractContextManager

from numba.core import event

PERIOD = 3.0  # s between lines


def announcing_compilation() -> AbstractContextManager[object]:
    """Says nothing where the kernels come from the cache."""
    return event.install_listener("numba:compile", _Announcer())


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._done = 0
        self._next_at = 0.0

    def on_start(self, compilation: event.Event) -> None:
        if self._is_ours(compilation) and time.monotonic() >= self._next_at:
            self._next_at = time.monotonic() + PERIOD
            done = f": {self._done} kernels so far" if self._done else ", which only a first run does"
            print(f"Compiling{done}", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        self._done += self._is_ours(compilation)

    @staticmethod
    def _is_ours(compilation: event.Event) -> bool:
        return compilation.data["dispatcher"].py_func.__module__.startswith("agv_")
