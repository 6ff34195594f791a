"""One robot's part in traffic: a goal in, a course out."""

import math
from random import Random
from typing import NamedTuple

from agv_comms.mesh import Mesh
from agv_comms.neighbours import MAX_ECHOES, Beacon, short_id
from agv_comms.wire import pack, unpack
from agv_core.ports import Course, DriveStatus
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.barriers import Barriers
from agv_swarm.traffic.berth import Berth
from agv_swarm.traffic.claims import Answer, Claims
from agv_swarm.traffic.closures import Closures
from agv_swarm.traffic.detour import Detour
from agv_swarm.traffic.intent import MAX_AWAITED, MAX_HOLDS, MAX_ROUTE, RESTING, Intent
from agv_swarm.traffic.lookout import Lookout
from agv_swarm.traffic.others import SILENT_AFTER, Others
from agv_swarm.traffic.recovery import Recovery
from agv_swarm.traffic.right_of_way import Yield, right_of_way
from agv_swarm.traffic.roll_call import RollCall
from agv_swarm.traffic.routing import Router
from agv_swarm.traffic.slow_lanes import SlowLanes
from agv_swarm.traffic.track import CREEP, Track
from agv_swarm.traffic.trip import Goal, Trip

ASK_EARLY = 0.9  # s of travel before the robot would have to brake, for the echoes to come back
ECHO_TIME = 0.5  # s that they usually take
CALL_AHEAD = 12  # moves within which a resting robot is told to make room


class Progress(NamedTuple):
    waits_for: tuple[int, ...] = ()
    answer: Answer = Answer()


def _look_ahead(vehicle: Vehicle) -> float:
    """How far ahead a robot has to hold, to keep its speed and to have the choice of rounding a corner."""
    speed = vehicle.max_speed
    return speed**2 / (1.6 * vehicle.max_decel) + max(ASK_EARLY * speed, vehicle.length + ECHO_TIME * speed)


