"""Working at a site that the radio does not cover all over."""

from agv_comms.mesh import Mesh
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Entry

IN_TOUCH = 1.0  # s since a neighbour was heard
ALONE = 10.0  # s since any peer was


class Coverage:
    def __init__(self, mesh: Mesh, book: OrderBook) -> None:
        self.dark_bays: set[int] = set()  # where a resting robot would hear of no orders
        self._mesh = mesh
        self._book = book
        self._dark_pickups: set[str] = set()
        self._last_in_touch: int | None = None

    def should_bid(self, now: float, target: Entry, holds_pickup: bool) -> bool:
        """A robot bids at the station. If it once lost the witnesses on the way there, it bids before it sets off."""
        if not self._book.can_be_decided(now, target):
            self._dark_pickups.add(target.order.pickup)
            return False
        return holds_pickup or target.order.pickup in self._dark_pickups

    def note(self, now: float, stop: int, station: str | None) -> None:
        """Where the robot is, and the station at which it is handling a load, if any."""
        if any(now - neighbour.heard_at < IN_TOUCH for neighbour in self._mesh.neighbours.table.values()):
            self._last_in_touch = stop
            self.dark_bays.discard(stop)
            self._dark_pickups -= {station}

    def resting_place(self, now: float, frontier: int, bay: int | None) -> int | None:
        """The bay, or if there is none and the robot is alone, where it last heard a peer."""
        if self._last_in_touch is None or now - max(self._mesh.heard_at.values(), default=now) < ALONE:
            return bay
        if bay == frontier != self._last_in_touch:
            self.dark_bays.add(frontier)
        return self._last_in_touch if bay is None else bay
