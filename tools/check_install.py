"""Install the checkout's last commit somewhere else, and use it as someone who can write neither there nor to a home.

Run as root, it uses the installation as `nobody`, who has to be able to run the chosen Python. Times are CPU.
"""

import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import click
import psutil

from bench import growth_inputs

ROOT = Path(__file__).resolve().parent.parent
COLCON = ["colcon-core", "colcon-ros", "colcon-python-setup-py", "colcon-bash", "colcon-recursive-crawl"]
TARGETS = {"agv --help": 0.2, "The first demo moves": 90.0, "The next demo moves": 3.0}  # s
MOVED = 0.2  # m
PATIENCE = 900.0  # s

Start = Callable[..., psutil.Popen]

run = partial(subprocess.run, check=True)


def install(method: str, python: str, oldest: bool, folder: Path) -> list[str]:
    """Returns the start of a command line that runs `agv`."""
    source, scripts = folder / "src/agv_fleet", folder / "venv/bin"
    run(["git", "clone", "--quiet", ROOT, source])
    run([python, "-m", "venv", folder / "venv"])
    floors = re.findall(r'"([\w-]+)>=([\d.]+)"', (source / "setup.py").read_text())
    requirements = [f"{name}=={version}.*" if oldest else name for name, version in floors]
    pip = [scripts / "pip", "--quiet"]
    if method == "colcon":
        run([*pip, "install", *COLCON, *requirements])
        run([scripts / "colcon", "build", "--base-paths", "src"], cwd=folder)
        return ["bash", "-c", f'. {shlex.quote(str(folder))}/install/setup.bash && exec agv "$@"', "agv"]
    package = f"git+{source.as_uri()}"
    if method == "wheel":
        run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, source])
        (package,) = folder.glob("*.whl")
    run([*pip, "install", package, *(requirements if oldest else ())])
    return [str(scripts / "agv")]


def as_a_stranger(agv: list[str], scratch: Path) -> Start:
    environment = {"PATH": os.defpath, "HOME": os.devnull, "TMPDIR": str(scratch), "OPENBLAS_NUM_THREADS": "1"}
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
    return lambda *words: psutil.Popen(
        [*agv, *map(str, words)], cwd=scratch, env=environment, stdout=subprocess.PIPE, text=True, **user
    )


def to_its_end(start: Start, *words: object) -> float:
    with start(*words) as process:
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"agv {words[0]} failed")
    return usage.ru_utime + usage.ru_stime


def places(address: str) -> list[tuple[str, tuple[float, float]]]:
    robots = json.load(urlopen(f"{address}api/robots"))
    return [(robot["name"], (robot["pose"]["x"], robot["pose"]["y"])) for robot in robots]


def until_the_demo_moves(start: Start) -> float:
    with start("demo", "--port", 0) as demo:
        try:
            if not (address := re.search(r"http://127\.0\.0\.1:\d+/", demo.stdout.readline())):
                raise click.ClickException("the demo did not start")
            deadline, starts = time.monotonic() + PATIENCE, {}
            while all(math.dist(starts.setdefault(name, at), at) < MOVED for name, at in places(address[0])):
                if time.monotonic() > deadline:
                    raise click.ClickException("no robot moved")
                time.sleep(0.1)
            seconds = sum(demo.cpu_times()[:2])
            if b"<html" not in urlopen(address[0]).read():
                raise click.ClickException("the console's page is missing")
            return seconds
        finally:
            demo.terminate()


def use(start: Start, scratch: Path) -> dict[str, float]:
    growth_inputs.write_carmen(growth_inputs.drive(growth_inputs.hall(2, 2), 2, 100), scratch / "log.clf")
    mapping = partial(to_its_end, start, "map", "log.clf", "--out", "map")
    return {
        "agv --help": to_its_end(start, "--help"),
        "The first demo moves": until_the_demo_moves(start),
        "The next demo moves": until_the_demo_moves(start),
        "The first agv map": mapping(),
        "The next agv map": mapping(),
        "agv site generate, on that map": to_its_end(
            start, "site", "generate", "map/map.yaml", "--robots", 1, "--out", "site.yaml"
        ),
    }


@click.command(help=__doc__)
@click.argument("method", type=click.Choice(["wheel", "git", "colcon"]))
@click.option("--python", default=sys.executable, help="The interpreter to install for.")
@click.option("--oldest", is_flag=True, help="With the oldest release of each dependency that setup.py allows.")
@click.option(
    "--keep", type=click.Path(path_type=Path, resolve_path=True), help="A new folder to install in, and keep."
)
def main(method: str, python: str, oldest: bool, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as temporary, tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(temporary)
        agv = install(method, python, oldest, folder)
        run(["rm", "-rf", folder / "src", folder / "build"])
        run(["chmod", "-R", "a+rX,a-w", folder])
        Path(scratch).chmod(0o1777)
        try:
            seconds = use(as_a_stranger(agv, Path(scratch)), Path(scratch))
        finally:
            run(["chmod", "-R", "u+w", folder])
    for name, spent in seconds.items():
        click.echo(f"{name}: {spent:.2f} s")
    if late := [name for name, most in TARGETS.items() if seconds[name] > most]:
        raise click.ClickException(f"too slow: {'; '.join(late)}")


if __name__ == "__main__":
    main()
