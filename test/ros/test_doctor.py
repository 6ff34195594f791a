"""`agv doctor`, on the floor's drivers running in real time."""

import sys
from pathlib import Path

import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import LaserScan

from agv_core.files.sites import write_site
from agv_fleet.keys import write_key
from agv_fleet.processes import vehicle
from agv_fleet.processes.process import Process, node, ros_arguments
from agv_sim.warehouse import generate_site

from support.ros import health

HANDLER = Path(__file__).parents[2] / "examples" / "load_handler.py"


def test_the_doctor_passes_a_sound_vehicle_and_says_how_to_fix_a_faulty_one(graph, files, tmp_path):
    sound = {"name": "agv_1", "start": "park_1", "mesh_domain": graph.domain + 1, "mesh_on_network": False, **files}

    def examine(**changes):
        (params := tmp_path / "robot.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": sound | changes}}))
        for seconds in ("4", "10", "30"):  # on a busy machine, discovery may use up the shorter ones
            command = ["doctor", params, "--namespace", "agv_1", "--listen", seconds]
            result = graph.run([sys.executable, "-m", "agv_fleet", *command])
            assert "Traceback" not in result.stderr
            if "another key" in result.stdout or "warn  site version" not in result.stdout:
                break
        return result.returncode, result.stdout

    graph.start(node("floor", scenario=tmp_path / "scenario.yaml", real_time=True, readings_a_scan=2))
    graph.start(Process("handler", [sys.executable, str(HANDLER), *ros_arguments("agv_1")]))
    for process in vehicle.robot("agv_1", None, **sound):  # the fleet that it is compared with
        graph.start(process)
    graph.listen("/diagnostics", DiagnosticArray)
    graph.wait(
        lambda: all(health(graph, f"/agv_1/{name}").get("summary") == "ready" for name in ("swarm", "navigation"))
    )

    status, output = examine()
    assert (status, {line.split()[0] for line in output.splitlines()}) == (0, {"ok"}), output
    assert "compared with agv_1" in output

    write_site(generate_site(aisles=6, bays=1), tmp_path / "other.yaml")
    slow = graph.node.create_publisher(LaserScan, "/agv_1/idle_scan", 1)
    changes = {"scans": ["scan", "rear_scan", "idle_scan"], "stamped_cmd_vel": False, "base_frame": "base_footprint"}
    status, output = examine(site=str(tmp_path / "other.yaml"), **changes)
    slow.destroy()
    assert status == 1
    for words in (
        "scan: no static transform from base_footprint to 'base_link'",
        "nothing publishes /agv_1/rear_scan",
        "idle_scan: it has a publisher, but no messages come",
        "fix: set base_frame to 'base_link'",
        "fix: set stamped_cmd_vel to true",
        "differs from that of agv_1",
    ):
        assert words in output

    write_key(tmp_path / "other.key")
    assert "every peer in range has another key" in examine(key=str(tmp_path / "other.key"))[1]
