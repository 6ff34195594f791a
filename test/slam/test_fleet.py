"""Whole robots in the embedded simulator."""

import math
from dataclasses import replace

import numpy as np
import pytest

from agv_core.geometry import Pose
from agv_core.vehicle import Vehicle
from agv_sim.floor import Floor
from agv_sim.scenario import Fault, Sensing
from agv_sim.simulation import Simulation
from agv_sim.warehouse import generate_site, generate_warehouse

from support.driving import room


def shift(sensing, robots, orders, *faults):
    scenario = generate_warehouse(robots, orders, seed=1, sensing=sensing, site=generate_site(aisles=4, bays=1))
    at_once = tuple(release._replace(time=0.0) for release in scenario.orders)
    return Simulation(replace(scenario, orders=at_once, faults=faults, duration=300), seed=1)


def run(simulation, seconds):
    for _ in range(10 * seconds):
        simulation.step()


def error(simulation, name):
    truth = simulation.floor.pose(name)
    simulation.step()
    return math.dist(simulation.machines[name].navigator.status().pose.point, truth.point)


def test_robots_end_with_one_true_map_despite_a_split_and_a_power_cut():
    faults = Fault(5, 40, partition=("agv_1",)), Fault(30, 10, power_off=("agv_2",))
    simulation = shift(Sensing.SLAM, 3, 3, *faults)
    assert len(simulation.run().service_times) == 3
    run(simulation, 80)
    first, *others = (simulation.machines[name].navigator.localiser.grid() for name in simulation.scenario.robots)
    assert all(np.array_equal(first.cells, other.cells) for other in others)
    assert np.mean(simulation.scenario.site.grid.clearance(first.walls) < 0.1) > 0.995
    assert max(error(simulation, name) for name in simulation.scenario.robots) < 0.03


def test_after_a_power_cut_the_saved_pose_is_checked_and_corrected():
    simulation = shift(Sensing.LIDAR, 1, 0, Fault(2, 1, power_off=("agv_1",)))
    run(simulation, 3)
    simulation.floor.carry("agv_1", simulation.floor.pose("agv_1").compose(Pose(0.4, 0.1, 0.1)))
    simulation.step()
    assert simulation.machines["agv_1"].navigator.status().lost
    run(simulation, 4)
    assert not simulation.machines["agv_1"].navigator.status().lost
    assert error(simulation, "agv_1") < 0.02


@pytest.mark.parametrize("sensing", [Sensing.LIDAR, Sensing.SLAM])
def test_a_lost_robot_halts_tells_its_peers_and_forgets_its_saved_pose(sensing, monkeypatch):
    simulation = shift(sensing, 2, 2)
    run(simulation, 8)
    assert simulation.floor.twist("agv_1").speed > 0.3
    lorry = Floor(room(size=(3, 3)), Vehicle(), {"agv_1": Pose(1, 1.3, 0.6)}, np.random.default_rng(1))
    scans = {"agv_1": lorry.scan, "agv_2": simulation.floor.scan}
    monkeypatch.setattr(simulation.floor, "scan", lambda name: replace(scans[name](name), stamp=simulation.now))
    run(simulation, 4)
    assert simulation.floor.twist("agv_1").speed == 0
    heard = {member.status.name: member.status for member in simulation.machines["agv_2"].peer.fleet.values()}
    assert heard["agv_1"].trouble == "it does not know where it is"
    assert "pose" not in simulation.disks["agv_1"]
