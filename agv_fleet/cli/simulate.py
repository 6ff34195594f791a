"""`agv sim`, `agv demo` and `agv example`: trying a fleet with no vehicles."""

from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from agv_core.errors import InputError

OUTPUT = click.Path(dir_okay=False, path_type=Path)
SEED = click.option("--seed", default=1, show_default=True, type=click.IntRange(min=0), help="Replays a run exactly.")
ROBOTS = click.option("--robots", default=6, show_default=True, type=click.IntRange(1, 200))


@click.command()
@click.argument("scenario_file", metavar="SCENARIO", type=click.Path(path_type=Path))
@SEED
@click.option("--trace", type=OUTPUT, help="Write the ground truth here, as JSON Lines.")
@click.option("--picture", type=OUTPUT, help="Draw where the robots drove, as a PNG.")
@click.option("--gif", type=OUTPUT, help="Draw the run as an animated GIF.")
@click.option(
    "--backend",
    default="embedded",
    show_default=True,
    type=click.Choice(["embedded", "ros", "gazebo"]),
    help="ros and gazebo run each robot's real nodes, and do not replay exactly.",
)
def sim(
    scenario_file: Path, seed: int, trace: Path | None, picture: Path | None, gif: Path | None, backend: str
) -> None:
    """Run a scenario until every order has ended or its time is up, and report.

    Exits with 3 if any order is left unfinished.
    """
    from agv_fleet.embedded import run_embedded
    from agv_fleet.pictures import draw_film, draw_picture
    from agv_fleet.processes.backends import run_nodes
    from agv_fleet.processes.simulation import Options
    from agv_sim.scenario_files import read_scenario
    from agv_sim.trace import Trace

    scenario = read_scenario(scenario_file)
    for file in filter(None, (trace, picture, gif)):
        if not file.parent.is_dir():
            raise InputError(f"there is no folder {file.parent}", file)
    with ExitStack() as stack:
        if trace is None and (picture or gif):
            trace = Path(stack.enter_context(TemporaryDirectory())) / "trace.jsonl"
        if backend == "embedded":
            with trace.open("w", encoding="utf-8") if trace else nullcontext() as stream:
                report = run_embedded(scenario, seed, Trace(stream) if stream else None)
        else:
            report = run_nodes(scenario, Options(gazebo=backend == "gazebo", speed=0, seed=seed, trace=trace))
        click.echo(report)
        if trace and picture:
            draw_picture(scenario, trace, report.time, picture)
        if trace and gif:
            draw_film(scenario, trace, report.time, gif)
    if report.unfinished:
        raise SystemExit(3)


@click.command()
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free one.")
@ROBOTS
@click.option("--speed", default=2.0, show_default=True, type=click.FloatRange(0.1, 100), help="Times real time.")
@SEED
def demo(port: int, robots: int, speed: float, seed: int) -> None:
    """Run the built-in warehouse until stopped, with a live map in the browser."""
    from agv_fleet.demo import run_demo

    run_demo(port, robots, speed, seed)


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@ROBOTS
@click.option("--orders", default=30, show_default=True, type=click.IntRange(0, 100_000))
@SEED
def example(folder: Path, robots: int, orders: int, seed: int) -> None:
    """Write the built-in warehouse into a new folder: a map, a site, orders and a scenario to edit."""
    from agv_sim.scenario_files import write_scenario
    from agv_sim.warehouse import generate_warehouse

    if folder.is_dir() and any(folder.iterdir()):
        raise InputError("is not empty", folder)
    folder.mkdir(parents=True, exist_ok=True)
    click.echo(f"Now run: agv sim {write_scenario(generate_warehouse(robots, orders, seed), folder)}")
