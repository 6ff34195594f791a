import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest

from agv_core.ports import Action
from agv_sim.scenario import Fault, Sensing
from agv_sim.scenario_files import write_scenario
from agv_sim.simulation import Simulation
from agv_sim.trace import Trace
from agv_sim.warehouse import generate_site, generate_warehouse
from agv_swarm.fleet import Activity

from support import shared

SITE = generate_site(aisles=4, bays=2)
FLEET = generate_warehouse(robots=4, orders=6, site=SITE)
FLEET = replace(FLEET, orders=tuple(release._replace(time=release.time / 4) for release in FLEET.orders))


def trace_of(scenario, seed):
    stream = io.StringIO()
    Simulation(scenario, seed, Trace(stream)).run()
    return stream.getvalue()


def step_until(simulation, condition):
    while not condition():
        assert not simulation.is_over
        simulation.step()


@pytest.mark.parametrize("robot", FLEET.robots)
def test_the_others_finish_when_any_one_robot_is_lifted_off_the_floor(robot):
    simulation = Simulation(FLEET, seed=1)
    step_until(simulation, lambda: simulation.now > 5)
    peer = simulation.machines[robot].peer
    step_until(
        simulation,
        lambda: (
            peer.status.activity is Activity.FETCHING
            and simulation.floor.twist(robot).speed > 1
            and len(peer.pilot.intent.route) > 3
        ),
    )
    its_order, removed_at = peer.status.order, simulation.now
    simulation.add_fault(Fault(at=removed_at, remove=(robot,)))
    report = simulation.run()
    assert robot not in simulation.floor.poses()
    assert (report.delivered, report.attention) == (6, {})
    assert report.closest_approach > 0
    (pick,) = (event for event in simulation.loads.handovers if event[1:3] == (Action.PICK, its_order))
    assert pick.time > removed_at


def test_a_power_cut_to_the_whole_fleet_loses_no_load():
    simulation = Simulation(replace(FLEET, sensing=Sensing.IDEAL), seed=1)

    def carrying():
        return [name for name in FLEET.robots if simulation.loads.carried_by(name)]

    step_until(
        simulation, lambda: len(carrying()) >= 2 and carrying() == list(filter(simulation.loads.is_busy, FLEET.robots))
    )
    simulation.add_fault(Fault(at=simulation.now, lasts=20, power_off=tuple(FLEET.robots)))
    report = simulation.run()
    assert (report.delivered, report.attention) == (6, {})
    assert report.closest_approach > 0


def test_a_seed_replays_a_run_exactly():
    scenario = replace(FLEET, duration=25, people=2)
    assert trace_of(scenario, 1) == trace_of(scenario, 1) != trace_of(scenario, 2)


def test_the_referee_finds_no_fault_in_a_shift_with_a_split_network(tmp_path):
    referee = shared("referee/fleet.py")
    scenario = replace(FLEET, faults=(Fault(at=15, lasts=40, partition=("agv_1", "agv_3")),))
    (tmp_path / "trace.jsonl").write_text(trace_of(scenario, 3))
    command = [sys.executable, referee, write_scenario(scenario, tmp_path), tmp_path / "trace.jsonl"]
    verdict = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)
    assert (verdict["delivered"], verdict["faults"]) == (6, [])
