"""What the standing commands ask of one robot."""

import math
from collections.abc import Collection, Mapping

from agv_comms.mesh import Mesh
from agv_core.ports import DriveStatus, Placement
from agv_core.site import StationKind
from agv_swarm.allocation.district import Area
from agv_swarm.commands.board import Board
from agv_swarm.commands.command import POSE, Verb, key_of
from agv_swarm.orders.entry import Entry
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.pilot import Pilot

PLACING = 2.0  # s for which the drive is told a pose, while the robot stands
NOWHERE = Area(radius=-1.0)  # with no demand to wait near, the nearest bay is the best


class Duty:
    def __init__(self, board: Board, mesh: Mesh, roadmap: Roadmap, pilot: Pilot) -> None:
        self.placement: Placement | None = None
        self.is_evacuating = False
        self._mode = Verb.RESUME
        self._board = board
        self._mesh = mesh
        self._roadmap = roadmap
        self._pilot = pilot
        self._changes = 0
        self._moved_in = mesh.neighbours.next_number  # the beacon since which it has stood still
        self._pose_key = key_of(POSE, (mesh.identity.name,))
        self._placed = board.standing.get(self._pose_key)  # one from before a restart has been dealt with
        self._placing_until = -math.inf

    @property
    def takes_orders(self) -> bool:
        return self._mode is Verb.RESUME and not self.is_evacuating

    @property
    def is_paused(self) -> bool:
        is_cut_off = self._mesh.keys.trouble is not None  # the others would not hear its claims
        return self._mode in (Verb.PAUSE, Verb.RETIRE) or self.placement is not None or is_cut_off

    def step(self, now: float, drive: DriveStatus) -> bool:
        """Says whether the commands have changed."""
        board, pilot = self._board, self._pilot
        if drive.speed:
            self._moved_in = self._mesh.neighbours.next_number + 1
        if self.placement and now >= self._placing_until:
            self.placement = None
            pilot.track.halt()  # to find its place on the lanes again
        has_changed, self._changes = self._changes != board.changes, board.changes
        if has_changed:
            self._mode, self.is_evacuating = board.mode(self._mesh.identity.name), board.is_alarm_raised
            pilot.close_lanes(board.closed_lanes)
            self._take_pose(now)
        for robot in board.retired:
            pilot.others.silent.pop(robot, None)
        pilot.is_paused = self.is_paused
        return has_changed

    def lets_go_to(self, station: str) -> bool:
        return not self.is_evacuating and self._roadmap.stations.get(station) not in self._cut_off()

    def trouble(self, station: str | None) -> str | None:
        """For a robot whose load has to be taken to this station."""
        is_cut_off = self._roadmap.stations.get(station or "") in self._cut_off()
        return "a closed lane keeps it from its station" if is_cut_off else self._mesh.keys.trouble

    def within_reach(self, entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
        if not (cut_off := self._cut_off()):
            return entries
        stations = {name for name, stop in self._roadmap.stations.items() if stop in cut_off}
        return {name: it for name, it in entries.items() if stations.isdisjoint((it.order.pickup, it.order.dropoff))}

    def unfit_to_rest_at(self) -> Collection[int]:
        """In an alarm, only a bay is out of people's way."""
        stations = self._roadmap.site.stations.items() if self.is_evacuating else ()
        return self._cut_off() | {self._roadmap.stations[name] for name, it in stations if it.kind is StationKind.LOAD}

    def _cut_off(self) -> frozenset[int]:
        return self._pilot.closures.barriers.stations_cut_off(self._pilot.track.frontier)

    def _take_pose(self, now: float) -> None:
        command = self._board.standing.get(self._pose_key)
        if command and command.sighting and not command.refusal and command != self._placed:
            self._placed = command
            if command.sighting.robot == self._mesh.identity.id and command.sighting.beacon >= self._moved_in:
                self.placement, self._placing_until = Placement(command.serial, command.sighting.pose), now + PLACING
            else:
                self._board.refuse(command, "the robot has moved or restarted since")
