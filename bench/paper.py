"""The experiments of Peng, Li and Zhang: a 0.5 m robot on six sonars, with no planner, in a field of 20 x 20 m."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from agv_core.geometry import Point, Pose, Twist, bearing, wrap
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.vehicle import Vehicle
from agv_nav.fuzzy.rules import DEFAULT, RuleBase, parse_rules
from agv_nav.motion import clamp
from agv_nav.navigator import Navigator
from agv_sim.floor import Disc, Floor
from agv_sim.rig import Rig

Box = tuple[float, float, float, float]  # left, bottom, right, top

ROBOT = Vehicle(length=0.5, width=0.5, max_speed=0.5, max_accel=0.6, max_decel=0.6, max_turn_rate=1.0)
SIDE = 20  # m
CELL = 0.05  # m
PERIOD = 0.1  # s
TIME_LIMIT = 240  # s
VARIATIONS = 20


class Field(NamedTuple):
    start: Point
    beacons: tuple[Point, ...]  # the last is the goal
    boxes: tuple[Box, ...] = ()
    discs: tuple[Disc, ...] = ()


class Run(NamedTuple):
    arrived: bool
    trail: list[Pose]

    @property
    def seconds(self) -> float:
        return PERIOD * (len(self.trail) - 1)

    @property
    def metres(self) -> float:
        return float(np.hypot(*np.diff(np.array(self.trail)[:, :2], axis=0).T).sum())

    def __str__(self) -> str:
        return f"{self.metres:.1f} m in {self.seconds:.0f} s" if self.arrived else "does not arrive"


CUP = ((8, 7, 12, 7.4), (11.6, 7, 12, 13), (8, 12.6, 12, 13))  # open to the left
FIELDS = {
    "U-shaped trap": Field((3, 10), ((17, 10),), CUP),
    "goal in a concave obstacle": Field((17, 10), ((10.6, 10),), CUP),
    "consecutive obstacles": Field(
        (2, 10),
        ((18, 10),),
        discs=((5, 10.4, 0.6), (7.5, 8.8, 0.6), (10, 10.6, 0.6), (12.5, 8.9, 0.6), (15, 10.4, 0.6)),
    ),
    "narrow corridor": Field((2, 9), ((18, 10),), ((5, 5, 15, 9.4), (5, 10.6, 15, 15))),
    "complex field": Field(
        (2, 2),
        ((14, 5), (6, 14), (18, 18)),
        ((5, 1.5, 6, 4.5), (9, 4, 11, 5), (9, 9, 13, 9.5), (12.5, 9, 13, 12), (3, 9, 6, 10), (10, 14.5, 11, 18)),
        ((8, 7, 0.7), (16, 8, 1.0), (8, 12, 0.6), (14, 16, 0.8), (16, 13, 0.6), (3, 6, 0.7)),
    ),
}


def grid_of(field: Field) -> OccupancyGrid:
    cells = np.pad(np.full((round(SIDE / CELL) - 2,) * 2, FREE, np.int8), 1, constant_values=OCCUPIED)
    for left, bottom, right, top in np.rint(np.divide(field.boxes, CELL)).astype(int):
        cells[bottom:top, left:right] = OCCUPIED
    return OccupancyGrid(cells, CELL, Pose())


def floor_of(field: Field, seed: int) -> Floor:
    start = Pose(*field.start, bearing(field.start, field.beacons[0]))
    floor = Floor(grid_of(field), ROBOT, {"robot": start}, np.random.default_rng(seed))
    floor.obstacles += field.discs
    return floor


def by_fuzzy_control(field: Field, rules: RuleBase = DEFAULT, seed: int = 1) -> Run:
    rig = Rig(floor_of(field, seed), "robot", Navigator(ROBOT, None, rules), PERIOD, lidar=False, sonar=True)
    rig.navigator.head_for(field.beacons)
    return Run(rig.run(TIME_LIMIT, until=lambda: rig.navigator.arrived), rig.trail)


def by_potential_field(field: Field, seed: int = 1) -> Run:
    """Khatib's: a constant pull to the goal, and a push from each echo within 1.5 m."""
    floor, goal = floor_of(field, seed), field.beacons[-1]
    trail = [floor.pose("robot")]
    while (away := math.dist(trail[-1].point, goal) > ROBOT.radius) and floor.now < TIME_LIMIT:
        force = np.exp(1j * (bearing(trail[-1].point, goal) - trail[-1].yaw))
        for echo in floor.sonar("robot"):
            force -= 0.3 * max(1 / echo.distance - 1 / 1.5, 0.0) / echo.distance**2 * np.exp(1j * echo.mount.yaw)
        floor.command("robot", Twist(ROBOT.max_speed * max(force.real, 0.0), clamp(wrap(np.angle(force)), 1.0)))
        floor.advance(PERIOD)
        trail.append(floor.pose("robot"))
    return Run(not away, trail)


