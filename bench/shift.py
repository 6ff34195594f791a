"""`agv sim` on a scenario, as a user runs it: the referee's verdict, and what the whole process costs."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def run(scenario: Path, referee: Path, seed: int, trace: Path) -> str:
    command = [sys.executable, "-m", "agv_fleet", "sim", str(scenario), "--seed", str(seed), "--trace", str(trace)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) == 1:
        raise click.ClickException(f"this failed: {' '.join(command)}")
    verdict = json.loads(subprocess.run([sys.executable, referee, scenario, trace], stdout=subprocess.PIPE).stdout)
    cells = (
        seed,
        f"{verdict['delivered']} of {verdict['orders']}",
        verdict["attention"],
        "; ".join(verdict["faults"]) or "none",
        f"{verdict['mean_service_s']} s",
        f"{verdict['last_drop_s'] / (usage.ru_utime + usage.ru_stime):.0f}x",
        f"{usage.ru_maxrss // 1024} MB",
        hashlib.sha256(trace.read_bytes()).hexdigest()[:8],
    )
    return f"| {' | '.join(map(str, cells))} |"


@click.command(help=__doc__)
@click.argument("scenario", type=FILE)
@click.argument("seeds", type=int, nargs=-1, required=True)
@click.option("--referee", required=True, type=FILE)
def main(scenario: Path, seeds: tuple[int, ...], referee: Path) -> None:
    click.echo(
        "| Seed | Delivered | Attention | Faults | Mean service time | Real time, on one core | Memory | Trace |"
    )
    with TemporaryDirectory() as folder:
        for seed in seeds:
            click.echo(run(scenario, referee, seed, Path(folder) / "trace.jsonl"))


if __name__ == "__main__":
    main()
