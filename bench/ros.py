"""What one robot's nodes cost while it works in real time: CPU, memory, and the delay from scan to cmd_vel."""

import os
import sys
import time
from bisect import bisect_left
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import psutil
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import LaserScan

from agv_fleet.processes import runner, vehicle
from agv_fleet.processes.process import ON_THIS_HOST, Process, node, ros_arguments
from agv_fleet.processes.simulation import write_files
from agv_fleet.ros.ports import NEW_ORDER
from agv_fleet.ros.runtime import EVENTS
from agv_sim.scenario import Scenario, Sensing
from agv_sim.scenario_files import read_scenario

HANDLER = Path(__file__).parents[1] / "examples" / "load_handler.py"
ORDERS = 20  # given at the start, so that the robot has work and its colony has a problem
READINGS_A_SCAN = 5  # odometry and IMU at 50 Hz
MOST_STARTUP = 300.0  # s


class Probe:
    """Notes when each scan and command was published, by DDS's own stamps."""

    def __init__(self, robot: str) -> None:
        self.node = rclpy.create_node("bench", namespace=robot)
        self.scans: list[int] = []
        self.commands: list[tuple[int, bool]] = []  # and whether it was to move
        self.ready: set[str] = set()
        self.give = NEW_ORDER.sender(self.node)
        self.node.create_subscription(LaserScan, "scan", self._on_scan, EVENTS, raw=True)
        self.node.create_subscription(TwistStamped, "cmd_vel", self._on_command, EVENTS)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, EVENTS)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def listen(self, seconds: float, until_ready: float = np.inf) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and len(self.ready) < until_ready:
            self._executor.spin_once(0.1)

    def delays(self) -> list[float]:
        """In ms, from each scan to the next command."""
        times = [published for published, _ in self.commands]
        return [(times[bisect_left(times, scan)] - scan) / 1e6 for scan in self.scans if scan < times[-1]]

    def _on_scan(self, _scan: bytes, info: Any) -> None:
        self.scans.append(info["source_timestamp"])

    def _on_command(self, command: TwistStamped, info: Any) -> None:
        self.commands.append((info["source_timestamp"], bool(command.twist.linear.x or command.twist.angular.z)))

    def _on_diagnostics(self, array: DiagnosticArray) -> None:
        self.ready |= {status.name for status in array.status if status.message == "ready"}


def processes(scenario: Scenario, folder: Path, mesh_domain: int) -> list[Process]:
    """The first robot's two come first. Each of its kernels leaves a line in a log when it is loaded or compiled."""
    file, files = write_files(scenario, folder)
    settings = {"sensing": scenario.sensing, "mesh_domain": mesh_domain, "mesh_on_network": False, **files}
    robots = [
        process
        for name, start in scenario.robots.items()
        for process in vehicle.robot(name, None, name=name, start=start, store=folder / f"{name}.db", **settings)
    ]
    logged = ["sh", "-c", f'NUMBA_DEBUG_CACHE=1 PYTHONUNBUFFERED=1 exec "$@" >> {folder}/kernels.log', "sh"]
    robots[:2] = [process._replace(command=logged + process.command) for process in robots[:2]]
    handlers = [
        Process(f"{name}/handler", [sys.executable, str(HANDLER), *ros_arguments(name)]) for name in scenario.robots
    ]
    return [*robots, *handlers, node("floor", scenario=file, real_time=True, readings_a_scan=READINGS_A_SCAN)]


def measure(probe: Probe, robot: dict[str, psutil.Process], seconds: float, kernel_log: Path) -> dict[str, str]:
    def total(values: list[float], form: str) -> str:
        return form.format(sum(values)) + ": " + ", ".join(map(f"{{}} {form}".format, robot, values))

    loaded = kernel_log.read_text().count("[cache] data")
    for process in robot.values():
        process.cpu_percent()
    probe.scans.clear()
    probe.commands.clear()
    probe.listen(seconds)
    memory = [process.memory_full_info() for process in robot.values()]
    return {
        "Moving": f"{np.mean([moving for _, moving in probe.commands]):.0%} of {len(probe.commands)} commands",
        "CPU, of a core": total([process.cpu_percent() for process in robot.values()], "{:.1f}%"),
        # Each one's private pages, and once, the shared libraries of the one that has most.
        "Memory": f"{(sum(part.uss for part in memory) + max(part.rss - part.uss for part in memory)) / 1e6:.0f} MB",
        "Resident, summed": total([part.rss / 1e6 for part in memory], "{:.0f} MB"),
        "Scan to cmd_vel": "median {:.2f} ms, 99% {:.2f}, worst {:.2f}".format(
            *np.quantile(probe.delays(), (0.5, 0.99, 1))
        ),
        "Kernels": f"{loaded} before ready, {kernel_log.read_text().count('[cache] data') - loaded} after",
    }


@click.command(help=__doc__)
@click.argument("scenario_file", metavar="SCENARIO", type=click.Path(exists=True, path_type=Path))
@click.option("--robots", default=1, type=click.IntRange(min=1), help="Of the scenario's, all on this host.")
@click.option("--slam", is_flag=True)
@click.option("--seconds", default=120.0, type=click.FloatRange(5, 3600))
def main(scenario_file: Path, robots: int, slam: bool, seconds: float) -> None:
    scenario = read_scenario(scenario_file)
    chosen = dict(list(scenario.robots.items())[:robots])
    scenario = replace(scenario, robots=chosen, sensing=Sensing.SLAM if slam else Sensing.LIDAR, faults=())
    with ExitStack() as stack:
        folder, domain = Path(stack.enter_context(TemporaryDirectory())), stack.enter_context(runner.spare_domain())
        os.environ |= {**ON_THIS_HOST, "ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        children = stack.enter_context(runner.started(processes(scenario, folder, domain + 1)))
        rclpy.init()
        probe = Probe(next(iter(chosen)))
        probe.listen(MOST_STARTUP, until_ready=2 * len(chosen))
        for _, order in scenario.orders[:ORDERS]:
            probe.give(order)
        navigation, swarm, *_ = (psutil.Process(child.pid) for child in children.values())
        robot = {"navigation": navigation, "swarm": swarm, "radio": swarm.children()[0]}
        for label, value in measure(probe, robot, seconds, folder / "kernels.log").items():
            click.echo(f"{label:<18}{value}")


if __name__ == "__main__":
    main()
