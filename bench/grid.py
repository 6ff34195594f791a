"""The eight columns of the pickup-and-delivery benchmark, each run by `bench.mapd` and judged by the referee."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import click

from bench.grid_fleet import COLUMNS, column_files


def service_time(files: tuple[Path, Path], referee: Path, options: tuple[str, ...], run: Path) -> float:
    subprocess.run([sys.executable, "-m", "bench.mapd", *files, "--out", run, *options], stdout=sys.stderr, check=True)
    verdict = json.loads(subprocess.run([sys.executable, referee, *files, run], stdout=subprocess.PIPE).stdout)
    if verdict["faults"]:
        raise click.ClickException("; ".join(verdict["faults"]))
    return verdict["service"]


@click.command(help=f"{__doc__} FOLDER holds the kiva maps and tasks.")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--referee", required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--loss", default=0.0, type=click.FloatRange(0, 1), help="Of frames, for each receiver.")
def main(folder: Path, referee: Path, loss: float) -> None:
    with TemporaryDirectory() as scratch:
        options, run = ("--loss", str(loss)), Path(scratch) / "run.json"
        times = [service_time(column_files(folder, column), referee, options, run) for column in COLUMNS]
    click.echo(f"| {' | '.join(COLUMNS)} | Geometric mean |")
    click.echo(f"| {' | '.join(f'{time:.1f}' for time in (*times, geometric_mean(times)))} |")


if __name__ == "__main__":
    main()
