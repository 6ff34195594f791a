"""How well SLAM does on real logs, and in a simulated fleet."""

import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from agv_nav.slam import compile_kernels
from bench.fleet_maps import FILE, mapping_together, moved_racks

Lines = list[list[str]]  # FLASER and ODOM messages, word by word
STAMP = -3


class Cost(NamedTuple):
    seconds: float  # of CPU, for the whole process
    megabytes: float


def read_lines(log: Path) -> Lines:
    with gzip.open(log, "rt") if log.suffix == ".gz" else log.open() as text:
        return [line.split() for line in text if line.startswith(("FLASER", "ODOM"))]


def mirrored(lines: Lines) -> Iterator[list[str]]:
    """The same run in a world with left and right swapped."""
    for words in map(list.copy, lines):
        if words[0] == "FLASER":
            words[2:-9] = reversed(words[2:-9])
        for index in (-8, -7, -5, -4) if words[0] == "FLASER" else (2, 3):
            words[index] = f"{-float(words[index]):.6f}"
        yield words


def lengthened(lines: Lines, times: int) -> Iterator[list[str]]:
    """The run forwards, then backwards, and so on."""
    for lap in range(times):
        for index, words in enumerate(lines[:: -1 if lap % 2 else 1], lap * len(lines)):
            yield [*words[:STAMP], f"{0.2 * index:.1f}", *words[STAMP + 1 :]]


def run_map(lines: Iterator[list[str]], folder: Path, seed: int) -> Cost:
    with (folder / "log.clf").open("w") as log:
        log.writelines(" ".join(words) + "\n" for words in lines)
    command = [sys.executable, "-m", "agv_fleet", "map", log.name, "--out", str(folder), "--seed", str(seed)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise click.ClickException(f"agv map failed: {process.communicate()[1]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def score(referee: Path, trajectory: Path, relations: Path) -> tuple[float, float]:
    """Mean error in metres and degrees."""
    result = json.loads(subprocess.check_output([sys.executable, referee, trajectory, relations]))
    if result["scored"] < result["total"]:
        raise click.ClickException(f"only {result['scored']} of {result['total']} relations were scored")
    return result["trans_mean_m"], result["rot_mean_deg"]


def accuracy_row(log: Path, mirror: bool, referee: Path, seeds: int, folder: Path) -> str:
    name, lines = log.name.partition(".")[0], read_lines(log)
    relations = np.loadtxt(log.with_name(f"{name}.relations"))
    relations[:, [3, 7]] *= -1 if mirror else 1
    np.savetxt(folder / "relations", relations, "%.6f")
    costs, refined, filtered = [], [], []
    for seed in range(1, seeds + 1):
        costs.append(run_map(mirrored(lines) if mirror else iter(lines), folder, seed))
        refined.append(score(referee, folder / "trajectory.tum", folder / "relations"))
        filtered.append(score(referee, folder / "filter.tum", folder / "relations"))
    errors = (np.median(refined, 0), np.max(refined, 0), np.median(filtered, 0), np.max(filtered, 0))
    cells = [
        name + ", mirrored" * mirror,
        *(f"{metres:.4f} m, {degrees:.2f} deg" for metres, degrees in errors),
        f"{statistics.median(cost.seconds for cost in costs):.1f} s",
        f"{max(cost.megabytes for cost in costs):.0f} MB",
    ]
    return f"| {' | '.join(cells)} |"


@click.group(help=__doc__)
def main() -> None:
    compile_kernels()


@main.command("logs")
@click.argument("logs", nargs=-1, required=True, type=FILE)
@click.option("--referee", required=True, type=FILE, help="The script that scores a trajectory against relations.")
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(min=1))
@click.option("--longer", type=click.IntRange(min=2), help="Also time each log at this many times its length.")
def on_logs(logs: tuple[Path, ...], referee: Path, seeds: int, longer: int | None) -> None:
    """Accuracy, CPU and memory of `agv map` on CARMEN logs that have relations (Kuemmerle et al., 2009)."""
    with tempfile.TemporaryDirectory() as scratch:
        print("| Log | Refined, median | Refined, worst | Filter, median | Filter, worst | CPU | Memory |")
        print("|---" * 7 + "|")
        for log in logs:
            for mirror in (False, True):
                print(accuracy_row(log, mirror, referee, seeds, Path(scratch)), flush=True)
        for log in logs if longer else ():
            once, long = (run_map(lengthened(read_lines(log), times), Path(scratch), 1) for times in (1, longer or 1))
            growth = f"{long.seconds:.1f} s, {long.seconds / once.seconds:.1f} times the CPU"
            print(f"{log.name}, {longer} times as long: {growth}, {long.megabytes:.0f} MB", flush=True)


@main.command("halves")
@click.argument("logs", nargs=-1, required=True, type=FILE)
def on_halves(logs: tuple[Path, ...]) -> None:
    """`agv localize`, with no start, on each log's odd scans and the map of its even ones."""
    for log in logs:
        with tempfile.TemporaryDirectory() as scratch:
            folder, scans = Path(scratch), [words for words in read_lines(log) if words[0] == "FLASER"]
            run_map(iter(scans[::2]), folder, 1)
            (odd := folder / "odd.clf").write_text("".join(" ".join(words) + "\n" for words in scans[1::2]))
            command = ["localize", odd, "--map", folder / "map.yaml", "--out", folder / "odd"]
            said = subprocess.check_output([sys.executable, "-m", "agv_fleet", *command], stderr=subprocess.DEVNULL)
            mapped, found = (np.loadtxt(part / "trajectory.tum") for part in (folder, folder / "odd"))
        between = [np.interp(found[:, 0], mapped[:, 0], mapped[:, axis]) for axis in (1, 2)]
        off = np.median(np.hypot(*(found[:, 1:3].T - between)))
        print(f"{log.name}: {said.decode().partition(':')[0]}; {off:.3f} m from the mapped path at the median")


main.add_command(mapping_together)
main.add_command(moved_racks)

if __name__ == "__main__":
    main()
