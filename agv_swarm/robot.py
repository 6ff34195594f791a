"""A robot's peer: it chooses orders, serves them, and finds its way among the others."""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from agv_comms.store import Writes
from agv_core.order import Order
from agv_core.ports import BatteryStatus, Course, DriveStatus, HandlerStatus, Transfer
from agv_swarm.allocation.colony import Plan
from agv_swarm.allocation.costing import Demands
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.allocation.district import District
from agv_swarm.allocation.explanations import explain_choice
from agv_swarm.allocation.hold_ups import HoldUps
from agv_swarm.allocation.parking import Parking
from agv_swarm.allocation.travel import LONGEST
from agv_swarm.coverage import Coverage
from agv_swarm.editions.changeover import Changeover
from agv_swarm.editions.settling import carry_over_silent, settling_place
from agv_swarm.energy import Energy
from agv_swarm.fleet import Abilities, Activity, Availability, Member, Status
from agv_swarm.orders.carrier import Carrier, Phase
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.peer import BasePeer, Output
from agv_swarm.roadmap import Roadmap
from agv_swarm.topics import Topic
from agv_swarm.traffic.intent import MAX_HOLDS
from agv_swarm.traffic.pilot import Pilot
from agv_swarm.traffic.trip import Goal

ROUND_PERIOD = 0.8, 1.1  # s between rounds of the colony, at random, so that robots build on each other's plans
RESETTLING = 32  # robots of a district, at most, that think again in a round about where to rest
SETTLED_AFTER = 2.0  # s for which a robot has headed for an order, when it tells all of a large fleet


class RobotOutput(NamedTuple):
    frames: list[bytes]
    writes: Writes  # to commit before the frames are sent, and before the vehicle is told anything
    course: Course
    transfer: Transfer | None


