"""Operations on orders."""

import asyncio
import heapq
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote

from aiohttp import web

from agv_core.errors import InputError
from agv_core.order import LIMITS, Order, check_load_station
from agv_fleet.console.api.call import Call
from agv_fleet.console.api.problems import ApiError, refusing_with
from agv_fleet.console.counter import PATIENCE
from agv_fleet.console.source import Listing
from agv_fleet.console.tables import read_list, write_rows
from agv_fleet.console.views import Json
from agv_fleet.intake import FullError
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Load, Resolution

ROWS_AT_A_TIME = 200  # between which other clients get their turn


async def create_order(call: Call) -> web.Response:
    live, body = call.fleet(), call.body
    numbers = {name: int(body[name]) for name in LIMITS if body.get(name) is not None}  # JSON may write 2 as 2.0
    order = Order(
        body["id"], body["pickup"], body["dropoff"], needs=tuple(sorted(set(body.get("needs", ())))), **numbers
    )
    with refusing_with(422):
        order.check(live.roadmap.site)
    is_new = live.peer.orders.stage_of(order.id) is None
    await _accept(call, [order])
    headers = {"Location": f"/api/orders/{quote(order.id, safe='')}"}
    return web.json_response(live.order(order.id), status=201 if is_new else 200, headers=headers)


async def upload_orders(call: Call) -> Json:
    with refusing_with(422):
        orders = await asyncio.to_thread(read_list, call.body, call.fleet().roadmap.site)
    await _accept(call, orders)
    return {"accepted": [order.id for order in orders]}


async def get_order(call: Call) -> Json:
    return _find(call, explained=True)


async def list_orders(call: Call) -> Json:
    limit, cursor, is_reversed = call.query["limit"], call.query.get("cursor"), call.query["newest_first"]
    listings = _listings(call)
    if cursor is not None:
        listings = (it for it in listings if (it.position < cursor if is_reversed else it.position > cursor))
    page = (heapq.nlargest if is_reversed else heapq.nsmallest)(limit + 1, listings)
    return {
        "orders": [call.source.order(listing.id, explained=True) for listing in page[:limit]],
        "next": page[limit - 1].position if len(page) > limit else None,
    }


async def export_orders(call: Call) -> web.Response:
    listings, parts = sorted(_listings(call)), [write_rows([], has_header=True)]
    for start in range(0, len(listings), ROWS_AT_A_TIME):
        parts.append(
            write_rows(filter(None, (call.source.order(it.id) for it in listings[start : start + ROWS_AT_A_TIME])))
        )
        await asyncio.sleep(0)
    headers = {"Content-Disposition": 'attachment; filename="orders.csv"'}
    return web.Response(text="".join(parts), content_type="text/csv", headers=headers)


async def change_order(call: Call) -> Json:
    return await _operate(call, lambda book, name: book.set_priority(name, int(call.body["priority"])))


async def cancel_order(call: Call) -> Json:
    load, station = Load[call.body.get("load", "return").upper()], call.body.get("station")
    _find(call)
    with refusing_with(422):
        if (load is Load.DIVERT) != (station is not None):
            raise InputError("`divert` needs a station, and the others take none")
        if station is not None:
            check_load_station(call.source.roadmap.site, station)
    return await _operate(call, lambda book, name: book.cancel(name, load, station))


async def resolve_order(call: Call) -> Json:
    return await _operate(call, lambda book, name: book.resolve(name, Resolution[call.body["resolution"].upper()]))


async def force_order(call: Call) -> Json:
    return await _operate(call, OrderBook.force)


async def acknowledge_order(call: Call) -> Json:
    return await _operate(call, OrderBook.acknowledge)


async def _accept(call: Call, orders: Sequence[Order]) -> None:
    live = call.fleet()
    live.is_wanted.set()
    try:
        await live.counter.accept(orders)
    except FullError as error:
        raise ApiError(429, str(error)) from None
    except InputError as error:
        raise ApiError(503 if live.peer.orders.fault else 409, str(error)) from None
    except TimeoutError:
        cause = f"too few peers answered in {PATIENCE:g} s; send the same again, here or to another console"
        raise ApiError(503, cause) from None


async def _operate(call: Call, change: Callable[[OrderBook, str], None]) -> Json:
    name = _find(call)["id"]
    with refusing_with(409):
        change(call.fleet().peer.orders, name)
    await call.commit()
    return _find(call)


def _find(call: Call, explained: bool = False) -> Json:
    name = call.request.match_info["id"]
    if (order := call.source.order(name, explained)) is None:
        raise ApiError(404, f"this console knows no order {name!r}")
    return order


def _listings(call: Call) -> Iterable[Listing]:
    states = call.query.get("state")
    return (listing for listing in call.source.listings() if not states or listing.state in states)
