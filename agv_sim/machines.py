"""The computers that the peers run on. Switching one off wipes its memory and keeps its disk."""

import math
from random import Random

import numpy as np

from agv_comms.store import Writes
from agv_comms.survey import Post
from agv_core.geometry import Point, Pose, Twist
from agv_core.ports import DriveStatus, Placement
from agv_nav import bookmark
from agv_nav.bookmark import Bookmark
from agv_nav.keepers import map_keeper
from agv_nav.navigator import Halt, Navigator
from agv_sim.batteries import Batteries
from agv_sim.floor import Floor
from agv_sim.loads import Loads
from agv_sim.rig import Rig
from agv_sim.scenario import Sensing
from agv_swarm.peer import Peer
from agv_swarm.roadmap import Roadmap
from agv_swarm.robot import RobotPeer
from agv_swarm.whereabouts import REPORT_PERIOD, whereabouts

Disk = dict[str, bytes]


class RelayMachine:
    def __init__(self, name: str, key: bytes, disk: Disk, rng: Random, position: Point) -> None:
        self.peer = Peer(name, key, disk, rng)
        self.peer.survey.post = Post.at("relay", position)
        self.position = position
        self._disk = disk

    def step(self, now: float) -> list[bytes]:
        output = self.peer.step(now)
        commit(self._disk, output.writes)
        return output.frames

    def switch_off(self) -> None:
        """A relay has nothing that moves."""


class RobotMachine:
    def __init__(
        self,
        name: str,
        key: bytes,
        disk: Disk,
        rng: Random,
        roadmap: Roadmap,
        sensing: Sensing,
        floor: Floor,
        loads: Loads,
        batteries: Batteries,
    ) -> None:
        """The first time, it is told where it stands. After that it has only its disk to go by."""
        self.peer = RobotPeer(name, key, disk, rng, roadmap)
        generator = np.random.default_rng(rng.getrandbits(64))
        self._maps = (
            None if sensing is Sensing.IDEAL else Maps(self.peer, sensing, roadmap, floor.pose(name), generator)
        )
        self.navigator = Navigator(roadmap.vehicle, self._maps.keeper if self._maps else None, rng=generator)
        self._rig = Rig(floor, name, self.navigator)
        self._name = name
        self._sensing = sensing
        self._disk = disk
        self._floor = floor
        self._loads = loads
        self._batteries = batteries
        self._placed: int | None = None

    @property
    def position(self) -> Point:
        return self._floor.pose(self._name).point

    def step(self, now: float) -> list[bytes]:
        name, floor, navigator = self._name, self._floor, self.navigator
        if self._maps:
            self._rig.sense()
            self._maps.step(now, drive := navigator.status())
        else:
            navigator.on_odometry(floor.true_odometry(name))
            drive = navigator.status()
        if job := self.peer.changeover.take_job():
            self.peer.changeover.finish(job())
        handler = self._loads.status(name)
        output = self.peer.step(now, drive, handler, self._batteries.status(name))
        commit(self._disk, output.writes)
        if (placement := self.peer.placement) and placement.number != self._placed:
            self._place(placement)
        navigator.on_load(handler.loaded)
        navigator.follow(output.course)
        floor.command(name, navigator.step(now))
        self._loads.work(now, name, self.position, output.transfer, self.peer.roadmap.site)
        return output.frames

    def switch_off(self) -> None:
        self._floor.command(self._name, Twist())
        self._loads.cut_power(self._name)

    def _place(self, placement: Placement) -> None:
        self._placed = placement.number
        if self._maps and (self._sensing is not Sensing.SLAM or self.navigator.halted is Halt.LOST):
            self._maps.keeper.restart(placement.pose)
            self.navigator.relocalise(self._maps.keeper)
        self.navigator.resume()


class Maps:
    """Joins a robot's map to its peer's mesh and disk."""

    def __init__(
        self, peer: RobotPeer, sensing: Sensing, roadmap: Roadmap, told: Pose, rng: np.random.Generator
    ) -> None:
        self._peer, self._blobs = peer, peer.blobs
        self._bookmark = Bookmark(roadmap.vehicle, peer.store.get(bookmark.KEY))
        if is_new := peer.identity.boot == 1:
            self._write(self._bookmark.save(told))
        self._site_map = roadmap.site.grid
        grid = None if sensing is Sensing.SLAM else self._site_map
        known = self._blobs.held.values()
        self.keeper = map_keeper(grid, roadmap.vehicle, self._bookmark.pose, rng, known, doubtful=not is_new)
        self._blobs.on_arrival = self.keeper.hear
        self._company_at = -math.inf

    def step(self, now: float, status: DriveStatus) -> None:
        if (grid := self._peer.roadmap.site.grid) is not self._site_map:
            self._site_map = grid
            self.keeper.change_map(grid, self._blobs.held.values())
        if now >= self._company_at:
            self._company_at = now + REPORT_PERIOD
            self.keeper.company.note(now, whereabouts(self._peer))
        for blob in self.keeper.take_blobs():
            self._blobs.publish(blob)
        self._write(self._bookmark.note(status))

    def _write(self, writes: Writes) -> None:
        for key, value in writes.items():
            if value is None:
                self._peer.store.delete(key)
            else:
                self._peer.store.put(key, value)


def commit(disk: Disk, writes: Writes) -> None:
    for key, value in writes.items():
        if value is None:
            disk.pop(key, None)
        else:
            disk[key] = value
