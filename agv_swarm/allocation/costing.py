"""From the open orders and what the robots have published, to the numbers that the colony works on."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Ints
from agv_swarm.allocation.plans import END, LATENESS, NEVER, ORDER, ROBOT, USUAL_PACE, Problem, Records
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Abilities, Availability
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import Roadmap

HORIZON = 60  # orders in a plan. Longer plans are overtaken by events, and leave less search for what comes first.
DEPTHS = 2, 8  # the least and the most orders that a row has room for
USUAL_WEIGHT = 100
HEAVIEST = 10**6
FORESIGHT = USUAL_WEIGHT  # a robot's work is taken to delay one order that is yet to come
PATIENCE = 8  # an order weighs double once this many have come after it, for each open order and robot
LONGEST_PATIENCE = 4000  # or this many in all
LOOK_AHEAD = 1200  # tenths of a second before its earliest start from which an order is planned
DUE_MARGIN = 0.75  # of the time left, since travel times leave traffic out
PLANNED = 2**48  # a prize so large that no plan leaves out an order that it has room for
SWITCHING = 0.5  # s, besides a halt
MOST_KINDS = 62

FACTS = np.dtype([(name, "i8") for name in ("serial", "priority", "reach", "pickup_gate", "dropoff_gate")])


class Demands(NamedTuple):
    """The open orders."""

    entries: Mapping[str, Entry]
    ages: Mapping[str, float]  # s, for those with a due time or an earliest start
    latest_serial: int


class Gate(NamedTuple):
    """What takes one robot at a time: a station, with the whole of any dead end that it is in."""

    place: int
    occupancy: int  # tenths of a second a visit


class Costing:
    def __init__(self, roadmap: Roadmap) -> None:
        self.entries: list[Entry] = []  # of the latest problem's orders
        self._roadmap = roadmap
        self._travel = travel_on(roadmap)
        self._gate = cache(self._find_gate)
        self._own = Abilities.of(roadmap.vehicle)
        self._kinds = {self._own: 1}
        self._known: dict[str, tuple[Entry, bytes]] = {}
        self._edition = self._travel.edition
        self._switching = round(10 * (SWITCHING + roadmap.visit_time - roadmap.vehicle.handling_time))

    def problem(self, fleet: Mapping[int, Availability], demands: Demands) -> Problem | None:
        """None if no robot has anything to plan for."""
        self._travel.make_room()
        if self._edition != self._travel.edition:
            self._known, self._edition = {}, self._travel.edition
        rows = sorted(self._robot(robot, free) for robot, free in fleet.items())
        robots = _records(np.array(rows, np.int64), ROBOT)
        orders, facts = self._orders(demands, int(np.bitwise_or.reduce(robots["kind"])))
        if not len(orders):
            return None
        depth = min(max(HORIZON // len(robots), DEPTHS[0]), DEPTHS[1])
        orders["work"] += self._queueing(fleet, orders, facts)
        orders["weight"] = _weights(facts, demands.latest_serial, len(robots))
        costs, backlog_weight = _backlog(orders, int(facts["reach"].max()), depth * len(robots), len(robots))
        orders["prize"] = PLANNED + costs
        return Problem(self._travel.table, robots, orders, depth, backlog_weight, FORESIGHT, self._switching)

    def _robot(self, robot: int, free: Availability) -> tuple[int, ...]:
        if free.abilities not in self._kinds and len(self._kinds) < MOST_KINDS:
            self._kinds[free.abilities] = 1 << len(self._kinds)
            self._known = {}
        target = END if free.target is None else free.target
        pace = USUAL_PACE * self._own.speed // free.abilities.speed
        endurance = NEVER - 1 if free.endurance is None else free.endurance
        return robot_tag(robot), free.stop, free.delay, target, pace, self._kinds.get(free.abilities, 0), endurance

    def _orders(self, demands: Demands, kinds: int) -> tuple[Records, Records]:
        known = self._known
        self._known = {
            name: held if (held := known.get(name)) and held[0] is entry else (entry, self._describe(entry))
            for name, entry in demands.entries.items()
        }
        entries = list(demands.entries.values())
        rows = np.frombuffer(bytearray().join(row for _, row in self._known.values()), np.int64)
        rows = rows.reshape(-1, (ORDER.itemsize + FACTS.itemsize) // 8)
        own, other = np.hsplit(rows, [ORDER.itemsize // 8])
        orders, facts = _records(own, ORDER), _records(other, FACTS)
        if demands.ages:
            ages = np.array([10 * demands.ages.get(name, 0.0) for name in demands.entries], np.int64)
            orders["ready"] = np.maximum(orders["ready"] - ages, 0)
            orders["due"] = DUE_MARGIN * np.maximum(orders["due"] - ages, 0)
        kept = np.flatnonzero((orders["kinds"] & kinds != 0) & (orders["ready"] <= LOOK_AHEAD))
        kept = kept[np.argsort(orders["tag"][kept], kind="stable")]
        self.entries = [entries[index] for index in kept.tolist()]
        return orders.take(kept), facts.take(kept)

    def _describe(self, entry: Entry) -> bytes:
        """What does not change while an order waits: its `ORDER` as if it had just come, and its `FACTS`."""
        order, stations, travel = entry.order, self._roadmap.stations, self._travel
        if order.pickup not in stations or order.dropoff not in stations:
            return bytes(ORDER.itemsize + FACTS.itemsize)  # which suits no kind of robot
        pickup, dropoff = stations[order.pickup], stations[order.dropoff]
        work = travel.work(pickup, dropoff)
        kinds = sum(
            bit
            for abilities, bit in self._kinds.items()
            if abilities.suit(order) and abilities.reach(order, self._roadmap)
        )
        due = NEVER if order.due is None else 10 * order.due
        fixed = tag(order.id), travel.row(pickup), dropoff, work, travel.to_charger(dropoff), kinds
        gates = self._gate(pickup).place, self._gate(dropoff).place
        facts = entry.serial, order.priority, travel.longest[pickup], *gates
        return np.array([*fixed, 0, 10 * order.earliest, due, 0, *facts], np.int64).tobytes()

    def _queueing(self, fleet: Mapping[int, Availability], orders: Records, facts: Records) -> Ints:
        """The wait to expect at an order's two stations, for the robots that are taking loads there."""
        gates = np.array([self._gate(free.stop) for free in fleet.values() if free.is_busy], np.int64).reshape(-1, 2)
        return _queue_waits(gates, orders, facts)

    def _find_gate(self, stop: int) -> Gate:
        roadmap = self._roadmap
        way_out = roadmap.way_out(stop)
        seconds = roadmap.visit_time + 2 * sum(roadmap.moves[move].duration for move in way_out)
        return Gate(way_out[-1] if way_out else stop, round(10 * seconds))


