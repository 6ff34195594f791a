"""The maps and poses of a working fleet, against the truth."""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from agv_core.grid import OCCUPIED, OccupancyGrid
from agv_sim.floor import Floor
from agv_sim.machines import RobotMachine
from agv_sim.scenario import Scenario, Sensing
from agv_sim.scenario_files import read_scenario
from agv_sim.simulation import TICK, Simulation
from agv_sim.trace import Trace
from bench.nav import with_racks_moved

NEAR = 0.1  # m
SETTLING = 60.0  # s after the last order, for the last news of the map to spread
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def robots(simulation: Simulation) -> dict[str, RobotMachine]:
    return {name: machine for name, machine in simulation.machines.items() if isinstance(machine, RobotMachine)}


def work(simulation: Simulation) -> str:
    misses, lost = [], 0
    while not simulation.is_over:
        truth = simulation.floor.poses()
        simulation.step()
        statuses = {name: robot.navigator.status() for name, robot in robots(simulation).items()}
        misses += [math.dist(it.pose.point, truth[name].point) for name, it in statuses.items() if not it.lost]
        lost += sum(status.lost for status in statuses.values())
    busiest = max(simulation.radio.bytes_sent.values()) / simulation.now / 1000
    return (
        f"delivered {len(simulation.report().service_times)} of {len(simulation.scenario.orders)}"
        f" in {simulation.now:.0f} s; error {1e3 * math.sqrt(np.mean(np.square(misses))):.1f} mm RMS,"
        f" {1e3 * max(misses):.0f} mm at most; lost for {lost * TICK:.0f} robot-seconds; {busiest:.2f} kB/s at most"
        + "".join(f"; {name}: {trouble}" for name, trouble in simulation.report().troubles.items())
    )


def final_maps(simulation: Simulation) -> list[OccupancyGrid]:
    for _ in range(round(SETTLING / TICK)):
        simulation.step()
    return [robot.navigator.localiser.grid() for robot in robots(simulation).values()]


def share_near(walls: np.ndarray, grid: OccupancyGrid) -> float:
    return float(np.mean(grid.clearance(walls) < NEAR)) if len(walls) else 1.0


def likeness(maps: list[OccupancyGrid]) -> str:
    distinct = list({(grid.origin, grid.cells.tobytes()): grid for grid in maps}.values())
    if len(distinct) == 1:
        return f"all {len(maps)} maps are identical"
    least = min(share_near(one.walls, other) for one in distinct for other in distinct)
    return f"{len(distinct)} distinct maps, of whose walls {least:.2%} or more are within {NEAR} m of each other's"


def verdict(referee: Path, scenario: Path, trace: Path) -> str:
    found = json.loads(subprocess.run([sys.executable, referee, scenario, trace], stdout=subprocess.PIPE).stdout)
    return f"{found['delivered']} of {found['orders']} delivered; faults: {'; '.join(found['faults']) or 'none'}"


@click.command("fleet")
@click.argument("scenario_file", metavar="SCENARIO", type=FILE)
@click.option("--seed", default=1, show_default=True)
@click.option("--people", type=click.IntRange(0), help="In place of the scenario's.")
@click.option("--referee", type=FILE, help="The script that judges a trace.")
def mapping_together(scenario_file: Path, seed: int, people: int | None, referee: Path | None) -> None:
    """Run a scenario with `sensing: slam`, and compare the robots' maps with one another and with the site's."""
    scenario = replace(read_scenario(scenario_file), sensing=Sensing.SLAM)
    scenario = scenario if people is None else replace(scenario, people=people)
    with tempfile.NamedTemporaryFile("w") as trace:
        simulation = Simulation(scenario, seed, Trace(trace))
        click.echo(work(simulation))
        trace.flush()
        if referee:
            click.echo(f"referee: {verdict(referee, scenario_file, Path(trace.name))}")
        maps, truth = final_maps(simulation), scenario.site.grid
    click.echo(likeness(maps))
    right, whole = min(share_near(it.walls, truth) for it in maps), min(share_near(truth.walls, it) for it in maps)
    click.echo(f"within {NEAR} m: {right:.1%} of a map's walls of a true one, and {whole:.1%} of the true of a map's")
    blobs = [len(value) for key, value in simulation.disks[next(iter(scenario.robots))].items() if "blob/" in key]
    click.echo(f"{len(blobs)} submaps, {sum(blobs) / 1000:.0f} kB in all")


def rearranged(scenario: Scenario, world: OccupancyGrid, seed: int) -> Simulation:
    simulation = Simulation(replace(scenario, sensing=Sensing.LIDAR, people=0), seed)
    simulation.floor = Floor(world, scenario.vehicle, scenario.starting_poses(), np.random.default_rng(seed))
    return simulation


def learning(maps: list[OccupancyGrid], given: OccupancyGrid, world: OccupancyGrid) -> str:
    if all(grid is given for grid in maps):
        return "no map has changed"
    added = replace(given, cells=np.where(given.cells == OCCUPIED, 0, maps[0].cells)).walls
    moved = world.walls[given.clearance(world.walls) > 2 * NEAR]
    return (
        f"{share_near(moved, maps[0]):.0%} of the moved walls learned;"
        f" {share_near(added, world):.1%} of {len(added)} new cells are right; {likeness(maps)}"
    )


@click.command("racks")
@click.argument("scenario_file", metavar="SCENARIO", type=FILE)
@click.argument("seeds", type=int, nargs=-1, required=True)
def moved_racks(scenario_file: Path, seeds: tuple[int, ...]) -> None:
    """Run a scenario on its map with a fifth of the racks moved, differently for each seed. Seed 0 moves none."""
    scenario = read_scenario(scenario_file)
    given = scenario.site.grid
    for seed in seeds:
        world = with_racks_moved(given, np.random.default_rng(seed)) if seed else given
        simulation = rearranged(scenario, world, seed)
        click.echo(f"seed {seed}: {work(simulation)}; {learning(final_maps(simulation), given, world)}")