class Pilot:
    def __init__(self, roadmap: Roadmap, mesh: Mesh, lookout: Lookout, rng: Random) -> None:
        self.others = Others(roadmap)
        self.track = Track(roadmap)
        self.intent: Intent | None = None  # none until the robot has found its place on the lanes
        self.trouble: str | None = None  # why it cannot get to its goal, other than traffic
        self.is_paused = self._was_paused = False
        self._roadmap = roadmap
        self._mesh = mesh
        self._look_ahead = _look_ahead(roadmap.vehicle)
        self.closures = Closures(roadmap, mesh)
        self._recovery = Recovery(roadmap, self.others, self.track, self.closures, rng)
        self.slow_lanes = SlowLanes(roadmap, mesh)
        self.router = Router(roadmap, self.others, self.track, self.closures, self.slow_lanes.trails)
        self._trip = Trip(mesh.identity.id, roadmap, self.others, self.track, self.router)
        self._claims = Claims(roadmap, self.others, mesh.neighbours, self._look_ahead)
        self._detour = Detour(roadmap, self.others, self.track, self._claims)
        self.berth = Berth(roadmap, self.track)
        self.roll_call = RollCall(mesh, self.others, lookout)
        self._short_id = short_id(mesh.identity.id)
        self._callers: set[int] = set()
        self._may_set_off = False  # from wherever it was when it started, which no claim covers
        mesh.on_beacon = self._hear_beacon

    def has_claimed(self, stop: int) -> bool:
        """Whether the robot holds the way to this stop, and will halt there."""
        return bool(self.track.course.waypoints) and self.track.frontier == stop and not self._trip.errand

    def close_lanes(self, lanes: frozenset[tuple[str, ...]]) -> None:
        if lanes != self.closures.barriers.lanes:
            self.closures.put_up(Barriers(self._roadmap, lanes))
            self._trip.abandon_route()

    def step(self, now: float, drive: DriveStatus, goal: Goal | None, is_handling: bool) -> Course:
        self.roll_call.notice_silence(now)
        if not self.roll_call.is_over(now):
            return self.track.course
        self.others.we_see = drive.sees
        self.closures.step(now)
        if (finished := self.track.advance(drive.reached)) and not self._recovery.is_returning:
            self.others.found_empty(finished)
            self.closures.found_clear(now, finished)

        if self.is_paused != self._was_paused or (self.is_paused and drive.speed):
            self.track.halt()  # once it stands, it finds its place again, as it may have been moved
        self._was_paused = self.is_paused

        progress, hears_a_stranger = Progress(), self.hears_a_stranger(now)
        if not is_handling and self._recovery.step(now, drive) and not hears_a_stranger and not self.is_paused:
            self._trip.plan(now, self.berth.step(drive, goal))
            progress = self._claim(now, drive)
        else:
            self._trip.abandon_route()
            self._claims.withdraw()
            self._detour.give_up()
        self.slow_lanes.step(now, finished, is_under_way=not (self.track.is_standing or self._recovery.is_returning))
        self.trouble = self._find_trouble(now)
        if self.track.holds:
            self._announce(progress)
        self._may_set_off = (self._may_set_off or not hears_a_stranger) and not self.is_paused
        return self.track.course if self._may_set_off else Course()

    def hears_a_stranger(self, now: float) -> bool:
        """A robot with another roadmap, with which no space can be negotiated."""
        return now - self.others.stranger_at <= SILENT_AFTER

    def standing_at(self, drive: DriveStatus) -> int | None:
        """The stop, or for a robot that never set off, the nearest that it knows of. None while it may yet move."""
        is_still = self.track.is_standing or not (self._may_set_off and self.track.course.waypoints)
        return self.track.frontier if is_still and not drive.speed else None

    def _claim(self, now: float, drive: DriveStatus) -> Progress:
        trip, track = self._trip, self.track
        if (answer := self._detour.step(now, drive, trip.priority)) is not None:
            return Progress(answer.objectors, answer)
        wanted = self._moves_within(self._look_ahead + self._detour.further - track.distance_left(drive.pose))
        giving_way = self._find_right_of_way() if wanted else None
        is_held_up = giving_way is not None and giving_way.after < wanted
        trip.note_giving_way(now, is_held_up or self._is_kept_out())
        waits_for = giving_way.robots if giving_way and is_held_up else ()
        moves = trip.route[: giving_way.after if giving_way and is_held_up else wanted]

        answer = self._claims.request(now, moves, trip.priority, track.frontier)
        for _ in range(answer.granted):
            approach, (move,) = self.berth.approach(trip.route), trip.take(1)
            track.extend(move, CREEP if self.others.is_in_doubt(move) else math.inf, *approach)
        return Progress(tuple(dict.fromkeys((*answer.objectors, *waits_for, *self._resting_ahead()))), answer)

    def _moves_within(self, distance: float) -> int:
        for count, move in enumerate(self._trip.route):
            if distance <= 0 or count + len(self.track.holds) >= MAX_HOLDS or self.others.is_forbidden(move):
                return count
            distance -= self._roadmap.moves[move].length
        return len(self._trip.route)

    def _find_right_of_way(self) -> Yield | None:
        trip = self._trip
        # A robot that is still in its pushers' way must not wait for them, since they wait for it.
        rivals = (
            other for other in self.others.present.values() if not (trip.is_in_the_way and other.id in trip.pushers)
        )
        return right_of_way(
            self._roadmap, self._mesh.identity.id, self.track.frontier, trip.route, trip.priority, rivals, trip.pushers
        )

    def _resting_ahead(self) -> list[int]:
        ahead = self._trip.route[:CALL_AHEAD]
        return [
            robot
            for robot, other in self.others.present.items()
            if other.intent.priority.age == RESTING and not other.path.blocked.isdisjoint(ahead)
        ]

    def _find_trouble(self, now: float) -> str | None:
        if self.hears_a_stranger(now):
            return "a robot in earshot has another site or vehicle"
        if not self._roadmap.open_places[self.track.frontier] and self.track.holds:
            return "it stands on a lane that is not open to its vehicle"
        if self._is_kept_out():
            return "a silent robot may be in its way"
        return self._recovery.trouble or self.berth.trouble

    def _is_kept_out(self) -> bool:
        return self.track.is_standing and any(map(self.others.is_forbidden, self._trip.route[:1]))

    def _announce(self, progress: Progress) -> None:
        trip, answer = self._trip, progress.answer
        intent = Intent(
            self._roadmap.digest,
            trip.priority,
            self.track.holds,
            self.track.frontier,
            (self._detour.asks + trip.route)[:MAX_ROUTE],
            answer.pending,
            progress.waits_for[:MAX_AWAITED],
            trip.pushers,
            tuple(map(short_id, answer.unanswered[:MAX_ECHOES])),
            math.ceil(self._look_ahead + self._claims.stray),
            self.is_paused,
        )
        if intent != self.intent or intent.unanswered or self._callers:
            self._mesh.set_beacon(pack(intent), urgent=self._callers, at_once=True)
        self.intent, self._callers = intent, set()

    def _hear_beacon(self, now: float, sender: int, beacon: Beacon) -> None:
        if beacon.payload:
            intent = unpack(Intent, beacon.payload)
            self.others.hear(now, sender, beacon.number, intent, by_beacon=True)
            if self._short_id in intent.unanswered:
                self._callers.add(sender)
