"""Real swarm nodes over DDS on this host, each on its own SQLite file, are sent SIGKILL at random while orders arrive.

This process is their vehicles, which outlive them, and their client, who takes an unanswered order to another robot.
"""

import os
import signal
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click
import numpy as np
import rclpy
from rclpy.experimental import EventsExecutor
from rclpy.node import Node

from agv_core.order import Order
from agv_core.ports import Action, Course, Transfer
from agv_core.site import StationKind
from agv_fleet.database import Database
from agv_fleet.processes import runner
from agv_fleet.processes.process import ON_THIS_HOST, Process, node
from agv_fleet.processes.simulation import compile_kernels, write_files
from agv_fleet.ros.ports import COURSE, DRIVE_STATUS, HANDLER_STATUS, NEW_ORDER, ORDER_NEWS, TRANSFER, OrderNews
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor
from agv_sim.loads import Loads
from agv_sim.scenario import Scenario, Sensing
from agv_sim.warehouse import generate_site, generate_warehouse
from agv_swarm.orders.entry import Stage
from agv_swarm.peer import Peer

TICK = 0.1  # s
ROBOTS = 4
MOST_DOWN = 3
KILL_PERIOD = 6.0  # s on average
SILENCE = 1.0  # s without a course, after which a vehicle halts
BACKLOG = 8  # orders that have not ended, beyond which the client waits
RETRY_PERIOD = 1.0  # s
SETTLING = 15.0  # s for the last news to reach every disk
LONGEST_DRAIN = 400.0  # s


class Robot:
    def __init__(self, hub: Node, name: str, process: Process, scenario: Scenario, stack: ExitStack) -> None:
        self.name, self.lifts = name, Counter[str]()
        self._process, self._stack = process, stack
        self._navigator = Navigator(scenario.vehicle, None, rng=np.random.default_rng(0))
        self._course, self._transfer, self._heard_at = Course(), None, -np.inf
        self._send_drive, self._send_handler = (port.of(name).sender(hub) for port in (DRIVE_STATUS, HANDLER_STATUS))
        self.give = NEW_ORDER.of(name).sender(hub)
        COURSE.of(name).listen(hub, self._on_course)
        TRANSFER.of(name).listen(hub, self._on_transfer)
        self._start()

    @property
    def is_up(self) -> bool:
        return time.monotonic() - self._heard_at < SILENCE

    def kill(self) -> None:
        os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._heard_at = -np.inf
        self._start()

    def step(self, floor: Floor, loads: Loads) -> None:
        if self._child.poll() is not None:
            raise click.ClickException(f"{self.name} ended by itself")
        self._navigator.on_odometry(floor.true_odometry(self.name))
        self._send_drive(self._navigator.status())
        self._navigator.follow(self._course if self.is_up else Course())
        floor.command(self.name, self._navigator.step(floor.now))
        loads.work(floor.now, self.name, floor.pose(self.name).point, self._transfer)
        self._send_handler(loads.status(self.name))

    def _start(self) -> None:
        (self._child,) = self._stack.enter_context(runner.started([self._process])).values()

    def _on_course(self, course: Course) -> None:
        self._course, self._heard_at = course, time.monotonic()

    def _on_transfer(self, transfer: Transfer | None) -> None:
        if transfer and transfer != self._transfer and transfer.action is Action.PICK:
            self.lifts[transfer.order] += 1
        self._transfer = transfer


class Client:
    def __init__(self, hub: Node, robots: list[Robot], scenario: Scenario, loads: Loads, rng: Random) -> None:
        self.accepted: set[str] = set()
        self.unended: dict[str, Order] = {}
        self._robots, self._loads, self._rng, self._retry_at = robots, loads, rng, 0.0
        self._stations = [name for name, it in scenario.site.stations.items() if it.kind is StationKind.LOAD]
        for robot in robots:
            ORDER_NEWS.of(robot.name).listen(hub, self._on_news)

    def step(self, now: float, has_more: bool) -> None:
        """Giving an order again is also how it asks for news."""
        if now >= self._retry_at:
            self._retry_at = now + RETRY_PERIOD
            if has_more and len(self.unended) < BACKLOG:
                order = Order(f"order_{len(self.accepted | self.unended.keys())}", *self._rng.sample(self._stations, 2))
                self.unended[order.id] = order
                self._loads.place(order)
            for order in self.unended.values():
                self._rng.choice(self._robots).give(order)

    def _on_news(self, news: OrderNews) -> None:
        if news.state != "refused":
            self.accepted.add(news.id)
            if Stage[news.state.upper()].has_ended:
                self.unended.pop(news.id, None)


