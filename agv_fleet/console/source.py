"""What a console shows: a fleet that it hears on the mesh, or a trace."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from agv_fleet.console.event_log import EventLog
from agv_fleet.console.statistics import Statistics
from agv_fleet.console.views import Json
from agv_swarm.roadmap import Roadmap


class Listing(NamedTuple):
    position: str  # sorts orders by arrival, alike at every console
    id: str
    state: str

    @classmethod
    def of(cls, serial: int, order: str, state: str) -> "Listing":
        return cls(f"{serial:012}{order}", order, state)


class Source(Protocol):
    roadmap: Roadmap
    events: EventLog
    statistics: Statistics

    @property
    def time(self) -> float: ...

    def robots(self) -> list[Json]: ...

    def listings(self) -> Iterable[Listing]: ...

    def order(self, name: str, explained: bool = False) -> Json | None: ...

    def scene(self) -> Json:
        """As `/api/fleet` has it."""
