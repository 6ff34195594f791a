"""How fast a robot is going when it meets a person at a blind crossing, with and without a presence sensor there.

It drives on lidar, up and down an aisle that another crosses between solid racks. People walk both. All figures are
from the simulator's ground truth.
"""

import math
from statistics import fmean
from typing import NamedTuple

import click
import numpy as np
from scipy.stats import ttest_ind

from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.order import Order
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.scenario import PresenceSensor, RadioModel, Release, Scenario, Sensing
from agv_sim.simulation import Simulation

CORNER = 0.0, 0.0
NODES = {"park": (-14.0, 0.0), "west": (-12.0, 0.0), "corner": CORNER, "east": (12.0, 0.0)}
SIDES = {"north": (0.0, 9.0), "south": (0.0, -9.0)}
HALF_AISLE = 1.2  # m
RESOLUTION = 0.05
AT_THE_CORNER = 3.0  # m from it, for the robot
MEETING = 1.5  # m between their centres, which leaves about a metre
PARTED = 3.0  # m, after which the same person can be met again


class Outcome(NamedTuple):
    speeds: list[float]  # at each meeting
    awake: float  # of the sensor's time
    delivered: int


def crossing(people: int, seconds: float, loss: float, with_sensor: bool) -> Scenario:
    x, y = np.meshgrid(np.arange(-16, 14, RESOLUTION), np.arange(-11, 11, RESOLUTION))
    is_free = ((abs(y) < HALF_AISLE) & (abs(x + 1) < 14.5)) | ((abs(x) < HALF_AISLE) & (abs(y) < 10.5))
    is_free |= (abs(y) < HALF_AISLE + 0.4) & (x % 3.7 < 0.5) & (abs(x) > 3) & (abs(x) < 13)  # gaps to localise by
    grid = OccupancyGrid(np.where(is_free, FREE, OCCUPIED).astype(np.int8), RESOLUTION, Pose(-16.0, -11.0))
    lanes = (Lane("park", "west"), *(Lane(end, "corner") for end in ("west", "east", *SIDES)))
    stations = {"park": Station("park", StationKind.PARKING), "west": Station("west"), "east": Station("east")}
    trips = [("west", "east"), ("east", "west")] * math.ceil(seconds / 40)
    return Scenario(
        Site(grid, NODES | SIDES, lanes, stations),
        Vehicle(),
        {"agv": "park"},
        tuple(Release(15.0 * number, Order(str(number), *ends)) for number, ends in enumerate(trips)),
        seconds,
        Sensing.LIDAR,
        RadioModel(30.0, loss, 0.02),
        people=people,
        sensors={"sensor": PresenceSensor(CORNER)} if with_sensor else {},
    )


def watch(scenario: Scenario, seed: int) -> Outcome:
    simulation, speeds, met = Simulation(scenario, seed), [], set()
    floor, devices = simulation.floor, simulation.devices
    while not simulation.is_over:
        simulation.step()
        robot = floor.pose("agv").point
        for person, place in enumerate(floor.people()):
            if (distance := math.dist(robot, place)) > PARTED:
                met.discard(person)
            elif distance < MEETING and person not in met:
                met.add(person)
                if math.dist(robot, CORNER) < AT_THE_CORNER:
                    speeds.append(abs(floor.twist("agv").speed))
    return Outcome(speeds, devices.ticks_awake.total() / max(devices.ticks.total(), 1), simulation.report().delivered)


@click.command(help=__doc__)
@click.option("--people", default=2, show_default=True)
@click.option("--seconds", default=900.0, show_default=True, help="Of each run.")
@click.option("--loss", default=0.1, show_default=True)
@click.option("--seeds", default=6, show_default=True)
def main(people: int, seconds: float, loss: float, seeds: int) -> None:
    click.echo("| Sensor | Meetings | Mean speed | In each seed | Above 0.75 m/s | Awake: mean, most | Delivered |")
    samples = []
    for with_sensor in (False, True):
        runs = [watch(crossing(people, seconds, loss, with_sensor), seed) for seed in range(1, seeds + 1)]
        samples.append(speeds := [speed for run in runs for speed in run.speeds])
        by_seed = " ".join(f"{fmean(run.speeds):.2f}" for run in runs if run.speeds)
        click.echo(
            f"| {'with' if with_sensor else 'without'} | {len(speeds)} | {fmean(speeds):.2f} m/s | {by_seed} "
            f"| {fmean(speed > 0.75 for speed in speeds):.0%} "
            f"| {fmean(run.awake for run in runs):.1%}, {max(run.awake for run in runs):.1%} "
            f"| {sum(run.delivered for run in runs)} |"
        )
    click.echo(f"Welch's t-test: p = {ttest_ind(*samples, equal_var=False).pvalue:.1g}")


if __name__ == "__main__":
    main()
