"""What a check finds, and how it names places."""

from collections.abc import Collection
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from agv_core.geometry import Point
from agv_core.site import Site

MOST_NAMES = 4


class Severity(StrEnum):
    ERROR = "error"  # the site does not work
    WARNING = "warning"  # it works, though not as well as it could, or not as its author meant


class Finding(NamedTuple):
    severity: Severity
    place: str
    cause: str
    fix: str
    point: Point | None = None  # none if it is about the whole site

    def __str__(self) -> str:
        where = f" at ({self.point[0]:.2f}, {self.point[1]:.2f})" if self.point else ""
        return f"{self.severity}: {self.place}{where}: {self.cause}. {self.fix}."


def at_station(severity: Severity, site: Site, name: str, cause: str, fix: str) -> Finding:
    return Finding(severity, f"station {name}", cause, fix, site.point_of(name))


def node_names(site: Site) -> dict[Point, str]:
    return {point: name for name, point in reversed(site.nodes.items())}


def some_of(names: Collection[str]) -> str:
    listed = ", ".join(islice(names, MOST_NAMES))
    return f"{listed} and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else listed