def run(scenario: Scenario, folder: Path, kills: int, rng: Random) -> tuple[set[str], Counter[str], Counter[str]]:
    """The orders accepted, and how often each was lifted and put down."""
    with ExitStack() as stack:
        domain = stack.enter_context(runner.spare_domain())
        os.environ |= {**ON_THIS_HOST, "ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        rclpy.init()
        hub, executor = rclpy.create_node("bench"), EventsExecutor()
        executor.add_node(hub)
        settings = {"mesh_domain": domain + 1, "mesh_on_network": False, **write_files(scenario, folder)[1]}
        nodes = {
            name: node("swarm", name, name=name, store=folder / f"{name}.db", **settings) for name in scenario.robots
        }
        robots = [Robot(hub, name, process, scenario, stack) for name, process in nodes.items()]
        floor = Floor(scenario.site.grid, scenario.vehicle, scenario.starting_poses(), np.random.default_rng(0))
        loads = Loads(scenario.site, dict.fromkeys(scenario.robots, scenario.vehicle.handling_time))
        client, ends_at, has_begun = Client(hub, robots, scenario, loads, rng), np.inf, False
        while floor.now < ends_at:
            due = time.monotonic() + TICK
            up = [robot for robot in robots if robot.is_up]
            has_begun |= len(up) == ROBOTS
            for robot in robots:
                robot.step(floor, loads)
            floor.advance(TICK)
            client.step(floor.now, has_more=has_begun and kills > 0)
            if has_begun and kills and len(up) > ROBOTS - MOST_DOWN and rng.random() < TICK / KILL_PERIOD:
                time.sleep(rng.uniform(0, TICK))
                rng.choice(up).kill()
                kills -= 1
            if not kills:
                ends_at = min(ends_at, floor.now + (LONGEST_DRAIN if client.unended or len(up) < ROBOTS else SETTLING))
            while (left := due - time.monotonic()) > 0:
                executor.spin_once(left)
        executor.shutdown()
    drops = Counter(handover.order for handover in loads.handovers if handover.action is Action.DROP)
    return client.accepted, sum((robot.lifts for robot in robots), Counter()), drops


def stored_stages(file: Path, orders: set[str]) -> dict[str, Stage | None]:
    with closing(Database(file)) as database:
        book = Peer(file.stem, bytes(32), database.read(), Random(0)).orders
    return {order: book.stage_of(order) for order in orders}


@click.command(help=__doc__)
@click.option("--kills", default=100, show_default=True, type=click.IntRange(min=1))
@click.option("--seed", default=0, show_default=True)
def main(kills: int, seed: int) -> None:
    scenario = generate_warehouse(ROBOTS, 0, sensing=Sensing.IDEAL, site=generate_site(aisles=4, bays=1))
    scenario = replace(scenario, vehicle=replace(scenario.vehicle, max_speed=2.5, max_accel=1.5, handling_time=2.0))
    compile_kernels(scenario)
    with TemporaryDirectory(prefix="agv_fleet_") as folder:
        accepted, lifts, drops = run(scenario, Path(folder), kills, Random(seed))
        disks = [stored_stages(Path(folder, f"{name}.db"), accepted) for name in scenario.robots]
    outcomes = Counter[str]()
    for order in sorted(accepted):
        stages = {disk[order] for disk in disks}
        if stages == {Stage.DELIVERED} and lifts[order] == drops[order] == 1:
            outcomes["delivered once"] += 1
        elif stages == {Stage.ATTENTION} and lifts[order] <= 1:
            outcomes["in attention"] += 1
        else:
            outcomes["wrong"] += 1
            click.echo(f"{order}: {stages} on disk, lifted {lifts[order]} times, put down {drops[order]} times")
    click.echo(
        f"{kills} kills, {len(accepted)} orders accepted: " + ", ".join(f"{n} {it}" for it, n in outcomes.items())
    )
    raise SystemExit(bool(outcomes["wrong"]))


if __name__ == "__main__":
    main()
