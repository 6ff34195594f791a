"""What a robot heads for of its own choice: an open order, a charger, or a place to rest."""

from collections.abc import Mapping
from random import Random

import numpy as np

from agv_comms.mesh import Mesh
from agv_core.order import Order
from agv_swarm.allocation.colony import Plan
from agv_swarm.allocation.costing import Demands
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.allocation.district import EVERYWHERE, District
from agv_swarm.allocation.explanations import explain_choice
from agv_swarm.allocation.parking import Parking
from agv_swarm.commands.duty import NOWHERE, Duty
from agv_swarm.coverage import Coverage
from agv_swarm.energy import Energy
from agv_swarm.fleet import Member, Status
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Entry
from agv_swarm.roadmap import Roadmap
from agv_swarm.topics import Topic
from agv_swarm.traffic.pilot import Pilot
from agv_swarm.traffic.trip import Goal

RESETTLING = 32  # robots of a district, at most, that think again in a round about where to rest


class Agenda:
    def __init__(
        self,
        roadmap: Roadmap,
        mesh: Mesh,
        book: OrderBook,
        members: Mapping[int, Member],
        pilot: Pilot,
        duty: Duty,
        rng: Random,
    ) -> None:
        robot = mesh.identity.id
        self.target: Entry | None = None  # an open order, which anyone may still take over
        self.dispatcher = Dispatcher(robot, roadmap, np.random.default_rng(rng.getrandbits(64)))
        self.parking = Parking(robot, roadmap, pilot.others)
        self.coverage = Coverage(mesh, book)
        self.energy = Energy(robot, roadmap)
        self._robot = robot
        self._roadmap = roadmap
        self._mesh = mesh
        self._book = book
        self._pilot = pilot
        self._duty = duty
        self._rng = rng
        self._district = District(robot, roadmap, members)
        self._reason: str | None = None  # why it is the one to go to its target
        self._bid_for: Entry | None = None
        self._bay: int | None = None
        self._charger: int | None = None
        self._sits_out = False
        self._has_news = False  # that may change what it should be heading for
        book.on_arrival = self._hear_order
        mesh.subscribe(Topic.PLAN, Plan, lambda now, origin, plan: self.dispatcher.hear(plan))

    @property
    def resting_place(self) -> int | None:
        return self._bay if self._charger is None else self._charger

    def rest(self) -> Goal | None:
        """Where to go with no work. The way to a charger is as pressing as work, when the battery is low."""
        if (stop := self.resting_place) is None:
            return None
        is_pressing = stop == self._charger and self.energy.is_low and self._pilot.track.frontier != stop
        return Goal(stop, is_pressing, self._roadmap.bay_headings.get(stop))

    def bid(self, now: float) -> None:
        """For the target, when the time has come."""
        if (target := self.target) and self._duty.takes_orders:
            holds_pickup = self._pilot.has_claimed(self._roadmap.stations[target.order.pickup])
            if self.coverage.should_bid(now, target, holds_pickup):
                self._book.bid(target, self._reason)
                self._bid_for = target

    def is_out_of_date(self, is_busy: bool) -> bool:
        if self.target and self._book.open.get(self.target.order.id) is not self.target:
            return True
        return not is_busy and (self._has_news or self.dispatcher.is_contradicted)

    def takes_round(self) -> bool:
        """A district has so many colonies at work on one plan that each takes only every other round."""
        self._sits_out = self._district.area is not EVERYWHERE and not self._sits_out
        return not self._sits_out

    def revise(self, now: float, present_since: float, is_busy: bool, may_work: bool, is_round: bool) -> None:
        """A robot that `is_busy` with an order that it has been awarded only helps the others to plan."""
        self._district.redraw(now, present_since)
        fleet, had_work = self._district.fleet(present_since), self.resting_place is None
        is_free, self._has_news = may_work and not is_busy, False
        choice = self._dispatch(now, fleet, is_round) if is_free or is_round else None
        if self._awaits_award(now):
            choice = self.target
        if choice and is_free and choice is not self.target:
            self._reason = explain_choice(choice.order, self._robot, fleet, self._roadmap)
        self.target = choice if is_free else None
        if is_busy or self.target or not self._pilot.intent or self._duty.is_paused:
            self._bay = self._charger = None
        elif had_work or (is_round and self._rng.random() * len(fleet) < RESETTLING):
            self._choose_rest(now, fleet)

    def hear_status(self, status: Status) -> None:
        if self.target and status.order == self.target.order.id:
            self._has_news = True

    def _awaits_award(self, now: float) -> bool:
        """A bid cannot be withdrawn, so a robot that left for another order would only have to come back."""
        target, book = self.target, self._book
        if target is None or target is not self._bid_for:
            return False
        return book.open.get(target.order.id) is target and book.can_be_decided(now, target)

    def _dispatch(self, now: float, fleet: Mapping[int, Status], is_round: bool) -> Entry | None:
        book = self._book
        available = self._district.available(now, fleet, book.open)
        orders = self._duty.within_reach(self._district.orders(now, book.to_be_served(now)))
        demands = Demands(orders, book.ages.all(), book.latest_serial)
        choice = self.dispatcher.choose(available, demands, is_round)
        if plan := self.dispatcher.take_plan():
            self._mesh.share(Topic.PLAN, plan)
        return choice

    def _choose_rest(self, now: float, fleet: Mapping[int, Status]) -> None:
        frontier, unfit = self._pilot.track.frontier, self._duty.unfit_to_rest_at()
        self._charger = self.energy.choose_charger(frontier, self._charger, fleet, unfit)
        if self._charger is None:
            area = NOWHERE if self._duty.is_evacuating else self._district.area
            bay = self.parking.choose(frontier, self._bay, fleet, self.coverage.dark_bays.union(unfit), area)
            self._bay = self.coverage.resting_place(now, frontier, bay)
        else:
            self._bay = None

    def _hear_order(self, order: Order) -> None:
        if (pickup := self._roadmap.stations.get(order.pickup)) is not None:
            self._has_news |= self._district.area.contains(self._roadmap.stops[pickup])
            self.parking.demand.note(pickup)
