"""Order lists: a table of orders, and when each is released. All its times count from the start of the run."""

import csv
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from agv_core.errors import InputError, unknown
from agv_core.files.tables import Row, read_table
from agv_core.order import LIMITS, Order, split_capabilities
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_sim.scenario import Release
from agv_swarm.fleet import Abilities

MAX_TIME = 1e8  # s
COLUMNS = ("id", "release", "pickup", "dropoff")
OPTIONAL = ("priority", "earliest", "due", "weight", "needs")
NUMBERS = ("release", "earliest", "due", "weight")


def read_orders(file: Path, site: Site, vehicles: Collection[Vehicle] | None) -> tuple[Release, ...]:
    """With no `vehicles`, the list is for a running fleet: it needs no `release`, and may ask for any robot."""
    columns = COLUMNS if vehicles else tuple(column for column in COLUMNS if column != "release")
    optional = OPTIONAL if vehicles else ("release", *OPTIONAL)
    spellings = defaultdict[str, list[str]](list)
    for name in site.stations:
        spellings[name.casefold()].append(name)

    def station(name: str) -> str:
        """In any letter case, unless that could be either of two."""
        return matches[0] if len(matches := spellings[name.casefold()]) == 1 else name

    releases, lines, fleet = [], dict[str, int](), set(map(Abilities.of, vehicles or ()))
    for row in read_table(file, columns, optional, NUMBERS):
        release = row.number("release", 0, MAX_TIME) if vehicles or row.cells["release"] else 0.0
        order = _order(row, release)
        order = order._replace(pickup=station(order.pickup), dropoff=station(order.dropoff))
        try:
            order.check(site)
            _check_suits(order, fleet)
        except InputError as error:
            raise row.error(str(error)) from None
        if lines.setdefault(order.id, row.line) != row.line:
            raise row.error(f"{order.id!r} is also the id on line {lines[order.id]}")
        releases.append(Release(release, order))
    return tuple(sorted(releases, key=lambda release: release.time))


def write_orders(releases: Sequence[Release], file: Path) -> None:
    rows = [_cells(*release) for release in releases]
    columns = [*COLUMNS, *(column for column in OPTIONAL if any(row[column] not in (None, "") for row in rows))]
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def _order(row: Row, release: float) -> Order:
    def number(column: str, most: float, after: float = 0.0) -> float:
        return round(row.number(column, 0, most) - after, 6) if row.cells[column] else 0.0

    priority, due = number("priority", LIMITS["priority"]), number("due", MAX_TIME, after=release)
    if not priority.is_integer():
        raise row.error(f"expected a whole number, found {row.cells['priority']}", "priority")
    if due < 0:
        raise row.error("is before the release; both count from the start of the run", "due")
    return Order(
        row.text("id"),
        row.text("pickup"),
        row.text("dropoff"),
        int(priority),
        earliest=max(math.ceil(number("earliest", MAX_TIME, after=release)), 0),
        due=math.ceil(due) if row.cells["due"] else None,
        weight=math.ceil(number("weight", LIMITS["weight"])),
        needs=split_capabilities(row.cells["needs"]),
    )


def _cells(release: float, order: Order) -> dict[str, object]:
    return order._asdict() | {
        "release": release,
        "priority": order.priority or None,
        "earliest": round(release + order.earliest, 6) if order.earliest else None,
        "due": None if order.due is None else round(release + order.due, 6),
        "weight": order.weight or None,
        "needs": " ".join(order.needs),
    }


def _check_suits(order: Order, fleet: Collection[Abilities]) -> None:
    if fleet and not any(abilities.suit(order) for abilities in fleet):
        known = sorted({name for abilities in fleet for name in abilities.capabilities})
        strange = [need for need in order.needs if need not in known]
        raise InputError(unknown("capability", strange[0], known) if strange else f"no robot has {order.wants}")
