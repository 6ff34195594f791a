"""The pickup-and-delivery benchmark of Ma, Li, Kumar and Koenig (AAMAS 2017), served by the swarm's own peers."""

import json
import math
import time
from pathlib import Path
from statistics import fmean

import click

from agv_core.site import Site, StationKind
from agv_sim.scenario import RadioModel
from bench.grid_fleet import GridFleet, read_grid, read_tasks

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
STALLED = 1000  # steps with no delivery
ALL_IN_EARSHOT = 100  # agents. Simulating that for more takes too long, since every frame goes to every one.
IN_EARSHOT = 50


def usual_range(site: Site) -> float:
    agents = sum(station.kind is StationKind.PARKING for station in site.stations.values())
    return math.sqrt(IN_EARSHOT / agents * site.grid.cells.size / math.pi) if agents > ALL_IN_EARSHOT else math.inf


@click.command(help=__doc__)
@click.argument("map_file", metavar="MAP", type=FILE)
@click.argument("task_file", metavar="TASKS", type=FILE)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="Paths and tasks, as JSON.")
@click.option("--loss", default=0.0, type=click.FloatRange(0, 1), help="Of frames, for each receiver.")
@click.option(
    "--range",
    "reach",
    type=float,
    help=f"Of the radio, in cells. By default: all of up to {ALL_IN_EARSHOT} agents, else about {IN_EARSHOT}.",
)
@click.option("--seed", default=1)
def main(map_file: Path, task_file: Path, out: Path, loss: float, reach: float | None, seed: int) -> None:
    tasks, started = read_tasks(task_file), time.process_time()
    site = read_grid(map_file)
    fleet = GridFleet(site, tasks, RadioModel(reach or usual_range(site), loss, delay=0.01), seed)
    give_up_at, delivered = max(task.release for task in tasks) + STALLED, 0
    while fleet.delivered < len(tasks):
        fleet.advance()
        if fleet.delivered > delivered:
            give_up_at, delivered = max(give_up_at, fleet.step + STALLED), fleet.delivered
        if fleet.step > give_up_at:
            raise click.ClickException(f"stalled at step {fleet.step}, with {delivered} of {len(tasks)} delivered")
    paths = [[(round(y), round(x)) for x, y in path] for path in fleet.paths.values()]
    out.write_text(json.dumps({"paths": paths, "tasks": fleet.served}))
    service = fmean(done["delivery"] - task.release for done, task in zip(fleet.served, tasks, strict=True))
    click.echo(f"mean service time {service:.2f}, {fleet.step} steps, {time.process_time() - started:.0f} s of CPU")


if __name__ == "__main__":
    main()