class RobotPeer(BasePeer):
    def __init__(self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, roadmap: Roadmap) -> None:
        super().__init__(name, key, disk, rng)
        self.changeover = Changeover(roadmap, self.blobs, self.store)
        self._rng = rng
        self._abilities = Abilities.of(roadmap.vehicle)
        self._carrier = Carrier(self.identity.id, self.orders, self.store)
        self._hold_ups = HoldUps(roadmap.vehicle)
        self._reason: str | None = None  # why it is the one to go to its target
        self._round_at = -math.inf
        self._tell_all_at = math.inf
        self._has_news = False  # that may change what it should be heading for
        self._take_up(roadmap)
        self.orders.on_arrival = self._hear_order
        self.mesh.subscribe(Topic.PLAN, Plan, lambda now, origin, plan: self.dispatcher.hear(plan))

    def _take_up(self, roadmap: Roadmap) -> None:
        """Start all that goes by one roadmap's places."""
        robot = self.identity.id
        self.roadmap = roadmap
        self.pilot = Pilot(roadmap, self.mesh, self._lookout, self._rng)
        self.dispatcher = Dispatcher(robot, roadmap, np.random.default_rng(self._rng.getrandbits(64)))
        self.parking = Parking(robot, roadmap, self.pilot.others)
        self._district = District(robot, roadmap, self.fleet)
        self._coverage = Coverage(self.mesh, self.orders)
        self._energy = Energy(robot, roadmap)
        self._target: Entry | None = None  # an open order, which anyone may still take over
        self._bay: int | None = None
        self._charger: int | None = None

    @property
    def status(self) -> Status | None:
        """What it last told the fleet."""
        member = self.fleet.get(self.identity.id)
        return member.status if member else None

    def step(
        self, now: float, drive: DriveStatus, handler: HandlerStatus, battery: BatteryStatus | None = None
    ) -> RobotOutput:
        """Call ten times a second."""
        if self.changeover.is_pending:
            self._change_over(now, drive)
        if self.changeover.is_restoring:
            return RobotOutput(*self._flush(now), Course(), None)
        station, goal = self._carrier.station, self._goal()
        self._carrier.step(handler, is_at_station=station is not None and self._stands_at(station, drive))
        self._energy.note(battery)
        self._hold_ups.note(now, (self.pilot.track.holds, station), has_work=goal is not None and goal.is_work)
        is_round, has_moved_on = now >= self._round_at, station != self._carrier.station
        if is_round or has_moved_on:
            self.fleet[self.identity.id] = Member(self._describe(drive), now)
            self._coverage.note(now, self.pilot.track.frontier, station if self._carrier.transfer else None)
        target = self._target
        if target and self._coverage.should_bid(now, target, self._holds(target.order.pickup)):
            self.orders.bid(target, self._reason)
        if is_round or has_moved_on or self._should_think_again():
            self._choose_work(now, is_round)
        course = self.pilot.step(now, drive, self._goal(), is_handling=self._carrier.transfer is not None)
        if target is not self._target:
            self._tell_all_at = now + SETTLED_AFTER if self._target else math.inf
        if self.pilot.roll_call.take_rumour() or self.changeover.take_news():
            self._tell_all_at = now
        if is_round or has_moved_on or target is not self._target or goal != self._goal() or self._tell_all_at == now:
            self._publish(now, self._describe(drive))
        if is_round:
            self._round_at = now + self._rng.uniform(*ROUND_PERIOD)
        return RobotOutput(*self._flush(now), course, self._carrier.transfer)

    def leave(self, now: float) -> Output:
        """Say that the robot is shutting down, so that the others take over its plans at once."""
        if self.status:
            self._tell_all_at = now
            self._publish(now, self.status._replace(activity=Activity.LEFT, availability=None))
        return self._flush(now)

    def _change_over(self, now: float, drive: DriveStatus) -> None:
        old, pilot, since = self.roadmap, self.pilot, self._present_since(now)
        present = (status for robot, (status, time) in self.fleet.items() if time > since and robot != self.identity.id)
        new = self.changeover.step(
            now,
            others=(status.edition for status in present if status.activity is not Activity.LEFT),
            orders=(entry.order for entry in self.orders.unfinished.values()),
            stop=None if self._carrier.transfer else pilot.standing_at(drive),
            is_held=pilot.hears_a_stranger(now) or not pilot.track.holds,
        )
        if new:
            self._take_up(new)
            carry_over_silent(old, pilot.others, new, self.pilot.others)

    def _holds(self, station: str) -> bool:
        return station in self.roadmap.stations and self.pilot.has_claimed(self.roadmap.stations[station])

    def _stands_at(self, station: str, drive: DriveStatus) -> bool:
        is_there = self._holds(station) and self.pilot.track.is_standing and not drive.speed and not drive.lost
        return is_there and self.roadmap.site.stations[station].heading in (None, self.pilot.berth.docked_at)

    def _goal(self) -> Goal | None:
        if (common := self.changeover.common_stops) is not None:
            return Goal(settling_place(self.roadmap, self.pilot.track.frontier, common, self.pilot.others), False)
        station = self._carrier.station or (self._target.order.pickup if self._target else None)
        if station in self.roadmap.stations:
            return Goal(self.roadmap.stations[station], True, self.roadmap.site.stations[station].heading)
        if self._charger is not None:  # the way there is as pressing as work, when the battery is low
            is_pressing = self._energy.is_low and self.pilot.track.frontier != self._charger
            return Goal(self._charger, is_pressing, self.roadmap.bay_headings.get(self._charger))
        return None if self._bay is None else Goal(self._bay, False, self.roadmap.bay_headings.get(self._bay))

    def _should_think_again(self) -> bool:
        if self._target and self.orders.open.get(self._target.order.id) is not self._target:
            return True
        return not self._carrier.station and (self._has_news or self.dispatcher.is_contradicted)

    def _choose_work(self, now: float, is_round: bool) -> None:
        self._district.redraw(now, self._present_since(now))
        fleet, had_work = self._district.fleet(self._present_since(now)), self._bay is None and self._charger is None
        is_free = not self._carrier.station and not self._carrier.has_stray_load
        self._has_news = False
        self._set_target(self._dispatch(now, fleet, is_round) if is_free or is_round else None, is_free, fleet)
        if self._carrier.station or self._target or not self.pilot.intent:
            self._bay = self._charger = None
        elif had_work or (is_round and self._rng.random() * len(fleet) < RESETTLING):
            frontier = self.pilot.track.frontier
            self._charger = self._energy.choose_charger(frontier, self._charger, fleet)
            self._bay = self._choose_bay(now, frontier, fleet) if self._charger is None else None

    def _choose_bay(self, now: float, frontier: int, fleet: Mapping[int, Status]) -> int | None:
        bay = self.parking.choose(frontier, self._bay, fleet, self._coverage.dark_bays, self._district.area)
        return self._coverage.resting_place(now, frontier, bay)

    def _dispatch(self, now: float, fleet: Mapping[int, Status], is_round: bool) -> Entry | None:
        book = self.orders
        available = self._district.available(now, fleet, book.open)
        demands = Demands(self._district.orders(now, book.to_be_served(now)), book.ages.all(), book.latest_serial)
        choice = self.dispatcher.choose(available, demands, is_round)
        if plan := self.dispatcher.take_plan():
            self.mesh.share(Topic.PLAN, plan)
        return choice

    def _set_target(self, choice: Entry | None, is_free: bool, fleet: Mapping[int, Status]) -> None:
        if choice and is_free and choice is not self._target:
            self._reason = explain_choice(choice.order, self.identity.id, fleet, self.roadmap)
        self._target = choice if is_free else None

    def _describe(self, drive: DriveStatus) -> Status:
        carrier, (x, y, yaw) = self._carrier, drive.pose
        stray_load = "it has a load that belongs to no order" if carrier.has_stray_load else None
        trouble = stray_load or self.pilot.trouble or self._energy.trouble
        orders = [
            *([carrier.job.order] if carrier.job else []),
            *carrier.awards,
            *([self._target.order] if self._target else []),
        ]
        if trouble:
            activity = Activity.STUCK
        elif carrier.job:
            activity = Activity.DELIVERING if carrier.job.phase is Phase.CARRYING else Activity.HANDLING
        else:
            activity = Activity.FETCHING if orders else Activity.IDLE
        intent, edition = self.pilot.intent, self.changeover.progress
        if intent:  # cut to fit a frame
            intent = intent._replace(
                route=intent.route[: MAX_HOLDS if edition and edition.reason else None], unanswered=()
            )
        return Status(
            self.identity.name,
            self.mesh.neighbours.next_number,
            round(1000 * x),
            round(1000 * y),
            round(1000 * yaw),
            activity,
            orders[0].id if orders else None,
            trouble,
            self._availability() if self.pilot.intent and not trouble else None,
            self._bay if self._charger is None else self._charger,
            intent,
            self._energy.charge,
            drive.level,
            edition,
        )

    def _availability(self) -> Availability | None:
        roadmap, job = self.roadmap, self._carrier.job
        stations = [station for order in self._carrier.awards for station in (order.pickup, order.dropoff)]
        if job:
            stations[:0] = [job.order.pickup] * (job.phase is Phase.LIFTING) + [job.order.dropoff]
        stop = self.pilot.track.frontier
        delay = sum(roadmap.moves[place].duration for place in self.pilot.track.holds if place in roadmap.moves)
        for station in stations:
            if station not in roadmap.stations:
                return None
            delay += roadmap.times_to(roadmap.stations[station])[stop] + roadmap.visit_time
            stop = roadmap.stations[station]
        target = tag(self._target.order.id) if self._target and not stations else None
        delay = min(10 * (delay + self._hold_ups.allowance), LONGEST)
        return Availability(stop, round(delay), target, bool(stations), self._abilities, self._energy.endurance)

    def _publish(self, now: float, status: Status) -> None:
        self.fleet[self.identity.id] = Member(status, now)
        self.mesh.announce(now, Topic.STATUS, status, out_of_turn=now >= self._tell_all_at)
        if now >= self._tell_all_at:
            self._tell_all_at = math.inf

    def _hear_order(self, order: Order) -> None:
        if (pickup := self.roadmap.stations.get(order.pickup)) is not None:
            self._has_news |= self._district.area.contains(self.roadmap.stops[pickup])
            self.parking.demand.note(pickup)

    def _hear_status(self, now: float, robot: int, status: Status) -> None:
        if self._target and status.order == self._target.order.id:
            self._has_news = True
        if self.mesh.census.is_large and robot not in self.mesh.neighbours.table:
            self.pilot.others.forget(robot)
        elif status.intent:
            self.pilot.others.hear(now, robot, status.beacon, status.intent, by_beacon=False)
        super()._hear_status(now, robot, status)
