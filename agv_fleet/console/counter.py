"""Requests that wait for their orders to be accepted."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from agv_core.errors import InputError
from agv_core.order import Order
from agv_fleet.intake import Intake
from agv_swarm.peer import BasePeer

PATIENCE = 10.0  # s with no order of a request accepted


class OrderCounter:
    def __init__(self, peer: BasePeer) -> None:
        self.intake = Intake(peer, self._answer)
        self._answers: defaultdict[str, set[asyncio.Future[str | None]]] = defaultdict(set)

    async def accept(self, orders: Sequence[Order]) -> None:
        """Raises `InputError`, or `TimeoutError`, after which any of the orders may or may not be served."""
        self.intake.take(orders)
        answers = {order.id: asyncio.get_running_loop().create_future() for order in orders}
        for name, answer in answers.items():
            self._answers[name].add(answer)
        try:
            for answer in answers.values():
                if refusal := await asyncio.wait_for(answer, PATIENCE):
                    raise InputError(refusal)
        finally:
            for name, answer in answers.items():
                self._answers[name].discard(answer)
                if not self._answers[name]:
                    del self._answers[name]
                    self.intake.waiting.pop(name, None)

    def _answer(self, order: Order, refusal: str | None) -> None:
        for answer in self._answers.get(order.id, ()):
            if not answer.done():
                answer.set_result(refusal)
