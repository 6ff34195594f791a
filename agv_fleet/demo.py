"""The built-in warehouse in real time, watched through one more peer on its mesh."""

import asyncio
import contextlib
import math
import time
from dataclasses import replace
from random import Random

import click

from agv_fleet.console.server import serve
from agv_nav import warmup as navigation
from agv_sim.simulation import TICK, Simulation
from agv_sim.warehouse import SECONDS_AN_ORDER, generate_warehouse, order_stream
from agv_swarm import warmup as swarm

CONSOLE = "console"
LONGEST_CATCH_UP = 0.5  # s of lag that is made up; a machine that is slower than that just runs slower


def run_demo(port: int, robots: int, speed: float, seed: int) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_run(port, robots, speed, seed))


async def _run(port: int, robots: int, speed: float, seed: int) -> None:
    scenario = generate_warehouse(robots, orders=0)
    grid = scenario.site.grid
    centre = grid.origin.x + grid.size[0] / 2, grid.origin.y + grid.size[1] / 2
    simulation = Simulation(replace(scenario, relays={CONSOLE: centre}, duration=math.inf), seed)
    click.echo("Starting. The first run compiles, which takes a minute.", err=True)
    navigation.compile_kernels()
    swarm.compile_kernels(simulation.roadmap)
    simulation.step()
    orders = order_stream(scenario.site, SECONDS_AN_ORDER / robots, Random(seed))
    for _ in range(robots):
        release = next(orders)
        simulation.add_order(release.order)
    head_start, release = release.time, next(orders)

    async with serve(simulation.machines[CONSOLE].peer, simulation.roadmap, lambda: simulation.now, port) as address:
        click.echo(f"The fleet is running. Watch it at {address}, and stop it with Ctrl-C.")
        due = time.monotonic()
        while True:
            while release.time - head_start <= simulation.now:
                simulation.add_order(release.order)
                release = next(orders)
            simulation.step()
            due = max(due + TICK / speed, time.monotonic() - LONGEST_CATCH_UP)
            await asyncio.sleep(due - time.monotonic())
