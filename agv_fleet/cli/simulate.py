"""`agv sim`, `agv demo` and `agv example`: trying a fleet with no vehicles."""

import re
from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from agv_core.errors import InputError
from agv_fleet.cli.console import access_options, until_stopped
from agv_fleet.cli.options import INPUT, OUTPUT, VEHICLE, chosen_vehicle

if TYPE_CHECKING:
    from agv_fleet.console.access import Access
    from agv_sim.scenario import Scenario

SEED = click.option("--seed", default=1, show_default=True, type=click.IntRange(min=0), help="Replays a run exactly.")
ROBOTS = click.option("--robots", default=6, show_default=True, type=click.IntRange(1, 200))
MAX_SWEEP = 5000  # robots


def _fleet_sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    sizes: set[int] = set()
    for part in text.split(",") if text is not None else ():
        ends = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not ends or not 1 <= (least := int(ends[1])) <= (most := int(ends[2] or least)) <= MAX_SWEEP:
            raise click.BadParameter(f"expected sizes from 1 to {MAX_SWEEP}, such as 2,4,6-8; found {part!r}")
        sizes.update(range(least, most + 1))
    return sorted(sizes)


@click.command()
@click.argument("scenario_file", metavar="SCENARIO", type=click.Path(path_type=Path))
@SEED
@click.option("--trace", type=OUTPUT, help="Write the ground truth here, as JSON Lines.")
@click.option("--picture", type=OUTPUT, help="Draw where the robots drove, as a PNG.")
@click.option("--gif", type=OUTPUT, help="Draw the run as an animated GIF.")
@click.option("--heat-map", type=OUTPUT, help="Draw where robots waited for each other, as a PNG.")
@click.option("--sweep", callback=_fleet_sizes, metavar="SIZES", help="Compare fleets of these sizes, such as 2,4,6-8.")
@click.option("--plot", type=OUTPUT, help="Draw a sweep's throughput and waiting, as a PNG.")
@click.option(
    "--backend",
    default="embedded",
    show_default=True,
    type=click.Choice(["embedded", "ros", "gazebo"]),
    help="ros and gazebo run each robot's real nodes, and do not replay exactly.",
)
def sim(
    scenario_file: Path,
    seed: int,
    trace: Path | None,
    picture: Path | None,
    gif: Path | None,
    heat_map: Path | None,
    sweep: list[int],
    plot: Path | None,
    backend: str,
) -> None:
    """Run a scenario until every order has ended or its time is up, and report.

    Exits with 3 if any order is left unfinished, or in a sweep, if no fleet finishes them all.
    """
    if (sweep or heat_map) and backend != "embedded":
        raise click.UsageError("--sweep and --heat-map need the embedded backend")
    if sweep and (trace or picture or gif):
        raise click.UsageError("--trace, --picture and --gif show one run, so they do not go with --sweep")
    if plot and not sweep:
        raise click.UsageError("--plot needs --sweep")

    from agv_sim.scenario_files import read_scenario

    scenario = read_scenario(scenario_file)  # first, so that a refusal does not wait for the imports below

    from agv_fleet.embedded import run_embedded
    from agv_fleet.pictures import draw_film, draw_picture
    from agv_fleet.processes.backends import run_nodes
    from agv_fleet.processes.simulation import Options
    from agv_sim.trace import Trace

    for file in filter(None, (trace, picture, gif, heat_map, plot)):
        if not file.parent.is_dir():
            raise InputError(f"there is no folder {file.parent}", file)
    if sweep:
        _sweep(scenario, sweep, seed, plot, heat_map)
        return
    with ExitStack() as stack:
        if trace is None and (picture or gif):
            trace = Path(stack.enter_context(TemporaryDirectory())) / "trace.jsonl"
        if backend == "embedded":
            with trace.open("w", encoding="utf-8") if trace else nullcontext() as stream:
                outcome = run_embedded(scenario, seed, Trace(stream) if stream else None)
            report = outcome.report
        else:
            report = run_nodes(scenario, Options(gazebo=backend == "gazebo", speed=0, seed=seed, trace=trace))
        click.echo(report)
        if trace and picture:
            draw_picture(scenario, trace, report.time, picture)
        if trace and gif:
            draw_film(scenario, trace, report.time, gif)
    if heat_map:
        from agv_fleet.sweep import draw_heat_map

        draw_heat_map(scenario, outcome, heat_map)
    if report.unfinished:
        raise SystemExit(3)


def _sweep(scenario: "Scenario", sizes: list[int], seed: int, plot: Path | None, heat_map: Path | None) -> None:
    from agv_fleet import sweep
    from agv_fleet.embedded import run_embedded
    from agv_sim.sizing import with_fleet_of

    with_fleet_of(scenario, sizes[-1])  # so that a fleet that does not fit is refused before the others are run
    click.echo(sweep.HEADER)
    outcomes = []
    for size in sizes:
        outcomes.append(run_embedded(with_fleet_of(scenario, size), seed, trace=None))
        click.echo(sweep.row(outcomes[-1]))
    click.echo(sweep.advice(outcomes))
    if plot:
        sweep.draw_plot(outcomes, plot)
    if heat_map:
        sweep.draw_heat_map(scenario, outcomes[-1], heat_map)
    if all(outcome.report.unfinished for outcome in outcomes):
        raise SystemExit(3)


@click.command()
@access_options
@ROBOTS
@click.option("--speed", default=2.0, show_default=True, type=click.FloatRange(0.1, 100), help="Times real time.")
@click.option("--random-orders/--no-random-orders", default=True, show_default=True)
@SEED
def demo(access: "Access", robots: int, speed: float, random_orders: bool, seed: int) -> None:
    """Run the built-in warehouse until stopped, with a console in the browser."""
    from agv_fleet.console.sandbox import Settings
    from agv_fleet.demo import run_demo
    from agv_sim.warehouse import generate_warehouse

    until_stopped(run_demo(generate_warehouse(robots, orders=0), Settings(speed, random_orders), seed, access))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@ROBOTS
@click.option("--orders", default=30, show_default=True, type=click.IntRange(0, 100_000))
@click.option("--site", "site_file", type=INPUT, help="Use this site in place of the built-in warehouse.")
@VEHICLE
@click.option("--sensing", default="lidar", show_default=True, type=click.Choice(["lidar", "slam", "ideal"]))
@SEED
def example(
    folder: Path, robots: int, orders: int, site_file: Path | None, vehicle_file: Path | None, sensing: str, seed: int
) -> None:
    """Write a shift into a new folder: a map, a site, random orders and a scenario to edit."""
    from agv_core.files.sites import read_site
    from agv_sim.scenario import Sensing
    from agv_sim.scenario_files import write_scenario
    from agv_sim.trial import trial_shift
    from agv_sim.warehouse import generate_warehouse

    if folder.is_dir() and any(folder.iterdir()):
        raise InputError("is not empty", folder)
    if site_file:
        scenario = trial_shift(
            read_site(site_file), chosen_vehicle(vehicle_file), robots, orders, Sensing(sensing), seed
        )
    elif vehicle_file:
        raise click.UsageError("--vehicle needs --site")
    else:
        scenario = generate_warehouse(robots, orders, seed, Sensing(sensing))
    folder.mkdir(parents=True, exist_ok=True)
    click.echo(f"Now run: agv sim {write_scenario(scenario, folder)}")
