"""A member of the mesh that is not a robot: a relay, or the way in for orders."""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from agv_comms.blobs import Blobs
from agv_comms.mesh import Mesh
from agv_comms.store import Store, Writes, boot
from agv_comms.survey import Survey
from agv_comms.witnesses import PRESENT_FOR
from agv_core.order import Order
from agv_swarm.commands.board import Board
from agv_swarm.fleet import Member, Status
from agv_swarm.orders.book import OrderBook
from agv_swarm.roadmap import Roadmap
from agv_swarm.sensing.calls import Courier
from agv_swarm.topics import Topic
from agv_swarm.traffic.lookout import Lookout


class Output(NamedTuple):
    frames: list[bytes]
    writes: Writes  # to commit before the frames are sent


class BasePeer:
    """What every peer does: it relays, stores the orders and blobs, and serves as a witness."""

    def __init__(
        self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, comes_and_goes: bool = False
    ) -> None:
        """One that `comes_and_goes`, as a console does, is a witness only for want of others."""
        self.store = Store(disk)
        self.identity = boot(name, self.store, rng, comes_and_goes)
        self.mesh = Mesh(self.identity, key, self.store)
        self.survey = Survey(self.mesh)
        self.orders = OrderBook(self.mesh, self.store, rng)
        self.blobs = Blobs(self.mesh, self.store, Random(self.identity.id))
        self.fleet: dict[int, Member] = {}
        self.commands = Board(self.mesh, self.store, self.fleet)
        self._courier = Courier(self.mesh, self.orders, self._knows_a_robot)
        self._lookout = Lookout(self.mesh)
        self.mesh.subscribe(Topic.STATUS, Status, self._hear_status)

    def receive(self, now: float, frame: bytes) -> None:
        self.mesh.receive(now, frame)

    def submit(self, now: float, order: Order) -> None:
        """Repeat until `is_accepted`. Check the order against the site first."""
        self.orders.submit(now, order)

    def is_accepted(self, order: str) -> bool:
        return self.orders.is_accepted(order)

    def robots_present(self, now: float, roadmap: Roadmap) -> dict[int, Status]:
        """Those heard of lately, whose stops are this roadmap's."""
        since = self._present_since(now)
        return {robot: status for robot, (status, time) in self.fleet.items() if time > since and status.fits(roadmap)}

    def _present_since(self, now: float) -> float:
        return now - PRESENT_FOR - self.mesh.census.slack

    def _knows_a_robot(self, now: float) -> bool:
        since = self._present_since(now)
        return any(member.heard_at > since for member in self.fleet.values())

    def _flush(self, now: float) -> Output:
        self._courier.step(now)
        self.orders.step(now)
        self.commands.step(now)
        self._lookout.step(now)
        self.blobs.step(now)
        self.survey.step(now)
        return Output(self.mesh.flush(now), self.store.take_writes())

    def _hear_status(self, now: float, robot: int, status: Status) -> None:
        if status.availability:
            status.availability.check()
        if robot not in self.fleet or status.beacon >= self.fleet[robot].status.beacon:
            self.fleet[robot] = Member(status, now)
            self.commands.hear_digest(now, robot, status.commands)


class Peer(BasePeer):
    def step(self, now: float) -> Output:
        """Call ten times a second."""
        return self._flush(now)
