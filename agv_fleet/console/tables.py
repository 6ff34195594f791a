"""Orders in and out as CSV."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.site import Site
from agv_fleet.console.views import Json
from agv_sim.order_lists import read_orders

MOST_ROWS = 2000
COLUMNS = (
    "id",
    "pickup",
    "dropoff",
    "priority",
    "earliest",
    "due",
    "weight",
    "needs",
    "state",
    "robot",
    "service_time",
)
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def read_list(data: bytes, site: Site) -> list[Order]:
    """An order's release, if it has one, becomes its earliest start."""
    with TemporaryDirectory() as folder:
        (file := Path(folder, "orders.csv")).write_bytes(data)
        releases = read_orders(file, site, vehicles=None)
    if not 0 < len(releases) <= MOST_ROWS:
        raise InputError(f"a list takes 1 to {MOST_ROWS} orders, and this has {len(releases)}")
    orders = [_delayed(order, math.ceil(time)) for time, order in releases]
    for order in orders:
        order.check_terms()
    return orders


def write_rows(orders: Iterable[Json], has_header: bool = False) -> str:
    writer = csv.writer(stream := io.StringIO(), quoting=csv.QUOTE_ALL)
    if has_header:
        stream.write("\N{BYTE ORDER MARK}")  # or Excel does not read UTF-8
        writer.writerow(COLUMNS)
    for order in orders:
        delivered = next((it["at"] for it in order.get("history", ()) if it["event"] == "delivered"), None)
        cells = order | {"needs": " ".join(order.get("needs", ())), "service_time": delivered}
        writer.writerow(_as_text(cells.get(column)) for column in COLUMNS)
    return stream.getvalue()


def _delayed(order: Order, seconds: int) -> Order:
    return order._replace(earliest=order.earliest + seconds, due=None if order.due is None else order.due + seconds)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_SIGNS) else cell
