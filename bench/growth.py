"""How each command and library entry point grows with ten times the input, and how soon a limit is refused.

Times are CPU. Growth leaves out Python's start and the imports, which would flatter it, and a refusal includes them.
Memory is the peak's rise during the work. Give words to run only the rows whose names hold one of them.
"""

import contextlib
import ctypes
import io
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import click
import numpy as np
import psutil

from agv_core.files.maps import write_map
from agv_core.files.sites import write_site
from agv_core.geometry import Pose
from agv_core.ports import Course, Waypoint
from agv_core.site import Site
from agv_fleet.cli.main import agv
from agv_nav.slam import ParticleSlam
from agv_sim.scenario import Sensing
from agv_sim.scenario_files import read_scenario
from agv_sim.simulation import Simulation
from bench import growth_inputs as inputs
from bench.growth_limits import LIMITS
from bench.nav import rig_at

Result = TypeVar("Result")
Work = Callable[[], object]

MOST_GROWTH = 12.0
LONGEST_REFUSAL = 1.0  # s
LEAST_MEMORY = 10.0  # MB. A smaller rise counts as this much, since it is lost in what the allocator already holds.
START = Pose(inputs.MARGIN, inputs.MARGIN)


class Size(NamedTuple):
    times: float
    columns: int  # of the hall's blocks
    rows: int

    def of(self, usual: float) -> int:
        return max(round(usual * self.times), 1)

    def hall(self) -> Site:
        return inputs.hall(self.columns, self.rows)


WARM_UP, SMALL, LARGE = Size(0.1, 2, 2), Size(1, 4, 4), Size(10, 16, 10)


def command(*words: object) -> Work:
    def run() -> None:
        with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
            try:
                agv.main(list(map(str, words)), standalone_mode=False)
            except SystemExit as ending:
                if ending.code != 3:  # which says that a shift's time ran out, as some here are meant to
                    raise click.ClickException(said.getvalue()) from None

    return run


def recorded(size: Size, folder: Path, write: Callable[[inputs.Drive, Path], None] = inputs.write_carmen) -> Path:
    write(inputs.drive(size.hall(), size.columns, size.of(300)), folder / "log")
    return folder / "log"


def map_file(size: Size, folder: Path) -> Path:
    write_map(size.hall().grid, folder / "map.yaml")
    return folder / "map.yaml"


def site_file(size: Size, folder: Path) -> Path:
    write_site(size.hall(), folder / "site.yaml")
    return folder / "site.yaml"


def written(write: Callable[[Site, Path], None], name: str, size: Size, folder: Path) -> Path:
    write(size.hall(), folder / name)
    return folder / name


def exported(name: str, size: Size, folder: Path) -> Path:
    command("site", "export", site_file(size, folder), "--out", folder / name)()
    return folder / name


def station_list(size: Size, folder: Path) -> list[object]:
    return ["--stations", written(inputs.write_stations, "stations.csv", size, folder)]


def site(verb: str, source: Callable[[Size, Path], Path], size: Size, folder: Path, *more: object) -> Work:
    return command("site", verb, source(size, folder), "--out", folder / "out.yaml", *more)


def sim(folder: Path, floor: Size, *shift: float, sensing: Sensing = Sensing.IDEAL, options: tuple = ()) -> Work:
    """`shift` is the robots, the orders, the seconds between orders, and the duration."""
    return command("sim", inputs.write_shift(inputs.shift(floor.hall(), *shift, sensing), folder / "shift"), *options)


def rules(size: Size, folder: Path) -> Work:
    inputs.write_rules(*((3, 9) if size is LARGE else (2, 3)), folder / "rules.yaml")
    return command("rules", folder / "rules.yaml", "--picture", folder / "rules.png")


def reading_a_scenario(size: Size, folder: Path) -> Work:
    scenario = inputs.shift(size.hall(), size.of(3), size.of(3000), 1.0, 60.0, Sensing.IDEAL)
    return partial(read_scenario, inputs.write_shift(scenario, folder / "shift"))


def live_slam(size: Size, _folder: Path) -> Work:
    moments = inputs.drive(size.hall(), size.columns, size.of(300))

    def run() -> None:
        slam = ParticleSlam(START, np.random.default_rng(1))
        for odometry, scan in moments:
            slam.update(odometry, scan)
        slam.grid()

    return run


def following(size: Size, _folder: Path) -> Work:
    hall = size.hall()
    course = Course(0, tuple(Waypoint(START.x + i, START.y, 1.5) for i in range(size.of(17) + 1)))

    def run() -> None:
        rig = rig_at(hall, START, np.random.default_rng(1))
        rig.navigator.follow(course)
        assert rig.run(600, until=lambda: rig.navigator.status().reached == course.last)

    return run


def going_to_a_goal(size: Size, _folder: Path) -> Work:
    hall = size.hall()

    def run() -> None:
        rig = rig_at(hall, START, np.random.default_rng(1))
        rig.navigator.go_to(Pose(START.x + size.of(17), START.y + inputs.BLOCK[1]))
        assert rig.run(600, until=lambda: rig.navigator.arrived)

    return run


