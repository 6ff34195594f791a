"""The latest events, which each client reads at its own pace."""

import asyncio
import json
import secrets
from typing import NamedTuple

from agv_fleet.console.views import Json

KEPT = 20_000


class Event(NamedTuple):
    id: str
    type: str
    text: str  # all of it, as JSON


class EventLog:
    def __init__(self) -> None:
        self._run = secrets.token_hex(4)  # so that no id means anything at another console, or after a restart
        self._events: dict[int, Event] = {}
        self._count = 0
        self._news = asyncio.Event()

    @property
    def latest(self) -> str:
        return f"{self._run}-{self._count}"

    def add(self, kind: str, time: float, data: Json) -> None:
        self._count += 1
        self._events[self._count] = self._event(kind, time, data)
        self._events.pop(self._count - KEPT, None)
        self._news.set()
        self._news.clear()

    def after(self, cursor: str, time: float, most: int) -> list[Event]:
        run, _, digits = cursor.partition("-")
        number = int(digits) if run == self._run and digits.isdecimal() and len(digits) < 20 else -1
        if not max(self._count - KEPT, 0) <= number <= self._count:
            return [self._event("reset", time, {})]
        return [self._events[later] for later in range(number + 1, min(number + most, self._count) + 1)]

    async def wait(self) -> None:
        """For the next event."""
        await self._news.wait()

    def _event(self, kind: str, time: float, data: Json) -> Event:
        return Event(self.latest, kind, json.dumps({"id": self.latest, "type": kind, "time": time, "data": data}))
