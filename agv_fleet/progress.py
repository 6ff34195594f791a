"""Telling the user how far a simulated shift has got."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

REDRAW_PERIOD = 0.2  # s
LOG_PERIOD = 10.0  # s between lines, where the output is not a terminal


class ShiftProgress:
    def __init__(self, orders: int) -> None:
        self._orders = orders
        self._console = Console(stderr=True, highlight=False)
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("Starting. The first run compiles, which takes a minute.", total=orders)
        self._period = REDRAW_PERIOD if self._console.is_terminal else LOG_PERIOD
        self._shown_at, self._shown_time = time.monotonic(), 0.0

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.live.stop()

    def show(self, now: float, delivered: int) -> None:
        if (elapsed := time.monotonic() - self._shown_at) < self._period:
            return
        line = (
            f"{delivered} of {self._orders} delivered, {now:.0f} s, {(now - self._shown_time) / elapsed:.1f}x real time"
        )
        self._shown_at, self._shown_time = time.monotonic(), now
        self._bar.update(self._task, completed=delivered, description=line)
        if not self._console.is_terminal:
            self._console.print(line)
