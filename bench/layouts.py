"""From a map to a judged shift, with the commands that a user would type and no edit between them."""

import csv
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import yaml

from agv_core.files.maps import write_map
from agv_core.files.sites import read_site, write_site
from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.site import Lane, Site, Station, StationKind
from bench.shift import FILE, run

REFEREE = click.option("--referee", required=True, type=FILE)
SEEDS = click.option("--seed", "seeds", multiple=True, default=[1], show_default=True)


def agv(*arguments: object) -> None:
    """Run a command, and show its last line and its cost."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "agv_fleet", *map(str, arguments)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise click.ClickException(result.stdout)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    click.echo(f"{seconds:5.1f} s of CPU: {result.stdout.splitlines()[-1]}")


def as_ros_map(file: Path, cell: float, folder: Path) -> Path:
    """A MovingAI map, in which a dot is free."""
    rows = file.read_text().split()[7:]
    cells = np.where(np.array(list(map(list, rows))) == ".", FREE, OCCUPIED).astype(np.int8)
    write_map(OccupancyGrid(cells[::-1], cell, Pose()), folder / "map.yaml")
    return folder / "map.yaml"


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("source", type=FILE)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
@click.option("--imported", is_flag=True, help="The source is a layout, and not a map.")
@click.option("--vehicle", type=FILE)
@click.option("--robots", default=8, show_default=True)
@click.option("--orders", default=40, show_default=True)
@click.option("--sensing", default="lidar", show_default=True)
@click.option("--cell", default=1.5, show_default=True, help="Metres, for a MovingAI map.")
@SEEDS
@REFEREE
def shift(source, options, imported, vehicle, robots, orders, sensing, cell, seeds, referee) -> None:
    """Make a site, check it, and run random orders on it. Further options go to `agv site`."""
    with TemporaryDirectory() as name:
        folder, ours = Path(name), ("--vehicle", vehicle) if vehicle else ()
        site, trial = folder / "site.yaml", folder / "trial"
        source = as_ros_map(source, cell, folder) if source.suffix == ".map" else source
        make = ("import",) if imported else ("generate", "--robots", robots)
        agv("site", *make, source, "--out", site, *ours, *options)
        agv("site", "check", site, "--robots", robots, *ours)
        agv("example", trial, "--site", site, "--robots", robots, "--orders", orders, "--sensing", sensing, *ours)
        for seed in seeds:
            click.echo(run(trial / "scenario.yaml", referee, seed, folder / "trace.jsonl"))


@main.command()
@click.argument("scenario", type=FILE)
@SEEDS
@REFEREE
@click.option("--publish-at", type=float, help="Instead, start on its own lanes, and publish the others at this time.")
def compare(scenario: Path, seeds: list[int], referee: Path, publish_at: float | None) -> None:
    """A scenario on its own lanes, and on lanes generated for the same map and stations."""
    settings = yaml.safe_load(scenario.read_text())
    site_file = scenario.parent / settings["site"]
    site, map_file = read_site(site_file), site_file.parent / yaml.safe_load(site_file.read_text())["map"]
    with TemporaryDirectory() as name:
        stations, generated, same_shift = (Path(name) / file for file in ("stations.csv", "site.yaml", "shift.yaml"))
        with stations.open("w", newline="") as stream:
            rows = [(name, *site.point_of(name), station.kind) for name, station in site.stations.items()]
            csv.writer(stream).writerows([("name", "x", "y", "kind"), *rows])
        agv(
            "site",
            "generate",
            map_file,
            "--stations",
            stations,
            "--robots",
            len(settings["robots"]),
            "--out",
            generated,
        )
        orders = (scenario.parent / settings["orders"]).resolve()
        changes, runs = {"site": generated.name}, {"its own": scenario, "generated": same_shift}
        if publish_at is not None:
            publish = [{"at": publish_at, "site": generated.name}]
            changes, runs = {"site": str(site_file.resolve()), "publish": publish}, {"changed over": same_shift}
        same_shift.write_text(yaml.safe_dump(settings | changes | {"orders": str(orders)}))
        for label, file in runs.items():
            for seed in seeds:
                click.echo(f"| {label} {run(file, referee, seed, Path(name) / 'trace.jsonl')}")


@main.command()
@click.option("--side", default=100, show_default=True, help="Nodes.")
def check(side: int) -> None:
    """Check a square grid of two-way lanes 2.5 m apart, with a pillar in every square."""
    nodes = {f"{i}_{j}": (2 + 2.5 * i, 2 + 2.5 * j) for i in range(side) for j in range(side)}
    lanes = [Lane(f"{i}_{j}", f"{i + 1}_{j}") for i in range(side - 1) for j in range(side)]
    lanes += [Lane(f"{j}_{i}", f"{j}_{i + 1}") for i in range(side - 1) for j in range(side)]
    stations = {f"s{i}_{j}": Station(f"{i}_{j}") for i in range(2, side, 5) for j in range(2, side, 5)}
    stations |= {f"p{i}": Station(f"{i}_0", StationKind.PARKING) for i in range(side)}
    is_pillar = np.arange(25 * side + 20) % 25 // 5 == 1
    cells = np.where(np.outer(is_pillar, is_pillar), OCCUPIED, FREE).astype(np.int8)
    with TemporaryDirectory() as name:
        write_site(Site(OccupancyGrid(cells, 0.1, Pose()), nodes, tuple(lanes), stations), Path(name) / "site.yaml")
        agv("site", "check", Path(name) / "site.yaml")


if __name__ == "__main__":
    main()
