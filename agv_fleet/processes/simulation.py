"""The processes of a simulated fleet: each robot's real nodes, a simulator, and a director."""

import os
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

from agv_core.errors import InputError
from agv_core.files.sites import read_site
from agv_core.site import StationKind
from agv_fleet.keys import write_key
from agv_fleet.processes import vehicle
from agv_fleet.processes.process import Process, node, require_ros
from agv_nav import slam
from agv_nav import warmup as navigation_warmup
from agv_sim.gazebo.topics import write_topics
from agv_sim.gazebo.world import write_world
from agv_sim.scenario import RadioModel, Scenario, Sensing
from agv_sim.scenario_files import write_scenario
from agv_sim.warehouse import generate_warehouse
from agv_swarm import warmup as swarm_warmup
from agv_swarm.roadmap import compile_roadmap

MOST_ROBOTS = 12  # discovery on one host reaches 32 processes
GAZEBO_TOP_SPEED = 8.0  # Gazebo idles at this pace too, while it waits for the robots


@dataclass(frozen=True)
class Options:
    gazebo: bool = False
    window: bool = False  # Gazebo's own
    speed: float = 1.0  # the most simulated seconds to a real one; 0 sets no limit
    seed: int = 0
    mesh_domain: int = 77
    trace: Path | None = None
    report: Path | None = None  # with one, the run ends when its orders have


def shift(robots: int, orders: int, site: Path | None, use_slam: bool) -> Scenario:
    """Random orders, at the site or in the built-in warehouse."""
    sensing = Sensing.SLAM if use_slam else Sensing.LIDAR
    given = read_site(site) if site else None
    loads = sum(station.kind is StationKind.LOAD for station in given.stations.values()) if given else 0
    if given and not 2 <= loads <= len(given.stations) - robots:
        raise InputError(f"needs two load stations, and a parking or charger station for each of {robots} robots", site)
    return replace(generate_warehouse(robots, orders, sensing=sensing, site=given), radio=RadioModel())


def fleet(scenario: Scenario, folder: Path, options: Options) -> list[Process]:
    """All that the run needs is written into the folder, which must be empty."""
    require_ros()
    _check(scenario, options)
    compile_kernels(scenario)
    file, files = write_files(scenario, folder)
    robots = [
        process
        for index in range(len(scenario.robots))
        for process in _robot(scenario, index, files | {"store": folder / f"robot_{index}.db"}, options)
    ]
    director = node(
        "director",
        scenario=file,
        seed=options.seed,
        speed=float(options.speed),
        mesh_domain=options.mesh_domain,
        trace=options.trace,
        report=options.report,
    )
    world = _gazebo(scenario, folder, options) if options.gazebo else [node("floor", scenario=file, seed=options.seed)]
    return [*world, *robots, director]


def write_files(scenario: Scenario, folder: Path) -> tuple[Path, dict[str, Path]]:
    """The scenario's file, and those that a robot needs, by parameter. The key is good for this run alone."""
    files = {"site": folder / "site.yaml", "vehicle": folder / "vehicle.yaml", "key": folder / "fleet.key"}
    files["vehicle"].write_text(yaml.safe_dump(asdict(scenario.vehicle)), encoding="utf-8")
    write_key(files["key"])
    return write_scenario(scenario, folder), files


def compile_kernels(scenario: Scenario) -> None:
    """Once, into the cache that all the robots read. A bad site, too, is then reported once."""
    swarm_warmup.compile_kernels(compile_roadmap(scenario.site, scenario.vehicle))
    navigation_warmup.compile_kernels()
    if scenario.sensing is Sensing.SLAM:
        slam.compile_kernels()


def _check(scenario: Scenario, options: Options) -> None:
    if len(scenario.robots) > MOST_ROBOTS:
        raise InputError(f"ROS simulations take {MOST_ROBOTS} robots at most; larger fleets need the embedded backend")
    if any(fault.power_off or fault.partition or fault.remove for fault in scenario.faults):
        raise InputError("only the embedded backend has power cuts, partitions and removals")
    if scenario.vehicles or scenario.vehicle.battery:
        raise InputError("only the embedded backend has mixed vehicles and batteries")
    if scenario.sensors or scenario.buttons:
        raise InputError("only the embedded backend plays a scenario's sensors and buttons")
    if scenario.publish:
        raise InputError("only the embedded backend publishes a scenario's later sites")
    if options.gazebo and (scenario.faults or scenario.people):
        raise InputError("the Gazebo world has no people or obstacles; the ros and embedded backends have")


def _robot(scenario: Scenario, index: int, files: dict[str, Path], options: Options) -> list[Process]:
    name, station = list(scenario.robots.items())[index]
    processes = vehicle.robot(
        name,
        None,
        name=name,
        start=station,
        sensing=scenario.sensing,
        seed=options.seed * MOST_ROBOTS + index,
        mesh_domain=options.mesh_domain,
        mesh_on_network=False,
        use_sim_time=True,
        **files,
    )
    remap = ["--remap", "odom:=ground_truth"] if scenario.sensing is Sensing.IDEAL else []
    return [process._replace(command=process.command + remap) for process in processes]


def _gazebo(scenario: Scenario, folder: Path, options: Options) -> list[Process]:
    if not shutil.which("gz"):
        raise InputError("this needs Gazebo's `gz` on the PATH; `make gazebo` installs one and runs in it")
    write_topics(scenario.robots, topics := folder / "topics.yaml")
    if official := _ros_gz_bridge():
        # It carries topics only, so the world runs freely, and never faster than a real one.
        bridge = Process("gazebo_bridge", [str(official), "--ros-args", "--param", f"config_file:={topics}"])
        flags, top_speed = ["-r"], min(options.speed or 1.0, 1.0)
    else:
        bridge, flags, top_speed = node("gazebo_bridge", config_file=topics), [], GAZEBO_TOP_SPEED
    lidar = scenario.sensing is not Sensing.IDEAL
    world = write_world(
        scenario.site, scenario.vehicle, scenario.starting_poses(), folder, lidar=lidar, top_speed=top_speed
    )
    server = Process(
        "gazebo", ["gz", "sim", "-s", *flags, *([] if options.window else ["--headless-rendering"]), str(world)]
    )
    window = [Process("gazebo_window", ["gz", "sim", "-g"])] if options.window else []
    private = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": os.environ.get("GZ_PARTITION", folder.name)}
    return [process.with_environment(private) for process in (server, bridge, *window)]


def _ros_gz_bridge() -> Path | None:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return next(filter(Path.is_file, (Path(prefix, "lib/ros_gz_bridge/parameter_bridge") for prefix in prefixes)), None)