@kernel
def _queue_waits(gates: Ints, orders: Records, facts: Records) -> Ints:
    waits = np.zeros(len(orders), np.int64)
    for place, occupancy in gates:
        for order in range(len(orders) if occupancy else 0):
            visits = (facts[order]["pickup_gate"] == place) + (facts[order]["dropoff_gate"] == place)
            if visits:  # the robot is there at the wrong moment with a chance of its stay over the length of a trip
                waits[order] += visits * occupancy**2 // max(orders[order]["work"], occupancy)
    return waits


def robot_tag(robot: int) -> int:
    """Enough of a robot's id for plans, where a mix-up costs only time."""
    return robot & 0xFFFFFFFF


def _records(rows: Ints, kind: np.dtype[np.void]) -> Records:
    return rows.flatten().view(kind)


def _weights(facts: Records, latest_serial: int, robots: int) -> Ints:
    """Each step of priority doubles a weight. Being passed over raises it beyond any priority, so none starves."""
    passed_over = (latest_serial - facts["serial"]) / min(PATIENCE * (len(facts) + robots), LONGEST_PATIENCE)
    return np.minimum(USUAL_WEIGHT * 2.0 ** facts["priority"] * (1 + passed_over**3), HEAVIEST).astype(np.int64)


def _backlog(orders: Records, reach: int, room: int, robots: int) -> tuple[Ints, int]:
    """What each order would cost if it waited until after the plan, and the weight that waits behind each robot.

    The backlog is taken to be one queue that goes by Smith's rule, up to `reach` away from where the plan ends.
    """
    if len(orders) <= room:
        return np.zeros(len(orders), np.int64), 0
    queue = np.argsort(orders["work"] / orders["weight"], kind="stable")
    work, weights, due = (orders[field][queue] for field in ("work", "weight", "due"))
    work_ahead, weight_behind = np.cumsum(work) / robots, (weights.sum() - np.cumsum(weights)) / robots
    work_ahead[:room], weight_behind[:room] = work_ahead[room - 1], weight_behind[room - 1]
    finish = work_ahead + reach + work
    costs = np.empty(len(orders))
    costs[queue] = weights * (finish + LATENESS * np.maximum(finish - due, 0)) + work * weight_behind
    return np.minimum(costs, PLANNED).astype(np.int64), int(weight_behind[0])
