"""Whole fleets of real nodes, run by `agv sim`, and judged by the simulator's own poses."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from agv_core.geometry import Pose
from agv_sim.scenario import Fault, RadioModel, Sensing
from agv_sim.scenario_files import write_scenario
from agv_sim.warehouse import generate_site, generate_warehouse

from support import SHARED


def rush(robots, orders, sensing):
    """All the orders at once, in a warehouse small enough for the robots to meet."""
    scenario = generate_warehouse(robots, orders, seed=1, sensing=sensing, site=generate_site(aisles=4, bays=1))
    at_once = tuple(release._replace(time=0.0) for release in scenario.orders)
    return replace(
        scenario, orders=at_once, radio=RadioModel(), vehicle=replace(scenario.vehicle, handling_time=2.0), duration=400
    )


def simulate(scenario, backend, folder):
    command = ["sim", write_scenario(scenario, folder), "--backend", backend, "--trace", folder / "trace.jsonl"]
    return subprocess.run([sys.executable, "-m", "agv_fleet", *command], capture_output=True, text=True, timeout=1800)


def assert_delivered_without_contact(scenario, backend, folder):
    result = simulate(scenario, backend, folder)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    print(result.stdout)
    lines = [json.loads(line) for line in (folder / "trace.jsonl").read_text().splitlines()]
    assert sorted(line["order"] for line in lines if line["type"] == "drop") == [
        order.id for _, order in scenario.orders
    ]

    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (scenario.vehicle.length / 2, scenario.vehicle.width / 2)
    walls = shapely.STRtree(shapely.points(scenario.site.grid.walls))
    for line in lines:
        bodies = [shapely.Polygon(Pose(*pose).transform(corners)) for pose in line.get("robots", {}).values()]
        assert all(one.distance(other) > 0.01 for one, other in combinations(bodies, 2)), line
        assert not any(walls.query(body, "dwithin", scenario.site.grid.resolution).size for body in bodies), line
    if (referee := SHARED / "referee" / "fleet.py").exists():
        subprocess.run(
            [sys.executable, referee, folder / "scenario.yaml", folder / "trace.jsonl"], check=True, timeout=120
        )


@pytest.mark.parametrize("sensing", [Sensing.LIDAR, Sensing.IDEAL])
def test_two_robots_deliver_on_the_floor(sensing, tmp_path):
    assert_delivered_without_contact(rush(2, 2, sensing), "ros", tmp_path)


def test_a_fault_that_the_backend_cannot_make_is_refused(tmp_path):
    result = simulate(replace(rush(2, 2, Sensing.LIDAR), faults=(Fault(5, power_off=("agv_1",)),)), "ros", tmp_path)
    assert (result.returncode, result.stderr) == (
        1,
        "error: only the embedded backend has power cuts, partitions and removals\n",
    )


@pytest.mark.gazebo
@pytest.mark.skipif(not shutil.which("gz"), reason="needs Gazebo: run `make test-gazebo`")
@pytest.mark.parametrize("sensing", [Sensing.LIDAR, Sensing.SLAM])
def test_four_robots_deliver_eight_orders_in_gazebo(sensing, tmp_path):
    assert_delivered_without_contact(rush(4, 8, sensing), "gazebo", tmp_path)
