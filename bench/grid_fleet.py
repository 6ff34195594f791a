"""The swarm's own peers on a grid, over the simulated radio, each with a drive that hops from cell to cell."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Point, Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.order import Order
from agv_core.ports import Action, Course, DriveStatus
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.loads import Loads
from agv_sim.radio import Radio
from agv_sim.scenario import RadioModel
from agv_swarm.peer import Peer
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.robot import RobotPeer

COLUMNS = [f"{agents}/{rate}" for agents in (20, 50) for rate in (0.5, 1, 2, 10)]  # and tasks a step
TICKS_A_STEP = 10
STEPS_TO_START = 5  # before step 0, for the peers to find one another
RELAY_SPACING = 0.95  # of the radio's range
# A cell is a metre and a step a second. An agent fits well inside a cell, and turns, starts and stops in no time.
AGENT = Vehicle(0.4, 0.4, 1.0, max_accel=1e6, max_decel=1e6, max_turn_rate=1e6, max_turn_accel=1e12, handling_time=0.0)


class Task(NamedTuple):
    release: int
    pickup: int  # endpoints, numbered row by row
    delivery: int


def column_files(folder: Path, column: str) -> tuple[Path, Path]:
    """The map and the tasks."""
    agents, rate = column.split("/")
    return folder / f"kiva-{agents}-500-5.map", folder / f"kiva-{rate}.task"


def read_grid(file: Path) -> Site:
    """Points are (column, row). Endpoints are the stations e0, e1, ..., and the agents start at r0, r1, ..."""
    cells = np.array([list(row) for row in file.read_text().split()[4:]])
    nodes = {f"{row},{column}": (float(column), float(row)) for row, column in np.argwhere(cells != "@").tolist()}
    lanes = tuple(
        Lane(name, beside)
        for name, (x, y) in nodes.items()
        for beside in (f"{y:.0f},{x + 1:.0f}", f"{y + 1:.0f},{x:.0f}")
        if beside in nodes
    )
    stations = {
        f"{mark}{number}": Station(f"{row},{column}", kind)
        for mark, kind in (("e", StationKind.LOAD), ("r", StationKind.PARKING))
        for number, (row, column) in enumerate(np.argwhere(cells == mark).tolist())
    }
    grid = OccupancyGrid(np.where(cells == "@", OCCUPIED, FREE).astype(np.int8), 1.0, Pose(-0.5, -0.5))
    return Site(grid, nodes, lanes, stations, file)


def read_tasks(file: Path) -> list[Task]:
    return [Task(*row[:3]) for row in np.loadtxt(file, skiprows=1, dtype=int, ndmin=2).tolist()]


def relay_posts(site: Site, reach: float) -> dict[str, Point]:
    """As few as keep the mesh in one piece wherever the agents go. They start on the map's two far sides."""
    if reach >= math.hypot(*site.grid.cells.shape):
        return {}
    counts = (math.ceil(extent / (RELAY_SPACING * reach)) for extent in site.grid.cells.shape)
    rows, columns = ((np.arange(n) + 0.5) * size / n for n, size in zip(counts, site.grid.cells.shape, strict=True))
    return {f"relay_{x:.0f}_{y:.0f}": (x, y) for y in rows.tolist() for x in columns.tolist()}


class GridDrive:
    """Hops to the course's next waypoint as soon as it has one, but only once in a step."""

    def __init__(self, start: Point) -> None:
        self.position = start
        self.has_hopped = False
        self._reached = -1

    def status(self) -> DriveStatus:
        return DriveStatus(Pose(*self.position), 0.0, self._reached, sees=False)

    def follow(self, course: Course, may_move: bool) -> None:
        if course.waypoints:
            self._reached = max(self._reached, course.first)
        if may_move and not self.has_hopped and self._reached < course.last and course.waypoints:
            self._reached += 1
            self.position, self.has_hopped = course.waypoints[self._reached - course.first][:2], True


class GridFleet:
    def __init__(self, site: Site, tasks: Sequence[Task], radio: RadioModel, seed: int) -> None:
        self._rng = Random(seed)
        self.roadmap = compile_roadmap(site, AGENT)
        starts = {name: site.nodes[s.node] for name, s in site.stations.items() if s.kind is StationKind.PARKING}
        key = self._rng.randbytes(32)
        self.peers = {name: RobotPeer(name, key, {}, Random(self._rng.random()), self.roadmap) for name in starts}
        self._posts = relay_posts(site, radio.range)
        self._relays = {name: Peer(name, key, {}, Random(self._rng.random())) for name in self._posts}
        self._everyone = self.peers | self._relays
        self.drives = {name: GridDrive(start) for name, start in starts.items()}
        self.radio = Radio(radio, Random(self._rng.random()))
        self.loads = Loads(site, dict.fromkeys(starts, AGENT.handling_time))
        self.paths: dict[str, list[Point]] = {name: [start] for name, start in starts.items()}
        self.served: list[dict[str, int]] = [{} for _ in tasks]
        self.delivered = 0
        self.step = -STEPS_TO_START
        self._coming = sorted(enumerate(tasks), key=lambda numbered: -numbered[1].release)
        self._unaccepted: dict[Order, RobotPeer] = {}
        self._agents = {name: number for number, name in enumerate(starts)}

    def advance(self) -> None:
        """From one step to the next. The tasks of this step become known at its start."""
        while self._coming and self._coming[-1][1].release <= self.step:
            number, task = self._coming.pop()
            order = Order(str(number), f"e{task.pickup}", f"e{task.delivery}")
            self.loads.place(order)
            self._unaccepted[order] = self._rng.choice(list(self.peers.values()))
        for tick in range(TICKS_A_STEP):
            self._tick(self.step + tick / TICKS_A_STEP)
        self.step += 1
        for name, drive in self.drives.items():
            drive.has_hopped = False
            if self.step > 0:
                self.paths[name].append(drive.position)

    def _tick(self, now: float) -> None:
        for receivers, frame in self.radio.arrivals(now):
            for name in receivers:
                self._everyone[name].receive(now, frame)
        self._unaccepted = {order: peer for order, peer in self._unaccepted.items() if not peer.is_accepted(order.id)}
        for order, peer in self._unaccepted.items():
            peer.submit(now, order)
        frames = {name: sent for name, sent in self._step_peers(now) if sent}
        frames |= {name: sent for name, relay in self._relays.items() if (sent := relay.step(now).frames)}
        self.radio.broadcast(now, frames, {name: drive.position for name, drive in self.drives.items()} | self._posts)

    def _step_peers(self, now: float) -> Iterator[tuple[str, list[bytes]]]:
        for name, peer in self.peers.items():
            drive = self.drives[name]
            output = peer.step(now, drive.status(), self.loads.status(name))
            self.loads.work(now, name, drive.position, output.transfer)
            while self.loads.handovers:
                _, action, order, _ = self.loads.handovers.pop()
                # An agent that has hopped is on this cell at the next step, and one that has not, at this step.
                when = {"pickup" if action is Action.PICK else "delivery": self.step + drive.has_hopped}
                self.served[int(order)] |= {"agent": self._agents[name]} | when
                self.delivered += action is Action.DROP
            drive.follow(output.course, may_move=self.step >= 0)
            yield name, output.frames
