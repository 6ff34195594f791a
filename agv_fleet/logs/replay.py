"""Plays a log through SLAM or localisation, shows progress, and writes the results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from agv_core.errors import InputError
from agv_core.files.maps import map_image, read_map, write_map
from agv_core.geometry import Pose
from agv_fleet.logs import Log, Topics, read_log, state
from agv_fleet.logs.trajectory import write_trajectory
from agv_nav.mcl import MonteCarlo
from agv_nav.slam import SlamSettings, occupancy
from agv_nav.slam.handedness import Sighting
from agv_nav.slam.retrace import Retrace
from agv_nav.slam.survey import Survey, find_start

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


class Job(NamedTuple):
    log: Path
    topics: Topics
    out: Path
    seed: int
    start: tuple[float, float, float] | None


def make_map(job: Job, settings: SlamSettings, resume: Path | None) -> str:
    """Return a summary."""
    earlier = state.read_state(resume) if resume else None
    log = _open(job)
    with _blaming(log):
        start = _start(job, log, earlier, settings)
        survey = Survey(start, np.random.default_rng(job.seed), settings, earlier.views if earlier else ())
        for odometry, scan in _play(log, "Mapping"):
            survey.add(odometry, scan)
        with _console.status("Refining"):
            findings = survey.finish()
            grid = occupancy.draw(findings.views, settings.resolution)
    write_map(grid, job.out / "map.yaml")
    map_image(grid).save(job.out / "map.png")
    write_trajectory(log, findings.refined, job.out / "trajectory.tum")
    write_trajectory(log, findings.filtered, job.out / "filter.tum")
    state.write_state(state.State(findings.views, Pose(*findings.refined[-1])), job.out / state.FILE_NAME)
    width, height = grid.size
    return f"Mapped {width:.0f} x {height:.0f} m from {len(findings.refined)} scans: {job.out / 'map.yaml'}"


def localise(job: Job, map_file: Path) -> str:
    """Return a summary."""
    grid = read_map(map_file)
    if not len(grid.walls):
        raise InputError("has no occupied cell to localise by", map_file)
    log = _open(job)
    retrace = Retrace(MonteCarlo(grid, job.start and Pose(*job.start), np.random.default_rng(job.seed)))
    with _blaming(log):
        for odometry, scan in _play(log, "Localising"):
            retrace.add(odometry, scan)
        poses = retrace.finish()
    file = job.out / "trajectory.tum"
    write_trajectory(log, poses, file)
    found = f"Found at scan {min(retrace.fixes) + 1} of {len(poses)}"
    return f"{found}, and lost for {len(poses) - min(retrace.fixes) - len(retrace.fixes)} after that: {file}"


def _start(job: Job, log: Log, earlier: state.State | None, settings: SlamSettings) -> Pose:
    if earlier is None:
        return Pose(*job.start or ())
    guess = Pose(*job.start or earlier.end)
    if found := find_start(earlier.views, guess, log.sightings[0][1], settings):
        return found
    place = " ".join(f"{value:.2f}" for value in guess)
    raise InputError(f"the first scan does not fit the saved map near {place}; say where it was taken with --start")


def _open(job: Job) -> Log:
    with _console.status("Reading"):
        log = read_log(job.log, job.topics)
    for warning in log.warnings:
        _console.print(f"warning: {warning}")
    job.out.mkdir(parents=True, exist_ok=True)
    return log


def _play(log: Log, activity: str) -> Iterator[Sighting]:
    yield from track(log.sightings, activity, console=_console, refresh_per_second=4)
    log.forget_scans()


@contextmanager
def _blaming(log: Log) -> Iterator[None]:
    """The cores know the cause of a refusal, but not the file."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), log.path) from None