def without_feedback(speed: str) -> RuleBase:
    """A controller on distances alone, which at every speed does what the rules say for this one."""
    outputs = {rule[:3]: rule for rule in DEFAULT.rules if rule.speed == speed}
    return replace(DEFAULT, rules=tuple(outputs[rule[:3]]._replace(speed=rule.speed) for rule in DEFAULT.rules))


def tuned_without_feedback() -> RuleBase:
    """The best rules on distances alone that the search found which also tuned the default rules."""
    table = {
        "FAR FAR FAR": "ACCELERATE ACCELERATE",
        "NEAR FAR FAR": "ACCELERATE NUDGE",
        "FAR FAR NEAR": "NUDGE ACCELERATE",
        "NEAR FAR NEAR": "ACCELERATE ACCELERATE",
        "FAR NEAR FAR": "ACCELERATE NUDGE",
        "NEAR NEAR FAR": "NUDGE DECELERATE",
        "FAR NEAR NEAR": "DECELERATE NUDGE",
        "NEAR NEAR NEAR": "EASE DECELERATE",
    }
    rows = (f"{distances} {speed} {wheels}" for distances, wheels in table.items() for speed in DEFAULT.speeds)
    return replace(DEFAULT, rules=parse_rules("\n".join(rows)))


def rivals() -> dict[str, RuleBase]:
    slices = {f"{speed} rules only": without_feedback(speed) for speed in DEFAULT.speeds}
    return {"distances only, tuned": tuned_without_feedback(), **slices}


def varied(field: Field, seed: int) -> Field:
    """Each disc moved by up to 0.4 m along each axis, and its radius changed by up to 0.15 m."""
    changes = np.random.default_rng(seed).uniform(-1, 1, np.shape(field.discs)) * (0.4, 0.4, 0.15)
    return field._replace(discs=tuple(map(tuple, (field.discs + changes).tolist())))


def on_variations(rules: RuleBase) -> str:
    runs = [by_fuzzy_control(varied(FIELDS["consecutive obstacles"], seed), rules) for seed in range(VARIATIONS)]
    metres, seconds = np.mean([(run.metres, run.seconds) for run in runs if run.arrived] or [(0, 0)], axis=0)
    return f"{sum(run.arrived for run in runs)} of {VARIATIONS} arrive, on average by {metres:.1f} m in {seconds:.1f} s"


def experiments() -> dict[str, dict[str, Run]]:
    runs = {name: {"fuzzy": by_fuzzy_control(field)} for name, field in FIELDS.items()}
    runs["U-shaped trap"]["potential field"] = by_potential_field(FIELDS["U-shaped trap"])
    for label, rules in rivals().items():
        runs["consecutive obstacles"][label] = by_fuzzy_control(FIELDS["consecutive obstacles"], rules)
    return runs


def draw(runs: dict[str, dict[str, Run]], file: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, Rectangle

    figure = Figure(figsize=(12, 8), layout="constrained")
    *panels, spare = figure.subplots(2, 3).flat
    spare.remove()
    for axes, (name, field) in zip(panels, FIELDS.items(), strict=True):
        for left, bottom, right, top in field.boxes:
            axes.add_patch(Rectangle((left, bottom), right - left, top - bottom, color="grey"))
        for x, y, radius in field.discs:
            axes.add_patch(Circle((x, y), radius, color="grey"))
        for label, run in runs[name].items():
            axes.plot(*np.array(run.trail)[:, :2].T, label=f"{label}: {run}", linewidth=1.2)
        axes.plot(*field.start, "ko", *np.transpose(field.beacons), "k*")
        axes.set(title=name, xlim=(0, SIDE), ylim=(0, SIDE), aspect=1, xticks=[], yticks=[])
        axes.legend(loc="lower right", fontsize=8)
    figure.savefig(file, dpi=80)


@click.command(help=__doc__)
@click.option("--picture", type=click.Path(dir_okay=False, path_type=Path), help="Draw the runs into this file.")
def main(picture: Path | None) -> None:
    runs = experiments()
    for name, variants in runs.items():
        for label, run in variants.items():
            click.echo(f"{name}, {label}: {run}")
    for label, rules in ({"fuzzy": DEFAULT} | rivals()).items():
        click.echo(f"variations of the consecutive obstacles, {label}: {on_variations(rules)}")
    if picture:
        draw(runs, picture)


if __name__ == "__main__":
    main()
