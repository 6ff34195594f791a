"""What an operation is handed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from aiohttp import web

from agv_fleet.console.api.problems import ApiError
from agv_fleet.console.live import Live
from agv_fleet.console.metrics import Metrics
from agv_fleet.console.source import Source
from agv_fleet.console.tokens import Holder
from agv_fleet.console.views import Json

if TYPE_CHECKING:
    from agv_fleet.console.sandbox import Sandbox


class Console:
    def __init__(self, source: Source, sandbox: "Sandbox | None" = None) -> None:
        self.source = source
        self.sandbox = sandbox
        self.metrics = Metrics(source)
        self.streams = 0
        self.scene = -1.0, ""  # the latest as JSON, and when it was made, which all clients share


@dataclass(frozen=True)
class Call:
    console: Console
    request: web.Request
    holder: Holder | None
    query: Json
    body: Any

    @property
    def source(self) -> Source:
        return self.console.source

    @property
    def live(self) -> Live | None:
        return self.source if isinstance(self.source, Live) else None

    def fleet(self) -> Live:
        """For an operation that changes it."""
        if self.live is None:
            raise ApiError(409, "this console replays a trace, which cannot be changed")
        if fault := self.live.peer.orders.fault:
            raise ApiError(503, f"use another console, as this one says that {fault}")
        return self.live

    async def commit(self) -> None:
        await self.fleet().commit()
        self.fleet()  # the commit may be what has failed
