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
from agv_sim.scenario_files import write_scenario

from support.ros import PATIENCE

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ("ip", "nsenter", "tcpdump"))), reason="needs root, ip and tcpdump"
)

ROOT = Path(__file__).parents[2]
STATIONS = {"west": "park_1", "middle": "park_2", "east": "rack_4_1"}
CUT_FOR = 30.0  # s
MESH_PORTS = "26650-26899"  # of domain 77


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
    capture = tmp_path / "links.pcap"
    with ExitStack() as stack:
        west, middle, east = hosts = [Host(stack, name, tmp_path) for name in STATIONS]
        link(middle, west, "192.0.2")
        link(middle, east, "198.51.100")
        middle.start(
            Process("capture", ["tcpdump", "-Z", "root", "-i", "any", "-w", str(capture), "not net 127.0.0.0/8"])
        )
        for host in hosts:
            host.start_vehicle(scenario, files)
        wait(lambda: [host.neighbours() for host in hosts] == [["middle"], ["east west"], ["middle"]])

        (west.folder / "order.tmp").write_text(to_json(Order("far", "rack_4_1", "dock_3")))
        (west.folder / "order.tmp").rename(west.folder / "order.json")
        wait(lambda: ("carried", "east") in west.states())

        east.ip("link set radio down")
        cut_at = time.monotonic()
        time.sleep(CUT_FOR)
        assert (east.neighbours(), middle.neighbours()) == ([""], ["west"])
        commands, scans = (east.logged(kind, cut_at, cut_at + CUT_FOR) for kind in ("cmd_vel", "east/scan"))
        print(f"while cut off: {len(scans)} scans, {len(commands)} commands, top speed {max(commands):.2f} m/s")
        assert len(commands) >= 0.98 * len(scans) > 0
        assert max(commands) > 0

        east.ip("address flush dev radio")  # as after roaming, it comes back under another address
        east.ip("address add 198.51.100.3/24 dev radio")
        east.ip("link set radio up")
        restored_at = time.monotonic()
        wait(lambda: east.neighbours() == ["middle"])
        print(f"rejoined after {time.monotonic() - restored_at:.0f} s")
        wait(lambda: ("delivered", "east") in west.states())

    assert not any("east" in health["neighbours"] for health in west.logged("/west/swarm"))
    assert not middle.logged("east/scan")
    packets = capture.read_bytes()
    assert b"rt/mesh" in packets
    assert not [word for word in (b"/scan", b"LaserScan", b"TFMessage", b"cmd_vel", b"base_link") if word in packets]
    strays = subprocess.check_output(
        ["tcpdump", "-Z", "root", "-nr", capture, f"(udp or tcp) and not dst portrange {MESH_PORTS}"]
    )
    assert not strays
