"""The computers that the peers run on. Switching one off wipes its memory and keeps its disk."""

from random import Random

import numpy as np

from agv_comms.store import Writes
from agv_core.geometry import Point, Pose, Twist
from agv_nav.localiser import Localiser
from agv_nav.mcl import MonteCarlo
from agv_nav.navigator import Navigator
from agv_nav.slam import ParticleSlam
from agv_sim.batteries import Batteries
from agv_sim.floor import Floor
from agv_sim.loads import Loads
from agv_sim.rig import Rig
from agv_sim.scenario import Sensing
from agv_swarm.peer import Peer
from agv_swarm.roadmap import Roadmap
from agv_swarm.robot import RobotPeer

Disk = dict[str, bytes]


class RelayMachine:
    def __init__(self, name: str, key: bytes, disk: Disk, rng: Random, position: Point) -> None:
        self.peer = Peer(name, key, disk, rng)
        self.position = position
        self._disk = disk

    def step(self, now: float) -> list[bytes]:
        output = self.peer.step(now)
        _commit(self._disk, output.writes)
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
        """It starts out knowing where it is, as a robot does that was told, or that saved its pose."""
        self.peer = RobotPeer(name, key, disk, rng, roadmap)
        generator = np.random.default_rng(rng.getrandbits(64))
        localiser = _localiser(sensing, roadmap, floor.pose(name), generator)
        self.navigator = Navigator(roadmap.vehicle, localiser, rng=generator)
        self._rig = Rig(floor, name, self.navigator)
        self._name = name
        self._disk = disk
        self._sensing = sensing
        self._floor = floor
        self._loads = loads
        self._batteries = batteries

    @property
    def position(self) -> Point:
        return self._floor.pose(self._name).point

    def step(self, now: float) -> list[bytes]:
        name, floor, navigator = self._name, self._floor, self.navigator
        if self._sensing is Sensing.IDEAL:
            navigator.on_odometry(floor.true_odometry(name))
        else:
            self._rig.sense()
        handler = self._loads.status(name)
        output = self.peer.step(now, navigator.status(), handler, self._batteries.status(name))
        _commit(self._disk, output.writes)
        navigator.on_load(handler.loaded)
        navigator.follow(output.course)
        floor.command(name, navigator.step(now))
        self._loads.work(now, name, self.position, output.transfer)
        return output.frames

    def switch_off(self) -> None:
        self._floor.command(self._name, Twist())
        self._loads.cut_power(self._name)


def _localiser(sensing: Sensing, roadmap: Roadmap, start: Pose, rng: np.random.Generator) -> Localiser | None:
    if sensing is Sensing.IDEAL:
        return None
    return ParticleSlam(start, rng) if sensing is Sensing.SLAM else MonteCarlo(roadmap.site.grid, start, rng)


def _commit(disk: Disk, writes: Writes) -> None:
    for key, value in writes.items():
        if value is None:
            disk.pop(key, None)
        else:
            disk[key] = value
