"""Three vehicles on three hosts, in real time. The hosts are network namespaces in a line: west - middle - east."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from agv_core.order import Order
from agv_fleet.plain import to_json
from agv_fleet.processes import runner, vehicle
from agv_fleet.processes.process import Process, node, ros_arguments
from agv_fleet.processes.simulation import compile_kernels
from agv_sim.scenario_files import write_scenario
from agv_sim.warehouse import generate_site, generate_warehouse

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ("ip", "nsenter", "tcpdump"))), reason="needs root, ip and tcpdump"
)

ROOT = Path(__file__).parents[2]
STATIONS = {"west": "park_1", "middle": "park_2", "east": "park_15"}
PATIENCE = 120.0  # s
CUT_FOR = 30.0  # s
VEHICLE_PORTS = "7400-7649"  # of domain 0


class Host:
    """Its network and its shared memory are its own, and end with its processes."""

    def __init__(self, stack, name, folder):
        self.name, self.folder, self._stack = name, folder / name, stack
        self.folder.mkdir()
        script = f"mount -t tmpfs tmpfs /dev/shm && ip link set lo up && touch {self.folder}/up && exec sleep 1800"
        holder = Process("host", ["unshare", "--net", "--mount", "sh", "-c", script])
        self.pid = stack.enter_context(runner.started([holder]))["host"].pid
        wait((self.folder / "up").exists)
        self._enter = ["nsenter", f"--target={self.pid}", "--net", "--mount"]

    def ip(self, words):
        subprocess.run([*self._enter, "ip", *words.split()], check=True, timeout=30)

    def ports_open_to_the_network(self):
        sockets = subprocess.check_output([*self._enter, "ss", "--no-header", "-uan"], text=True, timeout=30)
        addresses = [row.split()[3].rpartition(":") for row in sockets.splitlines()]
        return [int(port) for host, _, port in addresses if host != "127.0.0.1"]

    def start(self, *processes):
        inside = [process._replace(command=self._enter + process.command) for process in processes]
        environment = {"ROS_DOMAIN_ID": "0", "ROS_LOG_DIR": str(self.folder)}
        self._stack.enter_context(runner.started([process.with_environment(environment) for process in inside]))

    def start_vehicle(self, scenario, files):
        name, others = self.name, STATIONS.keys() - {self.name}
        alone = write_scenario(replace(scenario, robots={name: STATIONS[name]}), self.folder)
        self.start(
            node("floor", scenario=alone, real_time=True),
            Process("handler", [sys.executable, str(ROOT / "examples/load_handler.py"), *ros_arguments(name)]),
            Process(
                "witness", [sys.executable, str(ROOT / "test/support/ros_witness.py"), str(self.folder), name, *others]
            ),
            *vehicle.robot(name, None, name=name, start=STATIONS[name], **files | {"store": self.folder / "robot.db"}),
        )

    def logged(self, kind, since=0.0, until=float("inf")):
        log = self.folder / "log.jsonl"
        entries = map(json.loads, log.read_text().split("\n")[:-1]) if log.exists() else ()
        return [value for at, logged_kind, value in entries if logged_kind == kind and since <= at < until]

    def neighbours(self):
        return [health["neighbours"] for health in self.logged(f"/{self.name}/swarm")][-1:]

    def states(self):
        return [(news["state"], news["robot"]) for news in self.logged("news")]


@pytest.fixture
def scenario():
    """So wide that the robot in the east is by far the nearest to the last aisle."""
    scenario = generate_warehouse(robots=1, orders=0, site=generate_site(aisles=8, bays=1))
    compile_kernels(scenario)
    return scenario


def wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.5)


def link(middle, end, subnet):
    middle.ip(f"link add {end.name} type veth peer name radio netns {end.pid}")
    for host, device, number in ((middle, end.name, 1), (end, "radio", 2)):
        host.ip(f"address add {subnet}.{number}/24 dev {device}")
        host.ip(f"link set {device} up")


def test_an_order_crosses_the_line_and_a_cut_link_heals(scenario, files, tmp_path):
    captures = {end: tmp_path / f"{end}.pcap" for end in ("west", "east")}
    with ExitStack() as stack:
        west, middle, east = hosts = [Host(stack, name, tmp_path) for name in STATIONS]
        link(middle, west, "192.0.2")
        west.ip("link set radio down")
        link(middle, east, "198.51.100")
        for end, file in captures.items():
            middle.start(Process("capture", ["tcpdump", "-Z", "root", "--immediate-mode", "-i", end, "-w", str(file)]))
        for host in hosts:
            host.start_vehicle(scenario, files)
        wait(west.neighbours)
        west.ip("link set radio up")  # as when Wi-Fi connects after the vehicle has started
        wait(lambda: [host.neighbours() for host in hosts] == [["middle"], ["east west"], ["middle"]])

        (west.folder / "order.tmp").write_text(to_json(Order("far", "rack_8_1", "dock_7")))
        (west.folder / "order.tmp").rename(west.folder / "order.json")
        wait(lambda: ("carried", "east") in west.states())

        east.ip("link set radio down")
        east.ip("address flush dev radio")  # as a network manager does
        cut_at = time.monotonic()
        time.sleep(CUT_FOR)
        assert (east.neighbours(), middle.neighbours()) == ([""], ["west"])
        commands, scans = (east.logged(kind, cut_at, cut_at + CUT_FOR) for kind in ("cmd_vel", "east/scan"))
        print(f"while cut off: {len(scans)} scans, {len(commands)} commands, top speed {max(commands):.2f} m/s")
        assert len(commands) >= 0.98 * len(scans) > 0
        assert max(commands) > 0

        east.ip("address add 198.51.100.2/24 dev radio")
        east.ip("link set radio up")
        restored_at = time.monotonic()
        wait(lambda: east.neighbours() == ["middle"])
        print(f"rejoined after {time.monotonic() - restored_at:.0f} s")
        wait(lambda: ("delivered", "east") in west.states())
        assert [port for port in east.ports_open_to_the_network() if 7400 <= port < 7650] == []

    assert not any("east" in health["neighbours"] for health in west.logged("/west/swarm"))
    assert not middle.logged("east/scan")
    for file in captures.values():
        packets = file.read_bytes()
        assert b"rt/mesh" in packets
        assert not [
            word for word in (b"/scan", b"LaserScan", b"TFMessage", b"cmd_vel", b"base_link") if word in packets
        ]
        assert not subprocess.check_output(["tcpdump", "-Z", "root", "-nr", file, f"portrange {VEHICLE_PORTS}"])
