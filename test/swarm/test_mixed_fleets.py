"""Vehicles that differ in size or capabilities, on lanes that do not suit them all."""

from dataclasses import replace

import pytest

from agv_core.errors import InputError
from agv_core.ports import Action
from agv_core.site import Station, StationKind
from agv_core.vehicle import Battery, Size, Vehicle
from agv_sim.scenario import Sensing
from agv_sim.scenario_files import read_scenario, write_scenario
from agv_sim.simulation import Simulation
from agv_swarm.allocation.explanations import explain
from agv_swarm.roadmap import compile_roadmap

from support.driving import body
from support.sites import make_scenario, make_site

# From a to b there is a short way through a gap 1 m wide, with the station n in it, and a long way round by c and d.
NODES = {"a": (0, 0), "n": (6, 0), "b": (12, 0), "c": (0, 6), "d": (12, 6), "p": (-4, 0), "q": (16, 0)}
SITE = make_site(NODES, ["panbq", "acdb"], loads="anb", parking="pq", walls=[(3, 0.5, 9, 3), (3, -2, 9, -0.5)])
LARGE = Vehicle(length=1.6, width=1.1, handling_time=1.0)


def run(scenario, seed=1):
    simulation = Simulation(scenario, seed)
    poses = []
    while not simulation.is_over:
        simulation.step()
        poses.append(simulation.floor.poses())
    return simulation, poses


def pickers(simulation):
    return {event.order[2:]: event.robot for event in simulation.loads.handovers if event.action is Action.PICK}


@pytest.mark.parametrize("sensing", [Sensing.IDEAL, Sensing.LIDAR])
def test_a_large_vehicle_goes_round_and_leaves_the_narrow_station_to_a_small_one(sensing):
    scenario = make_scenario(SITE, "pq", ["nb", "ab", "ba", "na"], vehicles={"p": LARGE}, sensing=sensing)
    simulation, poses = run(scenario)
    assert simulation.report().delivered == 4
    assert pickers(simulation)["nb"] == pickers(simulation)["na"] == "q"
    assert "p" in pickers(simulation).values()
    assert not any(2 < now["p"].x < 10 and now["p"].y < 3 for now in poses)
    least = min(body(now["p"], LARGE).distance(body(now["q"])) for now in poses)
    assert simulation.floor.closest_approach == pytest.approx(least)
    assert least > 0.1


def test_only_a_vehicle_with_what_a_lane_needs_drives_it():
    lanes = tuple(lane._replace(needs=("cold",)) if "n" in lane[:2] else lane for lane in SITE.lanes)
    scenario = make_scenario(replace(SITE, lanes=lanes), "p", ["ab", "nb"], duration=70.0)
    simulation, poses = run(scenario)
    assert pickers(simulation) == {"ab": "p"}
    assert max(now["p"].y for now in poses) > 5
    peer = simulation.machines["p"].peer
    assert "open to no robot" in explain(peer.orders.entries["1_nb"], peer, simulation.roadmap, simulation.now)
    assert run(replace(scenario, vehicle=Vehicle(capabilities=("cold",))))[0].report().delivered == 2


def test_a_mixed_scenario_is_written_with_the_size_that_real_robots_need_to_agree_on(tmp_path):
    scenario = read_scenario(write_scenario(make_scenario(SITE, "pq", ["ab"], vehicles={"p": LARGE}), tmp_path))
    assert scenario.site.largest_vehicle == LARGE.size
    assert compile_roadmap(scenario.site, LARGE).digest == compile_roadmap(scenario.site, Vehicle()).digest


def test_a_vehicle_that_is_too_large_for_the_site_or_its_start_is_refused():
    with pytest.raises(InputError, match=r"largest_vehicle.*1\.6 x 1\.1 m vehicle is larger"):
        compile_roadmap(replace(SITE, largest_vehicle=Size(2.0, 1.0)), LARGE)
    with pytest.raises(InputError, match="'n' starts at 'n', and no lane that is open to it"):
        Simulation(make_scenario(SITE, "nq", [], vehicles={"n": LARGE}))


def needing_cold(site, node):
    return replace(site, lanes=tuple(lane._replace(needs=("cold",) * (node in lane[:2])) for lane in site.lanes))


def test_robots_that_start_in_one_zone_part_by_lanes_that_are_open_to_them():
    nodes = {"m": (-8, 0), "n": (-4, 0), "p": (0, 0), "q": (4, 0), "a": (0, 5), "b": (4, 5)}
    site = needing_cold(make_site(nodes, ["mnpq", "pabq"], loads="ab", parking="pqm"), "n")
    lanes = tuple(lane._replace(zone="z" if {"p", "q"} & {*lane[:2]} else None) for lane in site.lanes)
    _, poses = run(make_scenario(replace(site, lanes=lanes), "pq", ["ab"], duration=40.0), seed=2)
    assert min(now["p"].x for now in poses) > -0.1


def test_a_robot_charges_while_a_needier_one_uses_a_charger_that_only_it_can_reach():
    nodes = {"a": (0, 0), "b": (6, 0), "c": (12, 0), "u": (0, 4), "v": (12, 4)}
    site = needing_cold(make_site(nodes, ["uabcv"], loads="b", parking="ac"), "v")
    site = replace(site, stations=site.stations | {name: Station(name, StationKind.CHARGER) for name in "uv"})
    usual = Vehicle(battery=Battery(1000, 250, 25, 1500))
    changes = {"vehicles": {"c": replace(usual, capabilities=("cold",))}, "charges": {"a": 0.2, "c": 0.1}}
    simulation = Simulation(make_scenario(site, "ac", [], vehicle=usual, **changes))
    for _ in range(250):
        simulation.step()
    assert [simulation.floor.pose(name).y for name in "ac"] == pytest.approx([4, 4], abs=0.1)
