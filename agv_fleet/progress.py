"""Telling the user how far a simulated shift has got."""

import time
from contextlib import ExitStack
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from agv_fleet.compiling import announcing_compilation

REDRAW_PERIOD = 0.2  # s
LOG_PERIOD = 10.0  # s between lines, where the output is not a terminal


class ShiftProgress:
    def __init__(self, orders: int) -> None:
        self._orders = orders
        self._console = Console(stderr=True, highlight=False)
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("Starting", total=orders)
        self._period = REDRAW_PERIOD if self._console.is_terminal else LOG_PERIOD
        self._shown_at, self._shown_time = time.monotonic(), 0.0
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(announcing_compilation())
        self._stack.callback(self._bar.live.stop)
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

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
