"""Orders in and news of them out, for programs on the same host as a peer."""

from collections.abc import Callable

from rclpy.node import Node

from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.site import Site
from agv_fleet.ros.ports import NEW_ORDER, ORDER_NEWS, OrderNews
from agv_swarm.orders.entry import Stage
from agv_swarm.peer import BasePeer

MOST_WAITING = 1000


class OrderDesk:
    """Follows each order given here until it ends. Giving one again, after a restart too, only renews the news."""

    def __init__(self, node: Node, site: Callable[[], Site], peer: BasePeer) -> None:
        self._site, self._peer = site, peer
        self._waiting: dict[str, Order] = {}  # to be accepted
        self._followed: dict[str, Stage | None] = {}  # with the stage last announced
        self._send = ORDER_NEWS.sender(node)
        NEW_ORDER.listen(node, self._take)

    def step(self, now: float) -> None:
        for order in list(self._waiting.values()):
            try:
                self._peer.submit(now, order)
            except InputError as error:
                del self._waiting[order.id]
                self._send(OrderNews(order.id, "refused", str(error)))

    def announce(self) -> None:
        """Call once the peer's writes are on disk."""
        for name in list(filter(self._peer.is_accepted, self._waiting)):
            if self._waiting[name] == self._peer.orders.entries[name].order:
                del self._waiting[name]
                self._followed[name] = None
        for name, announced in list(self._followed.items()):
            if (entry := self._peer.orders.entries[name]).stage is not announced:
                self._send(OrderNews(name, entry.stage.name.lower(), entry.note or "", entry.robot_name or ""))
                self._followed[name] = entry.stage
            if entry.stage.has_ended:
                del self._followed[name]

    def _take(self, order: Order) -> None:
        try:
            order.check(self._site())
            if len(self._waiting) >= MOST_WAITING:
                raise InputError(f"{MOST_WAITING} orders are waiting to be accepted already")
            if self._waiting.setdefault(order.id, order) != order:
                raise InputError("another order has this id")
        except InputError as error:
            self._send(OrderNews(order.id, "refused", str(error)))
