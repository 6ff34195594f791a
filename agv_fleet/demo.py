"""The built-in warehouse in real time, watched and steered through one more peer on its mesh."""

import asyncio
import gc
import math
import time
from dataclasses import replace

import click

from agv_fleet.compiling import announcing_compilation
from agv_fleet.console.access import Access
from agv_fleet.console.api.call import Console
from agv_fleet.console.live import Live
from agv_fleet.console.sandbox import Sandbox, Settings
from agv_fleet.console.server import serve
from agv_nav import warmup as navigation
from agv_sim.scenario import Scenario
from agv_sim.simulation import TICK, Simulation
from agv_swarm import warmup as swarm

CONSOLE = "console"
LONGEST_CATCH_UP = 0.5  # s of lag that is made up; a machine that is slower than that just runs slower
SHORTEST_REST = 0.001  # s between steps, in which requests are answered
WAKING = 4.0  # s in which the peers find each other, which nobody need sit through


class Demo:
    def __init__(self, scenario: Scenario, settings: Settings, seed: int = 0) -> None:
        grid = scenario.site.grid
        centre = grid.origin.x + grid.size[0] / 2, grid.origin.y + grid.size[1] / 2
        self.simulation = Simulation(replace(scenario, relays={CONSOLE: centre}, duration=math.inf), seed)
        self.simulation.step()
        self.live = Live(self.simulation.machines[CONSOLE].peer, self.simulation.roadmap, self.simulation.now)
        self.sandbox = Sandbox(self.simulation, self.live.peer.orders, settings, seed)
        self.console = Console(self.live, self.sandbox)

    def step(self) -> None:
        self.sandbox.release_orders()
        self.live.prepare(self.simulation.now)
        self.simulation.step()
        self.live.announce()

    async def run(self) -> None:
        due = time.monotonic()
        while True:
            self.step()
            pace = TICK / self.sandbox.settings.speed if self.simulation.now > WAKING else 0.0
            due = max(due + pace, time.monotonic() - LONGEST_CATCH_UP)
            await asyncio.sleep(max(due - time.monotonic(), SHORTEST_REST))


async def run_demo(scenario: Scenario, settings: Settings, seed: int, access: Access) -> None:
    with announcing_compilation():
        navigation.compile_kernels()
        swarm.compile_kernels(scenario.roadmap)
        demo = Demo(scenario, settings, seed)
    gc.freeze()  # or each full collection would walk all of numba's objects
    async with serve(demo.console, access) as address:
        click.echo(f"The fleet is running. Watch it at {address}, and stop it with Ctrl-C.")
        await demo.run()
