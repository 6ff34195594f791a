"""A robot's peer: it chooses orders, serves them, and finds its way among the others."""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from agv_comms.store import Writes
from agv_comms.witnesses import PRESENT_FOR
from agv_core.ports import Course, DriveStatus, HandlerStatus, Transfer
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.allocation.parking import Parking
from agv_swarm.fleet import Activity, Availability, Member, Status
from agv_swarm.orders.carrier import Carrier, Phase
from agv_swarm.orders.entry import Entry, Stage, tag
from agv_swarm.peer import BasePeer, Output
from agv_swarm.roadmap import Roadmap
from agv_swarm.topics import Topic
from agv_swarm.traffic.pilot import Pilot
from agv_swarm.traffic.trip import Goal

ROUND_PERIOD = 1.0  # s between rounds of the colony, and between reports to the fleet


class RobotOutput(NamedTuple):
    frames: list[bytes]
    writes: Writes  # to commit before the frames are sent, and before the vehicle is told anything
    course: Course
    transfer: Transfer | None


class RobotPeer(BasePeer):
    def __init__(self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, roadmap: Roadmap) -> None:
        super().__init__(name, key, disk, rng)
        self.pilot = Pilot(roadmap, self.mesh, rng)
        self._roadmap = roadmap
        self._carrier = Carrier(self.identity.id, self.orders, self.store)
        self._dispatcher = Dispatcher(roadmap, self.mesh, np.random.default_rng(rng.getrandbits(64)))
        self._parking = Parking(self.identity.id, roadmap, self.pilot.others)
        self._target: Entry | None = None  # an open order, which anyone may still take over
        self._bay: int | None = None
        self._round_at = -math.inf

    @property
    def status(self) -> Status | None:
        """What it last told the fleet."""
        member = self.fleet.get(self.identity.id)
        return member.status if member else None

    def step(self, now: float, drive: DriveStatus, handler: HandlerStatus) -> RobotOutput:
        """Call ten times a second."""
        station = self._carrier.station
        self._carrier.step(handler, is_at_station=station is not None and self._stands_at(station, drive))
        is_new_round = now >= self._round_at or station != self._carrier.station or self._has_lost_target()
        if is_new_round:
            self._choose_work(now)
        course = self.pilot.step(now, drive, self._goal(), is_handling=self._carrier.transfer is not None)
        if self._target and self._holds(self._target.order.pickup):
            self.orders.bid(self._target)
        if is_new_round:
            self._round_at = now + ROUND_PERIOD
            self._publish(now, self._describe(drive))
        return RobotOutput(*self._flush(now), course, self._carrier.transfer)

    def leave(self, now: float) -> Output:
        """Say that the robot is shutting down, so that the others take over its plans at once."""
        if self.status:
            self._publish(now, self.status._replace(activity=Activity.LEFT, availability=None))
        return self._flush(now)

    def _holds(self, station: str) -> bool:
        return station in self._roadmap.stations and self.pilot.has_claimed(self._roadmap.stations[station])

    def _stands_at(self, station: str, drive: DriveStatus) -> bool:
        return self._holds(station) and self.pilot.track.is_standing and not drive.speed and not drive.lost

    def _has_lost_target(self) -> bool:
        return self._target is not None and self.orders.entries[self._target.order.id] is not self._target

    def _goal(self) -> Goal | None:
        station = self._carrier.station or (self._target.order.pickup if self._target else None)
        if station in self._roadmap.stations:
            return Goal(self._roadmap.stations[station], is_work=True)
        return None if self._bay is None else Goal(self._bay, is_work=False)

    def _choose_work(self, now: float) -> None:
        present = {robot: status for robot, (status, heard_at) in self.fleet.items() if now - heard_at < PRESENT_FOR}
        open_orders = (entry for entry in self.orders.unfinished.values() if self._can_be_served(now, entry))
        order = self._dispatcher.choose(present, open_orders, self.orders.latest_serial)
        is_free = not self._carrier.station and not self._carrier.has_stray_load
        self._target = self.orders.entries[order] if order and is_free else None
        is_idle = not self._carrier.station and not self._target and self.pilot.intent is not None
        self._bay = self._parking.choose(self.pilot.track.frontier, self._bay, present) if is_idle else None

    def _can_be_served(self, now: float, entry: Entry) -> bool:
        stations = self._roadmap.stations
        is_here = entry.order.pickup in stations and entry.order.dropoff in stations
        return entry.stage is Stage.OPEN and is_here and self.orders.can_be_decided(now, entry)

    def _describe(self, drive: DriveStatus) -> Status:
        carrier, (x, y, yaw) = self._carrier, drive.pose
        trouble = "it has a load that belongs to no order" if carrier.has_stray_load else self.pilot.trouble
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
            self._bay,
            self.pilot.intent,
        )

    def _availability(self) -> Availability | None:
        roadmap, job = self._roadmap, self._carrier.job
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
        return Availability(stop, int(10 * delay), tag(self._target.order.id) if self._target else None)

    def _publish(self, now: float, status: Status) -> None:
        self.fleet[self.identity.id] = Member(status, now)
        self.mesh.flood(Topic.STATUS, status)

    def _hear_status(self, now: float, robot: int, status: Status) -> None:
        if status.intent:
            self.pilot.others.hear(now, robot, status.beacon, status.intent, by_beacon=False)
        super()._hear_status(now, robot, status)
