"""`agv console` on a ROS fleet: one more peer, between a radio, a disk and its clients."""

import asyncio
import gc
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from random import Random
from threading import Thread

import click
import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from agv_fleet.compiling import announcing_compilation
from agv_fleet.console.access import Access
from agv_fleet.console.api.call import Console
from agv_fleet.console.editions import SiteFollower
from agv_fleet.console.live import Live
from agv_fleet.console.server import serve
from agv_fleet.database import Database
from agv_fleet.keys import KeyFile, read_key
from agv_fleet.processes.process import ros_arguments
from agv_fleet.ros.desk import OrderDesk
from agv_fleet.ros.parameters import SwarmParameters
from agv_fleet.ros.radio import Radio
from agv_swarm.peer import Peer
from agv_swarm.roadmap import Roadmap
from agv_swarm.warmup import compile_kernels

PERIOD = 0.1  # s
HURRIED_PERIOD = 0.01  # s, while a client waits


class ConsolePeer:
    def __init__(self, stack: ExitStack, parameters: SwarmParameters, roadmap: Roadmap) -> None:
        key, node = read_key(parameters.key_file), stack.enter_context(_spinning_node())
        self._key_file = KeyFile(parameters.key_file)
        self._database = stack.enter_context(closing(Database(parameters.store_file)))
        self._radio = stack.enter_context(
            closing(Radio(parameters.domain_apart_from(node), parameters.mesh_on_network))
        )
        self._peer = Peer(parameters.robot_name, key, self._database.read(), Random(), comes_and_goes=True)
        with announcing_compilation():
            compile_kernels(roadmap)
        self.live = Live(self._peer, roadmap, time.monotonic(), epoch=time.time() - time.monotonic())
        self._follower = SiteFollower(self._peer, roadmap)
        self._desk = OrderDesk(node, lambda: self.live.roadmap.site, self._peer)

    async def run(self) -> None:
        while True:
            self._step(time.monotonic())
            await asyncio.sleep(HURRIED_PERIOD)
            if not self.live.counter.intake.waiting:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.live.is_wanted.wait(), PERIOD - HURRIED_PERIOD)

    def _step(self, now: float) -> None:
        peer = self._peer
        self._key_file.refresh(now, peer.mesh.keys)
        self.live.key_problem = self._key_file.problem
        for frame in self._radio.receive():
            peer.receive(now, frame)
        if roadmap := self._follower.step(now):
            self.live.take_up(roadmap)
        self.live.prepare(now)
        self._desk.step(now)
        output = peer.step(now)
        if self._database.save(peer.orders, output.writes):
            self._radio.send(output.frames)
            self._desk.announce()
        self.live.announce()


async def run_console(parameters: SwarmParameters, roadmap: Roadmap, access: Access) -> None:
    with ExitStack() as stack:
        peer = ConsolePeer(stack, parameters, roadmap)
        gc.freeze()  # or each full collection would walk all of numba's objects
        async with serve(Console(peer.live), access) as address:
            click.echo(f"The console is at {address}. Stopping it changes nothing on the floor.")
            await peer.run()


@contextmanager
def _spinning_node() -> Iterator[Node]:
    """Its callbacks run in a thread of their own."""

    def spin() -> None:
        with suppress(ExternalShutdownException):
            rclpy.spin(node)

    rclpy.init(args=ros_arguments("console"), signal_handler_options=SignalHandlerOptions.NO)
    node = Node("console")
    (thread := Thread(target=spin, daemon=True)).start()
    try:
        yield node
    finally:
        rclpy.shutdown()
        thread.join()
