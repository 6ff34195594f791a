"""`agv map` and `agv localize`: SLAM and localisation on recorded logs."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Start = tuple[float, float, float] | None
MAX_COORDINATE = 10_000.0


def _check_start(_context: click.Context, _option: click.Parameter, start: Start) -> Start:
    if start and not all(abs(value) <= MAX_COORDINATE for value in start):
        raise click.BadParameter(f"must be three numbers between -{MAX_COORDINATE:g} and {MAX_COORDINATE:g}")
    return start


def _log_options(command: Callable[..., None]) -> Callable[..., None]:
    options: list[Callable[[Any], Any]] = [
        click.argument("log", type=click.Path(exists=True, path_type=Path)),
        click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Folder to fill."),
        click.option("--seed", default=1, show_default=True, type=click.IntRange(min=0)),
        click.option(
            "--start", type=(float, float, float), metavar="X Y YAW", callback=_check_start, help="The first pose."
        ),
        click.option("--scan-topic", "scan_topics", multiple=True, help="In a bag. Default: one for each scanner."),
        click.option("--odom-topic", default="", help="In a bag. Default: the one named odom."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command("map")
@_log_options
@click.option("--resume", type=click.Path(exists=True, path_type=Path), help="An earlier run's folder, to add to.")
@click.option("--resolution", type=click.FloatRange(0.01, 1), help="Metres a cell.  [default: 0.05]")
@click.option("--particles", type=click.IntRange(1, 500), help="[default: 30]")
def map_command(
    log: Path,
    out: Path,
    seed: int,
    start: Start,
    scan_topics: tuple[str, ...],
    odom_topic: str,
    resume: Path | None,
    **settings: Any,
) -> None:
    """Build a map from a CARMEN log or a ROS bag."""
    from agv_fleet.compiling import announcing_compilation
    from agv_fleet.logs import Topics, replay
    from agv_nav.slam import SlamSettings

    try:
        chosen = SlamSettings(**{name: value for name, value in settings.items() if value is not None})
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    job = replay.Job(log, Topics(scan_topics, odom_topic), out, seed, start)
    with announcing_compilation():
        click.echo(replay.make_map(job, chosen, resume))


@click.command()
@_log_options
@click.option("--map", "map_file", required=True, type=click.Path(path_type=Path), help="A map_server YAML file.")
def localize(
    log: Path, out: Path, seed: int, start: Start, scan_topics: tuple[str, ...], odom_topic: str, map_file: Path
) -> None:
    """Follow a CARMEN log or a ROS bag on a known map."""
    from agv_fleet.compiling import announcing_compilation
    from agv_fleet.logs import Topics, replay

    with announcing_compilation():
        click.echo(replay.localise(replay.Job(log, Topics(scan_topics, odom_topic), out, seed, start), map_file))
