"""The part of a large fleet, and of its orders, that one robot plans for. In a small fleet, that is all of both."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from agv_core.geometry import Point
from agv_core.order import Order
from agv_swarm.fleet import Availability, Member, Status
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import Roadmap

MOST_ROBOTS = 64
SPREAD = 2.0  # m/s at which an order that waits comes into the view of robots further off
REDRAW_PERIOD = 3.5  # s
FRESH_FOR = 1.5  # s for which a status is taken as it stands, so that neighbours work on the same numbers


class Area(NamedTuple):
    centre: Point = (0.0, 0.0)
    radius: float = math.inf

    def contains(self, point: Point) -> bool:
        return math.dist(self.centre, point) <= self.radius


EVERYWHERE = Area()


class District:
    def __init__(self, robot: int, roadmap: Roadmap, members: Mapping[int, Member]) -> None:
        self.area = EVERYWHERE
        self._robot = robot
        self._roadmap = roadmap
        self._members = members
        self._pickups = {name: roadmap.stops[stop] for name, stop in roadmap.stations.items()}
        self._robots: list[int] | None = None  # none: all
        self._sought_outside: set[int | None] = set()  # the tags of the orders that robots further off are heading for
        self._redraw_at = -math.inf
        self._is_redrawn = False  # since the orders were judged
        self._first_seen: dict[str, float] = {}
        self._judged: set[str] = set()
        self._hidden: set[str] = set()

    def redraw(self, now: float, present_since: float) -> None:
        """Round this robot's own latest status."""
        if len(self._members) <= MOST_ROBOTS or now < self._redraw_at:
            return
        self.area, self._sought_outside, self._redraw_at = EVERYWHERE, set(), now + REDRAW_PERIOD
        self._is_redrawn = True
        own = self._members[self._robot].status
        present = {robot: status for robot, (status, time) in self._members.items() if time > present_since}
        distances = [(math.hypot(status.x - own.x, status.y - own.y), robot) for robot, status in present.items()]
        nearest = sorted(distances)[:MOST_ROBOTS]
        self._robots = [robot for _, robot in nearest]
        if len(present) > MOST_ROBOTS:
            self.area = Area(own.pose.point, nearest[-1][0] / 1000)
            outside = present.keys() - set(self._robots)
            self._sought_outside = {free.target for robot in outside if (free := present[robot].availability)}

    def fleet(self, present_since: float) -> dict[int, Status]:
        members = ((robot, self._members[robot]) for robot in self._robots or self._members)
        return {
            robot: status for robot, (status, time) in members if time > present_since and status.fits(self._roadmap)
        }

    def available(
        self, now: float, fleet: Mapping[int, Status], orders: Mapping[str, Entry]
    ) -> dict[int, Availability]:
        """Far robots are heard seldom, so their time is counted down, and what they headed for may be gone."""
        available = {}
        for robot, status in fleet.items():
            free, age = status.availability, now - self._members[robot].heard_at - FRESH_FOR
            if free and age <= 0:
                available[robot] = free
            elif free and (free.target is None or status.order in orders):
                available[robot] = free._replace(delay=max(free.delay - round(10 * age), 0))
        return available

    def orders(self, now: float, entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
        """Those in its area, and those further off that have waited with nobody heading for them."""
        if self.area is EVERYWHERE:
            return entries
        if self._is_redrawn:
            self._first_seen = {order: time for order, time in self._first_seen.items() if order in entries}
            self._judged, self._hidden, self._is_redrawn = set(), set(), False
        for order in entries.keys() - self._judged:
            self._judged.add(order)
            if not self._is_in_view(now - self._first_seen.setdefault(order, now), entries[order].order):
                self._hidden.add(order)
        return {order: entry for order, entry in entries.items() if order not in self._hidden}

    def _is_in_view(self, waited: float, order: Order) -> bool:
        centre, radius = self.area
        beyond = math.dist(centre, self._pickups.get(order.pickup, centre)) - radius
        return beyond <= 0 or (beyond <= SPREAD * waited and tag(order.id) not in self._sought_outside)
