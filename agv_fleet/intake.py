"""Orders on their way in at one peer, from being given to being accepted."""

from collections.abc import Callable, Sequence
from itertools import islice

from agv_core.errors import InputError
from agv_core.order import Order
from agv_swarm.peer import BasePeer

MOST_WAITING = 4000
IN_FLIGHT = 250  # orders whose witnesses are asked at a time, so that a long list does not swamp the radio


class FullError(InputError):
    """Too many orders are waiting to be accepted."""


class Intake:
    def __init__(self, peer: BasePeer, on_answer: Callable[[Order, str | None], None]) -> None:
        """`on_answer` hears of each order once it is accepted, or with the reason if it is refused."""
        self.waiting: dict[str, Order] = {}
        self._peer = peer
        self._on_answer = on_answer

    def take(self, orders: Sequence[Order]) -> None:
        """All of them, or with an `InputError` none. Check them against the site first."""
        for order in orders:
            if conflict := self._conflict(order):
                raise InputError(conflict)
        if len(self.waiting) + sum(order.id not in self.waiting for order in orders) > MOST_WAITING:
            raise FullError(f"{len(self.waiting)} orders are waiting to be accepted already")
        self.waiting |= {order.id: order for order in orders}

    def step(self, now: float) -> None:
        for order in list(islice(self.waiting.values(), IN_FLIGHT)):
            try:
                self._peer.submit(now, order)
            except InputError as error:
                self._answer(order, str(error))

    def announce(self) -> None:
        """Call once the peer's writes are on disk."""
        for order in list(islice(self.waiting.values(), IN_FLIGHT)):
            if self._peer.is_accepted(order.id):
                self._answer(order, self._conflict(order))

    def _answer(self, order: Order, refusal: str | None) -> None:
        del self.waiting[order.id]
        self._on_answer(order, refusal)

    def _conflict(self, order: Order) -> str | None:
        entry = self._peer.orders.entries.get(order.id)
        other = entry.given if entry else self.waiting.get(order.id, order)
        terms = ", on other terms" if other[:3] == order[:3] else ""
        return (
            None if other == order else f"order {order.id!r} exists, from {other.pickup!r} to {other.dropoff!r}{terms}"
        )
