"""A robot's peer: it chooses orders, serves them, and finds its way among the others."""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from agv_comms.store import Writes
from agv_core.ports import BatteryStatus, Course, DriveStatus, HandlerStatus, Placement, Transfer
from agv_swarm.agenda import Agenda
from agv_swarm.allocation.hold_ups import HoldUps
from agv_swarm.allocation.travel import LONGEST
from agv_swarm.commands.duty import Duty
from agv_swarm.editions.changeover import Changeover
from agv_swarm.editions.settling import carry_over_silent, settling_place
from agv_swarm.fleet import Abilities, Activity, Availability, Member, Status
from agv_swarm.orders.carrier import Carrier, Phase
from agv_swarm.orders.entry import tag
from agv_swarm.peer import BasePeer, Output
from agv_swarm.roadmap import Roadmap
from agv_swarm.sensing.caution import Caution
from agv_swarm.topics import Topic
from agv_swarm.traffic.intent import MAX_HOLDS
from agv_swarm.traffic.pilot import Pilot
from agv_swarm.traffic.trip import Goal

ROUND_PERIOD = 0.8, 1.1  # s between rounds of the colony, at random, so that robots build on each other's plans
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
        self._round_at = -math.inf
        self._tell_all_at = math.inf
        self._take_up(roadmap)

    def _take_up(self, roadmap: Roadmap) -> None:
        """Start all that goes by one roadmap's places."""
        self.roadmap = roadmap
        self.pilot = Pilot(roadmap, self.mesh, self._lookout, self._rng)
        self._caution = Caution(roadmap, self.mesh, self.survey, self.pilot.others)
        self._duty = Duty(self.commands, self.mesh, roadmap, self.pilot)
        self.agenda = Agenda(roadmap, self.mesh, self.orders, self.fleet, self.pilot, self._duty, self._rng)

    @property
    def status(self) -> Status | None:
        """What it last told the fleet."""
        member = self.fleet.get(self.identity.id)
        return member.status if member else None

    @property
    def placement(self) -> Placement | None:
        """For the drive, while an operator sets its pose."""
        return self._duty.placement

    def step(
        self, now: float, drive: DriveStatus, handler: HandlerStatus, battery: BatteryStatus | None = None
    ) -> RobotOutput:
        """Call ten times a second."""
        if self.changeover.is_pending:
            self._change_over(now, drive)
        if self.changeover.is_restoring:
            return RobotOutput(*self._flush(now), Course(), None)
        if is_commanded := self._duty.step(now, drive):
            self._round_at = now
        station, goal = self._carrier.station, self._goal()
        self._carrier.step(handler, is_at_station=station is not None and self._stands_at(station, drive))
        if not self._duty.takes_orders:
            self._carrier.hand_back("its robot was taken out of service")
        elif self._carrier.job and self._carrier.awards:
            self._carrier.hand_back("its robot had begun another order by the time that its bid was settled")
        self._carrier.note_trouble(now, self.status.trouble if self.status else None)
        agenda = self.agenda
        agenda.energy.note(battery)
        self._hold_ups.note(now, (self.pilot.track.holds, station), has_work=goal is not None and goal.is_work)
        is_round, has_moved_on = now >= self._round_at, station != self._carrier.station
        if is_round or has_moved_on:
            self.fleet[self.identity.id] = Member(self._describe(drive), now)
            agenda.coverage.note(now, self.pilot.track.frontier, station if self._carrier.transfer else None)
        target, is_busy = agenda.target, self._next_station() is not None
        agenda.bid(now)
        if is_commanded or has_moved_on or (is_round and agenda.takes_round()) or agenda.is_out_of_date(is_busy):
            may_work = self._duty.takes_orders and not self._carrier.station and not self._carrier.trouble
            agenda.revise(now, self._present_since(now), is_busy, may_work, is_round)
        course = self.pilot.step(now, drive, self._goal(), is_handling=self._carrier.transfer is not None)
        course = self._caution.step(now, drive, course)
        if target is not agenda.target:
            self._tell_all_at = now + SETTLED_AFTER if agenda.target else math.inf
        if self.pilot.roll_call.take_rumour() or self.changeover.take_news():
            self._tell_all_at = now
        if is_round or has_moved_on or target is not agenda.target or goal != self._goal() or self._tell_all_at == now:
            self._publish(now, self._describe(drive))
        if is_round:
            self._round_at = now + self._rng.uniform(*ROUND_PERIOD)
        return RobotOutput(*self._flush(now), course, self._carrier.transfer)

    def leave(self, now: float) -> Output:
        """Say that the robot is shutting down, so that the others take over its plans at once."""
        self._carrier.hand_back("its robot was shut down")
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
            is_held=pilot.hears_a_stranger(now) or not pilot.track.holds or pilot.is_paused,
        )
        if new:
            self._take_up(new)
            carry_over_silent(old, pilot.others, new, self.pilot.others)

    def _stands_at(self, station: str, drive: DriveStatus) -> bool:
        if self._duty.is_paused or self._duty.is_evacuating:
            return False
        holds = station in self.roadmap.stations and self.pilot.has_claimed(self.roadmap.stations[station])
        is_there = holds and self.pilot.track.is_standing and not drive.speed and not drive.lost
        return is_there and self.roadmap.site.stations[station].heading in (None, self.pilot.berth.docked_at)

    def _next_station(self) -> str | None:
        """The carrier's, unless an operator keeps the robot from it."""
        station = self._carrier.station
        return station if station and (self._carrier.transfer or self._duty.lets_go_to(station)) else None

    def _goal(self) -> Goal | None:
        if (common := self.changeover.common_stops) is not None:
            return Goal(settling_place(self.roadmap, self.pilot.track.frontier, common, self.pilot.others), False)
        station = self._next_station() or (self.agenda.target.order.pickup if self.agenda.target else None)
        if station in self.roadmap.stations:
            return Goal(self.roadmap.stations[station], True, self.roadmap.site.stations[station].heading)
        return self.agenda.rest()

    def _describe(self, drive: DriveStatus) -> Status:
        carrier, (x, y, yaw) = self._carrier, drive.pose
        trouble = (
            carrier.trouble or self.pilot.trouble or self.agenda.energy.trouble or self._duty.trouble(carrier.station)
        )
        orders = [
            *([carrier.job.order] if carrier.job else []),
            *carrier.awards,
            *([self.agenda.target.order] if self.agenda.target else []),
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
            self._availability() if self.pilot.intent and not trouble and self._duty.takes_orders else None,
            self.agenda.resting_place,
            intent,
            self.agenda.energy.charge,
            drive.level,
            edition,
            self.commands.digest,
            drive.lost,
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
        target = tag(self.agenda.target.order.id) if self.agenda.target and not stations else None
        delay = min(10 * (delay + self._hold_ups.allowance), LONGEST)
        return Availability(stop, round(delay), target, bool(stations), self._abilities, self.agenda.energy.endurance)

    def _publish(self, now: float, status: Status) -> None:
        self.fleet[self.identity.id] = Member(status, now)
        self.mesh.announce(now, Topic.STATUS, status, out_of_turn=now >= self._tell_all_at)
        if now >= self._tell_all_at:
            self._tell_all_at = math.inf

    def _hear_status(self, now: float, robot: int, status: Status) -> None:
        self.agenda.hear_status(status)
        if self.mesh.census.is_large and robot not in self.mesh.neighbours.table:
            self.pilot.others.forget(robot)
        elif status.intent:
            self.pilot.others.hear(now, robot, status.beacon, status.intent, by_beacon=False)
        super()._hear_status(now, robot, status)
