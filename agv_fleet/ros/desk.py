"""Orders in and news of them out, for programs on the same host as a peer."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from rclpy.node import Node

from agv_core.errors import InputError, unknown
from agv_core.order import Order, check_load_station
from agv_core.site import Site
from agv_fleet.intake import MOST_WAITING, Intake
from agv_fleet.ros.ports import NEW_ORDER, ORDER_NEWS, OrderNews, Port
from agv_fleet.ros.runtime import EVENTS
from agv_swarm.orders.entry import Entry, Load
from agv_swarm.peer import BasePeer

LOADS = {load.name.lower(): load for load in Load}


class Cancel(NamedTuple):
    id: str
    load: str = "return"
    station: str | None = None


CANCEL = Port("orders/cancel", Cancel, EVENTS)


class OrderDesk:
    """Follows each order given or cancelled here. Giving one again, after a restart too, only renews the news."""

    def __init__(self, node: Node, site: Callable[[], Site], peer: BasePeer) -> None:
        self._site, self._book = site, peer.orders
        self._intake = Intake(peer, self._hear_answer)
        self._inbox: deque[Order | Cancel] = deque(maxlen=MOST_WAITING)  # the node may spin in another thread
        self._followed: dict[str, str] = {}  # with the state last announced
        self._changed: dict[str, None] = {}
        self._send = ORDER_NEWS.sender(node)
        NEW_ORDER.listen(node, self._inbox.append)
        CANCEL.listen(node, self._inbox.append)
        peer.orders.watchers.append(self._note_change)

    def step(self, now: float) -> None:
        for _ in range(len(self._inbox)):
            request = self._inbox.popleft()
            try:
                self._cancel(request) if isinstance(request, Cancel) else self._take(request)
            except InputError as error:
                self._send(OrderNews(request.id, "refused", str(error)))
        self._intake.step(now)

    def announce(self) -> None:
        """Call once the peer's writes are on disk."""
        self._intake.announce()
        for name in self._changed:
            if (stage := self._book.stage_of(name)) is not None:
                if self._followed[name] != (state := stage.name.lower()):
                    entry, self._followed[name] = self._book.entries.get(name), state
                    details = (entry.note or "", entry.robot_name or "") if entry else ()
                    self._send(OrderNews(name, state, *details))
                if stage.is_final:
                    del self._followed[name]
        self._changed.clear()

    def _take(self, order: Order) -> None:
        order.check(self._site())
        self._intake.take([order])

    def _cancel(self, cancel: Cancel) -> None:
        if self._book.stage_of(cancel.id) is None:
            raise InputError("there is no such order to cancel")
        if cancel.load not in LOADS:
            raise InputError(unknown("load", cancel.load, LOADS))
        if cancel.station is not None:
            check_load_station(self._site(), cancel.station)
        self._book.cancel(cancel.id, LOADS[cancel.load], cancel.station)
        self._follow(cancel.id)

    def _hear_answer(self, order: Order, refusal: str | None) -> None:
        if refusal:
            self._send(OrderNews(order.id, "refused", refusal))
        else:
            self._follow(order.id)

    def _follow(self, order: str) -> None:
        self._followed[order], self._changed[order] = "", None

    def _note_change(self, entry: Entry) -> None:
        if entry.order.id in self._followed:
            self._changed[entry.order.id] = None
