"""Drive the BARN worlds (Perille et al., 2020) in the 2D simulator, with no map, and write down the runs."""

import gzip
import json
import math
from pathlib import Path
from typing import Any, TextIO

import click
import numpy as np

from agv_core.geometry import Pose
from agv_core.grid import FREE, OccupancyGrid
from agv_core.vehicle import Vehicle
from agv_nav.footprint import gap_to_body
from agv_nav.fuzzy.rules import DEFAULT, RuleBase
from agv_nav.localiser import DeadReckoning
from agv_nav.navigator import Navigator
from agv_sim.floor import Disc, Floor
from agv_sim.lidar import Lidar
from agv_sim.rig import Rig

Spec = dict[str, Any]

PERIOD = 0.05  # s
STANDING = 2.5  # s before the goal is given, in which the gyro's bias is learned. The clock starts with the robot.
GRIP = 4.0  # m/s2; the benchmark's own 20 is more than a wheel on a floor can give
OPEN_FLOOR = OccupancyGrid(np.full((1, 1), FREE, np.int8), 1.0, Pose())


def vehicle_of(spec: Spec) -> Vehicle:
    robot = spec["robot"]
    length, width = np.ptp(robot["footprint_urdf_collision"], axis=0).tolist()
    return Vehicle(
        length, width, robot["max_speed_mps"], GRIP, GRIP, robot["max_yaw_rate_radps"], robot["max_yaw_accel_radps2"]
    )


def lidar_of(spec: Spec) -> Lidar:
    lidar = spec["lidar"]
    return Lidar(
        beams=lidar["beams"],
        first_angle=lidar["angle_min"],
        angle_step=(lidar["angle_max"] - lidar["angle_min"]) / (lidar["beams"] - 1),
        min_range=lidar["range_min_m"],
        max_range=lidar["range_max_m"],
        noise=math.hypot(lidar["noise_std_m"], lidar["range_resolution_m"] / math.sqrt(12)),
        mount=Pose(*lidar["offset_xy_m"]),
    )


def drive(spec: Spec, cylinders: list[Disc], rules: RuleBase | None, rng: np.random.Generator) -> list[Pose]:
    """The true poses, from the start until the robot is at the goal or out of time."""
    start, vehicle = Pose(*spec["start_pose"]), vehicle_of(spec)
    floor = Floor(OPEN_FLOOR, vehicle, {"jackal": start}, rng, lidar_of(spec))
    floor.obstacles = cylinders
    rig = Rig(floor, "jackal", Navigator(vehicle, DeadReckoning(start), rules), PERIOD)
    rig.run(STANDING)
    rig.navigator.go_to(Pose(*spec["goal"], start.yaw))
    rig.run(spec["timeout_s"], until=lambda: math.dist(rig.pose.point, spec["goal"]) < spec["success_radius_m"] - 0.01)
    return rig.trail


def clearance(trail: list[Pose], cylinders: list[Disc], vehicle: Vehicle) -> float:
    """The least gap between the body and a cylinder."""
    discs, least = np.array(cylinders), math.inf
    for pose in trail:
        near = discs[np.hypot(*(discs[:, :2] - pose.point).T) < 4 * vehicle.radius]
        for (x, y), radius in zip(pose.inverse().transform(near[:, :2]), near[:, 2], strict=True):
            least = min(least, gap_to_body(x, y, vehicle.length / 2, vehicle.width / 2) - radius)
    return least


@click.command(help=__doc__)
@click.argument("worlds", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", type=click.File("w"), required=True, help="JSON Lines, a world a line.")
@click.option("--fuzzy/--no-fuzzy", default=True, help="Whether the fuzzy stage is in the control chain.")
@click.option("--mirror", is_flag=True, help="Swap left and right, and swap the runs back for judging.")
@click.option("--every", type=click.IntRange(1), default=1, help="Drive only every Nth world.")
@click.option("--seed", type=click.IntRange(0), default=0)
def main(worlds: Path, out: TextIO, fuzzy: bool, mirror: bool, every: int, seed: int) -> None:
    try:
        spec = json.loads(gzip.decompress(worlds.read_bytes()))
        vehicle, axis = vehicle_of(spec), spec["start_pose"][0]
    except (OSError, EOFError, ValueError, LookupError, TypeError) as error:
        raise click.ClickException(f"{worlds}: not a gzipped file of BARN worlds: {error!r}") from None
    times, gaps = [], []
    for world in spec["worlds"][::every]:
        cylinders = [(2 * axis - x if mirror else x, y, spec["cylinder_radius_m"]) for x, y in world["cylinders"]]
        trail = drive(spec, cylinders, DEFAULT if fuzzy else None, np.random.default_rng([seed, world["id"]]))
        times.append(PERIOD * (len(trail) - 1) - STANDING)
        gaps.append(clearance(trail, cylinders, vehicle))
        if mirror:
            trail = [Pose(2 * axis - x, y, math.pi - yaw) for x, y, yaw in trail]
        poses = [[round(value, 5) for value in (PERIOD * tick, *pose)] for tick, pose in enumerate(trail)]
        print(json.dumps({"world": world["id"], "poses": poses}), file=out)
    click.echo(f"{len(times)} worlds; time: mean {np.mean(times):.2f} s, longest {max(times):.1f} s")
    summary = {"mean": np.mean(gaps), "median": np.median(gaps), "5th percentile": np.percentile(gaps, 5)}
    figures = ", ".join(f"{name} {gap:.3f} m" for name, gap in (summary | {"smallest": min(gaps)}).items())
    click.echo(f"least clearance in a world: {figures}")


if __name__ == "__main__":
    main()