# Each makes its input in a folder, and returns the work to time. The hall has 1500 m2, 64 nodes and 32 stations.
CASES: dict[str, Callable[[Size, Path], Work]] = {
    "`agv map`: 300 scans": lambda size, at: command("map", recorded(size, at), "--out", at / "out"),
    "`agv map`: a bag of 300 scans": lambda size, at: command(
        "map", recorded(size, at, inputs.write_bag), "--out", at / "out"
    ),
    "`agv localize`: 300 scans, and the hall to search": lambda size, at: command(
        "localize", recorded(size, at), "--map", map_file(size, at), "--out", at / "out"
    ),
    "`agv site check`: the hall": lambda size, at: command("site", "check", site_file(size, at)),
    "`agv site generate`: the hall": partial(site, "generate", map_file),
    "`agv site generate --stations`": lambda size, at: site("generate", map_file, size, at, *station_list(size, at)),
    "`agv site export`: GeoJSON": lambda size, at: command(
        "site", "export", site_file(size, at), "--out", at / "out.geojson"
    ),
    "`agv site export`: LIF": lambda size, at: command("site", "export", site_file(size, at), "--out", at / "out.lif"),
    "`agv site import`: GeoJSON": partial(site, "import", partial(exported, "graph.geojson")),
    "`agv site import`: LIF": partial(site, "import", partial(exported, "graph.lif")),
    "`agv site import`: openTCS": partial(site, "import", partial(written, inputs.write_opentcs, "model.xml")),
    "`agv site import --stations`: Open-RMF": lambda size, at: site(
        "import", partial(written, inputs.write_rmf, "graph.yaml"), size, at, *station_list(size, at)
    ),
    "`agv example`: 20 robots, 10,000 orders": lambda size, at: command(
        "example", at / "out", "--robots", size.of(20), "--orders", size.of(10_000)
    ),
    "`agv example --site`: the hall, 10 robots": lambda size, at: command(
        "example", at / "out", "--site", site_file(size, at), "--robots", size.of(10)
    ),
    "`agv sim`: 3 robots and their hall, for 40 s": lambda size, at: sim(
        at, size, size.of(3), size.of(3), 10 / size.times, 40
    ),
    "`agv sim`: the hall, on lidar": lambda size, at: sim(at, size, 2, 4, 5, 40, sensing=Sensing.LIDAR),
    "`agv sim`: 100 orders at once": lambda size, at: sim(at, SMALL, 3, size.of(100), 1e-3, 40),
    "`agv sim --trace --picture --heat-map`: 60 s": lambda size, at: sim(
        *(at, SMALL, 3, size.of(3), 20, size.of(60)),
        options=("--trace", at / "trace", "--picture", at / "run.png", "--heat-map", at / "waits.png"),
    ),
    "`agv rules --picture`: 24 rules": rules,
    "`read_scenario`: the hall, 3000 orders": reading_a_scenario,
    "`Simulation.run`: 3 orders": lambda size, _: (
        Simulation(inputs.shift(SMALL.hall(), 3, size.of(3), 20, 1e4, Sensing.IDEAL), seed=1).run
    ),
    "`ParticleSlam`: 300 scans": live_slam,
    "`Navigator.follow`: the hall, 17 m": following,
    "`Navigator.go_to`: the hall, 17 m": going_to_a_goal,
}


def in_a_fork(function: Callable[..., Result], *arguments: object) -> Result:
    """It inherits the imports and the kernels, and leaves no memory behind."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def cost(name: str, size: Size) -> tuple[float, float]:
    """Seconds and MB."""
    with TemporaryDirectory() as folder:
        work = CASES[name](size, Path(folder))
        ctypes.CDLL(None).malloc_trim(0)  # or the work would fit into what making its input has freed
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far
        held, began = psutil.Process().memory_info().rss, time.process_time()
        work()
        seconds, status = time.process_time() - began, Path("/proc/self/status").read_text()
        return seconds, (1024 * int(status.split("VmHWM:")[1].split()[0]) - held) / 1e6


def growth(name: str) -> tuple[str, bool]:
    cost(name, WARM_UP)
    (seconds, memory), (more_seconds, more_memory) = (in_a_fork(cost, name, size) for size in (SMALL, LARGE))
    ratios = more_seconds / seconds, max(more_memory, LEAST_MEMORY) / max(memory, LEAST_MEMORY)
    cells = f"{seconds:.2f} s, {memory:.0f} MB | {more_seconds:.2f} s, {more_memory:.0f} MB"
    return f"| {name} | {cells} | {ratios[0]:.1f} | {ratios[1]:.1f} |", max(ratios) <= MOST_GROWTH


def refusal(name: str) -> tuple[str, bool]:
    with TemporaryDirectory() as folder:
        words = map(str, LIMITS[name](Path(folder)))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = subprocess.run([sys.executable, "-m", "agv_fleet", *words], capture_output=True, text=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    said = (result.stderr or result.stdout).partition("\n")[0]
    if result.returncode != 1 or "error: " not in said:
        raise click.ClickException(f"{name} was not refused: {said}")
    return f"| Past the limit: {name} | | {seconds:.2f} s | | |", seconds < LONGEST_REFUSAL


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
def main(words: tuple[str, ...]) -> None:
    click.echo("| Interface, and the small input | Small | Ten times that | Time | Memory |\n|---|---|---|---|---|")
    failures = []
    for measure, name in [*((growth, name) for name in CASES), *((refusal, name) for name in LIMITS)]:
        if not words or any(word in name or word == measure.__name__ for word in words):
            row, passes = measure(name)
            click.echo(row)
            failures += [name] * (not passes)
    if failures:
        click.echo(f"\nGrows more than {MOST_GROWTH:g}-fold, or is refused late: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
