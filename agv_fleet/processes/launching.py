"""What the launch files share: they name their arguments, and a function of them that gives the processes."""

import atexit
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import mkdtemp

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from agv_core.errors import InputError, unknown
from agv_core.files.document import FLAGS
from agv_core.files.text import parse_number
from agv_fleet.processes import simulation, vehicle
from agv_fleet.processes.process import Process
from launch import LaunchContext, LaunchDescription

Declarations = Mapping[str, tuple[str, str]]  # each argument's default and description

RVIZ = {"rviz": ("false", "Open RViz")}
VEHICLE = {
    "params": ("", "A ROS parameter file; see docs/deploy.md"),
    "namespace": ("", "Of the vehicle's topics"),
    "vehicle": ("", "The vehicle's description, unless the parameter file names it"),
    **RVIZ,
}
FLEET = {
    "robots": ("4", "How many"),
    "site": ("", "A site file, with a place to park each robot; by default the built-in warehouse"),
    "orders": ("100", "How many, between random stations"),
    "slam": ("false", "The robots build a map together, instead of localising on the site's"),
    "speed": ("1", "The most simulated seconds to a real one; 0 sets no limit"),
    **RVIZ,
}


class Arguments:
    """Launch arguments, which are all text, as what they stand for. A blank one is None."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def text(self, name: str) -> str | None:
        return self._values[name] or None

    def path(self, name: str) -> Path | None:
        return Path(self._values[name]).expanduser().resolve() if self._values[name] else None

    def flag(self, name: str) -> bool:
        if (word := self._values[name].lower()) not in FLAGS:
            raise InputError(unknown("truth value", word, ("true", "false")), place=name)
        return FLAGS[word]

    def number(self, name: str, least: float, most: float) -> float:
        try:
            return parse_number(self._values[name], least, most)
        except InputError as error:
            raise InputError(str(error), place=name) from None


def describe(declarations: Declarations, processes: Callable[[Arguments], list[Process]]) -> LaunchDescription:
    """All stop when any one does."""

    def start(context: LaunchContext) -> list[ExecuteProcess]:
        return [
            ExecuteProcess(
                cmd=command, name=name, additional_env=dict(environment), output="screen", on_exit=Shutdown()
            )
            for name, command, environment in processes(Arguments(context.launch_configurations))
        ]

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in declarations.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def on_vehicle(arguments: Arguments, nodes: Callable[..., list[Process]], **parameters: object) -> list[Process]:
    namespace = arguments.text("namespace") or ""
    processes = nodes(namespace, arguments.path("params"), vehicle=arguments.path("vehicle"), **parameters)
    return processes + [vehicle.rviz(namespace)] * arguments.flag("rviz")


def simulated_fleet(arguments: Arguments, *, gazebo: bool = False, window: bool = False) -> list[Process]:
    robots, orders = int(arguments.number("robots", 1, simulation.MOST_ROBOTS)), int(arguments.number("orders", 0, 1e5))
    scenario = simulation.shift(robots, orders, arguments.path("site"), arguments.flag("slam"))
    atexit.register(shutil.rmtree, folder := Path(mkdtemp(prefix="agv_fleet_")))
    processes = simulation.fleet(
        scenario, folder, simulation.Options(gazebo, window, arguments.number("speed", 0, 1000))
    )
    return processes + [vehicle.rviz(next(iter(scenario.robots)), simulated=True)] * arguments.flag("rviz")
