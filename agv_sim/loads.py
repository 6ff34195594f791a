"""Where the loads really are, and the robots' handlers that move them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from agv_core.geometry import Point
from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_core.site import Site

REACH = 0.25  # m from a station within which a handler works


class Handover(NamedTuple):
    time: float
    action: Action
    order: str
    robot: str


@dataclass
class _Handler:
    load: str | None = None
    working_on: Transfer | None = None
    started_at: float = 0.0
    finished: Transfer | None = None


class Loads:
    def __init__(self, site: Site, handling_times: Mapping[str, float]) -> None:
        self.waiting: dict[str, str] = {}  # the station at which each order's load stands, until it is picked
        self.handovers: list[Handover] = []
        self._site = site
        self._handling_times = handling_times
        self._handlers: dict[str, _Handler] = {}

    def place(self, order: Order) -> None:
        self.waiting[order.id] = order.pickup

    def carried_by(self, robot: str) -> str | None:
        return self._handler(robot).load

    def is_busy(self, robot: str) -> bool:
        """Whether the robot is carrying or handling a load."""
        return self.carried_by(robot) is not None or self.is_handling(robot)

    def is_handling(self, robot: str) -> bool:
        return self._handler(robot).working_on is not None

    def status(self, robot: str) -> HandlerStatus:
        handler = self._handler(robot)
        return HandlerStatus(handler.load is not None, handler.finished)

    def work(
        self, now: float, robot: str, position: Point, transfer: Transfer | None, site: Site | None = None
    ) -> None:
        """Go on with what the robot asks. A transfer fails if the robot is not at the station, or the load is not.

        `site` is the version that the robot runs, if that may be a later one.
        """
        handler = self._handler(robot)
        if transfer is None or transfer == handler.finished:
            handler.working_on = None
            return
        if transfer != handler.working_on:
            handler.working_on, handler.started_at = transfer, now
        is_in_reach = math.dist(position, (site or self._site).point_of(transfer.station)) <= REACH
        if not is_in_reach or now - handler.started_at >= self._handling_times[robot] - 1e-9:
            handler.working_on, handler.finished = None, transfer
            if is_in_reach and self._move_load(handler, transfer):
                self.handovers.append(Handover(now, transfer.action, transfer.order, robot))

    def cut_power(self, robot: str) -> None:
        """The handler forgets what it was doing, and the load stays where it was."""
        self._handlers[robot] = _Handler(self.carried_by(robot))

    def _move_load(self, handler: _Handler, transfer: Transfer) -> bool:
        if transfer.action is Action.DROP:
            moved, handler.load = handler.load is not None, None
            return moved
        if handler.load is not None or self.waiting.get(transfer.order) != transfer.station:
            return False
        del self.waiting[transfer.order]
        handler.load = transfer.order
        return True

    def _handler(self, robot: str) -> _Handler:
        if robot not in self._handlers:
            self._handlers[robot] = _Handler()
        return self._handlers[robot]
