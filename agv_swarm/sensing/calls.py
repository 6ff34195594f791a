"""How a call button's order gets into the fleet: a peer in earshot takes it, and carries it until it is accepted."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from agv_comms.mesh import Mesh
from agv_comms.wire import WireError
from agv_core.errors import InputError
from agv_core.order import MAX_NAME_BYTES, Order
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Stage, tag
from agv_swarm.topics import Topic

MAX_CARRIED = 100


class Progress(IntEnum):
    UNKNOWN = 0
    HELD = 1  # by this peer, which does not know it to be accepted
    ACCEPTED = 2
    OVER = 3  # the load has been picked, or the order has ended


class Call(NamedTuple):
    order: Order
    courier: int  # the one peer that is to take it; 0 only asks how far it has got


class Receipt(NamedTuple):
    order: int  # its `tag`
    progress: Progress


class Courier:
    """It keeps calls in memory only, since a button repeats its call until it hears that the order is accepted."""

    def __init__(self, mesh: Mesh, book: OrderBook, knows_a_robot: Callable[[float], bool]) -> None:
        self._mesh, self._book, self._knows_a_robot = mesh, book, knows_a_robot
        self._carried: dict[str, Order] = {}
        mesh.subscribe(Topic.CALL, Call, self._hear_call)

    def step(self, now: float) -> None:
        for order in list(self._carried.values()) if self._carried else ():
            try:
                self._book.submit(now, order)
            except InputError:  # another order has its id
                del self._carried[order.id]
            else:
                if self._book.is_accepted(order.id):
                    del self._carried[order.id]

    def _hear_call(self, now: float, button: int, call: Call) -> None:
        order = call.order
        try:
            order.check_terms()
        except InputError as error:
            raise WireError(str(error)) from None
        if not all(0 < len(name.encode()) <= MAX_NAME_BYTES for name in order[:3]):
            raise WireError("a call's names are too long")
        # A relay that is itself out of reach would only keep the order from a robot that passes.
        can_carry = len(self._carried) < MAX_CARRIED and self._knows_a_robot(now)
        if can_carry and call.courier == self._mesh.identity.id:
            self._carried[order.id] = order
        if (progress := self._progress(order.id)) >= Progress.ACCEPTED or can_carry:
            self._mesh.send(Topic.RECEIPT, Receipt(tag(order.id), progress))

    def _progress(self, order: str) -> Progress:
        entry = self._book.entries.get(order)
        if self._book.is_accepted(order):
            return Progress.OVER if entry is None or entry.stage >= Stage.CARRIED else Progress.ACCEPTED
        return Progress.HELD if entry or order in self._carried else Progress.UNKNOWN
