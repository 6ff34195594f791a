"""What one robot's peer costs in CPU and radio as the fleet grows, at one density and one load a robot.

Simulated peers share what they decode and compute. So a few are also replayed one by one, each with nothing but the
frames and readings that it had, as on a robot of its own.
"""

import gc
import time
from collections.abc import Callable
from copy import copy
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import click

from agv_sim.machines import RobotMachine
from agv_sim.scenario import Scenario
from agv_sim.simulation import Simulation
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.robot import RobotPeer
from agv_swarm.warmup import compile_kernels
from bench.campus import campus

INPUTS = "receive", "submit", "step"


class Recording(NamedTuple):
    name: str
    key: bytes
    seed: int
    calls: list[tuple[str, tuple[Any, ...]]]


class RecordedSimulation(Simulation):
    def __init__(self, scenario: Scenario, seed: int, sample: int) -> None:
        super().__init__(scenario, seed)
        self.recordings: list[Recording] = []
        self._sample = Random(seed).sample(list(scenario.robots), sample)

    def _boot(self, name: str) -> RobotMachine:
        recording = Recording(name, self._key, copy(self._rng).getrandbits(64), [])
        machine = super()._boot(name)
        if name in self._sample:
            self.recordings.append(recording)
            for method in INPUTS:
                setattr(machine.peer, method, _recorded(method, getattr(machine.peer, method), recording))
        return machine


def _recorded(name: str, method: Callable[..., Any], recording: Recording) -> Callable[..., Any]:
    def recorded(*arguments: object) -> Any:
        recording.calls.append((name, arguments))
        return method(*arguments)

    return recorded


def replay(recording: Recording, scenario: Scenario, since: float) -> tuple[float, RobotPeer]:
    """The CPU time that the peer takes from that time on."""
    roadmap = compile_roadmap(scenario.site, scenario.vehicle)
    rng = Random(recording.seed)
    peer = RobotPeer(recording.name, recording.key, {}, rng, roadmap)
    rng.getrandbits(64)  # as its machine did, for the navigator
    gc.freeze()  # or the peer would pay for sweeping the whole simulation
    started = None
    for method, arguments in recording.calls:
        if started is None and arguments[0] >= since:
            started = time.process_time()
        getattr(peer, method)(*arguments)
    return time.process_time() - started, peer


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(2))
@click.option("--warm-up", default=30.0, show_default=True, help="Seconds before measuring.")
@click.option("--seconds", default=40.0, show_default=True)
@click.option("--sample", default=6, show_default=True, help="Robots that are replayed.")
@click.option("--seed", default=1)
def main(sizes: tuple[int, ...], warm_up: float, seconds: float, sample: int, seed: int) -> None:
    click.echo(
        "| Robots | In earshot | At work | Delivered | A peer's CPU | Sent by each | Times real time | Least gap |"
    )
    for robots in sizes:
        scenario = campus(robots, warm_up + seconds, seed)
        simulation = RecordedSimulation(scenario, seed, min(sample, robots))
        compile_kernels(simulation.roadmap)
        while simulation.now < warm_up:
            simulation.step()
        sent, started = simulation.radio.bytes_sent.total(), time.process_time()
        while simulation.now < warm_up + seconds:
            simulation.step()
        speed, sent = seconds / (time.process_time() - started), simulation.radio.bytes_sent.total() - sent
        peers = {name: machine.peer for name, machine in simulation.machines.items()}
        costs = []
        for recording in simulation.recordings:
            cost, peer = replay(recording, scenario, warm_up)
            if peer.status != peers[recording.name].status:
                raise click.ClickException(f"the replay of {recording.name} went another way")
            costs.append(cost / seconds)
        in_earshot = fmean(len(peer.mesh.neighbours.table) for peer in peers.values())
        at_work, report = fmean(peer.status.order is not None for peer in peers.values()), simulation.report()
        click.echo(
            f"| {robots} | {in_earshot:.0f} | {at_work:.0%} | {report.delivered} | {fmean(costs):.2%} of a core "
            f"| {sent / robots / seconds / 1000:.1f} kB/s | {speed:.2f} | {report.closest_approach:.2f} m |"
        )


if __name__ == "__main__":
    main()
