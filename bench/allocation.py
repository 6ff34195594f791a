"""Allocation alone, on the grid benchmark's maps with collisions ignored."""

import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean

import click
import numpy as np

from agv_core.site import Site, StationKind
from agv_swarm.allocation.colony import ColonySettings
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.roadmap import Roadmap, compile_roadmap
from agv_swarm.warmup import compile_kernels
from bench.allocation_baselines import Greedy, solve_with_or_tools
from bench.allocation_ghosts import Ghosts
from bench.grid_fleet import AGENT, COLUMNS, Task, column_files, read_grid, read_tasks

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
VARIANTS = ("greedy", "no-pheromone", "no-sequences", "no-gossip", "full")


def serve(roadmap: Roadmap, tasks: list[Task], variant: str, seed: int) -> float:
    """With "no-sequences", there is pheromone on the stations, but none on runs of orders."""
    settings = ColonySettings() if variant in ("no-gossip", "full") else ColonySettings(faintest_trail=1.0)
    learning = variant not in ("greedy", "no-pheromone")

    def dispatcher(robot: int) -> Dispatcher | Greedy:
        rng = np.random.default_rng([seed, robot])
        return Greedy(robot, roadmap) if variant == "greedy" else Dispatcher(robot, roadmap, rng, settings)

    return Ghosts(roadmap, dispatcher, seed, gossip=variant != "no-gossip", learning=learning).serve(tasks)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=FOLDER)
@click.option("--variant", "variants", multiple=True, default=VARIANTS, type=click.Choice(VARIANTS))
@click.option("--column", "columns", multiple=True, default=COLUMNS, type=click.Choice(COLUMNS))
@click.option("--seeds", default=2)
def ablation(folder: Path, variants: tuple[str, ...], columns: tuple[str, ...], seeds: int) -> None:
    """Mean service times, by agents and tasks a step. FOLDER holds the kiva maps and tasks."""
    click.echo(f"{'':14}" + "".join(f"{column:>8}" for column in columns) + "  geometric mean")
    for variant in variants:
        click.echo(f"{variant:14}", nl=False)
        means, started = [], time.process_time()
        for map_file, task_file in (column_files(folder, column) for column in columns):
            roadmap, tasks = compile_roadmap(read_grid(map_file), AGENT), read_tasks(task_file)
            means.append(fmean(serve(roadmap, tasks, variant, seed) for seed in range(1, seeds + 1)))
            click.echo(f"{means[-1]:8.1f}", nl=False)
        click.echo(f"  {geometric_mean(means):.2f}, in {time.process_time() - started:.0f} s of CPU")


@main.command()
@click.argument("folder", type=FOLDER)
@click.option("--orders", "sizes", multiple=True, default=(10, 25, 50, 100))
@click.option("--robots", default=5, type=click.IntRange(1, 20))
@click.option("--seeds", default=3)
def batches(folder: Path, sizes: tuple[int, ...], robots: int, seeds: int) -> None:
    """Orders that all come at once. OR-Tools gets ten times the CPU that the whole fleet used to serve them."""
    roadmap = compile_roadmap(_with_robots(read_grid(folder / "kiva-20-500-5.map"), robots), AGENT)
    compile_kernels(roadmap)
    starts = [stop for name, stop in roadmap.stations.items() if name.startswith("r")]
    click.echo("orders    colony  OR-Tools  difference  colony's CPU")
    for size in sizes:
        runs = []
        for seed in range(seeds):
            rng = Random(seed)
            tasks = [Task(0, *rng.sample(range(len(roadmap.stations) - robots), 2)) for _ in range(size)]
            started = time.process_time()
            ours, seconds = serve(roadmap, tasks, "full", seed), time.process_time() - started
            runs.append((ours, solve_with_or_tools(roadmap, starts, tasks, 10 * seconds), seconds))
        ours, theirs, seconds = map(fmean, zip(*runs, strict=True))
        click.echo(f"{size:6}{ours:10.2f}{theirs:10.2f}{ours / theirs - 1:+12.1%}{seconds:12.2f} s")


def _with_robots(site: Site, robots: int) -> Site:
    starts = [name for name, station in site.stations.items() if station.kind is StationKind.PARKING]
    spare = set(starts) - set(Random(0).sample(starts, robots))
    return replace(site, stations={name: station for name, station in site.stations.items() if name not in spare})


if __name__ == "__main__":
    main()
