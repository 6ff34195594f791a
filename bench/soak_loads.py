"""Where a soak's loads really are, and who has tried to lift each."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agv_core.order import Order
from agv_core.ports import Action, Transfer

ASTRAY = "astray"


class Lift(NamedTuple):
    robot: int
    term: int


class Loads:
    def __init__(self, orders: Iterable[Order]) -> None:
        self.places = {order.id: order.pickup for order in orders}  # a station, a robot's name, or `ASTRAY`
        self.lifted_twice: set[str] = set()
        self._lifts: dict[str, list[Lift]] = defaultdict(list)

    def is_on(self, robot: str) -> bool:
        return robot in self.places.values()

    def lifters(self, order: str) -> set[int]:
        return {lift.robot for lift in self._lifts[order]}

    def begin_lift(self, order: str, robot: int, term: int) -> None:
        """A second try counts, even if there is nothing left to lift."""
        if self._lifts[order]:
            self.lifted_twice.add(order)
        self._lifts[order].append(Lift(robot, term))

    def allow_again(self, order: str, is_meant: Callable[[Lift], bool]) -> None:
        """An operator takes it on themselves that these tries came to nothing."""
        self._lifts[order] = [lift for lift in self._lifts[order] if not is_meant(lift)]

    def move(self, robot: str, transfer: Transfer) -> None:
        start, end = (transfer.station, robot) if transfer.action is Action.PICK else (robot, transfer.station)
        if self.places[transfer.order] == start:
            self.places[transfer.order] = end

    def take_off(self, robot: str) -> None:
        self.places = {order: ASTRAY if place == robot else place for order, place in self.places.items()}
