"""Fleets too large for each robot to follow all the rest. Here the bounds are lowered, so that seven are too many."""

from dataclasses import replace
from itertools import pairwise

import pytest

from agv_comms import census
from agv_core.order import Order
from agv_core.vehicle import Vehicle
from agv_sim.scenario import Fault, RadioModel, Release, Sensing
from agv_sim.simulation import Simulation
from agv_sim.warehouse import generate_site, generate_warehouse
from agv_swarm.allocation import district, travel
from agv_swarm.orders.entry import Stage

from support.network import Network
from support.sites import make_scenario, make_site

SITE = generate_site(aisles=12, bays=1)
STARTS = {f"agv_{number}": f"park_{3 * number}" for number in range(1, 8)}
RELAYS = {f"relay_{x}": (float(x), 3.0) for x in range(0, 41, 5)}


@pytest.fixture(autouse=True)
def lowered_bounds(monkeypatch):
    monkeypatch.setattr(census, "ANNOUNCEMENTS_A_SECOND", 2)
    monkeypatch.setattr(district, "MOST_ROBOTS", 3)


def simulate(order_count, **changes):
    scenario = generate_warehouse(7, order_count, sensing=Sensing.IDEAL, site=SITE)
    radio = RadioModel(range=14.0, loss=0.1, delay=0.02)
    return Simulation(replace(scenario, robots=STARTS, relays=RELAYS, radio=radio, **changes), seed=1)


def peer(simulation, name):
    return simulation.machines[name].peer


def run_until(simulation, time):
    while simulation.now < time:
        simulation.step()


def test_every_order_is_served_and_no_robot_that_only_left_earshot_is_taken_for_switched_off(monkeypatch):
    monkeypatch.setattr(travel, "MOST_TIMES", 5000)
    simulation = simulate(12)
    report = simulation.run()
    assert (report.delivered, report.troubles) == (12, {})
    assert report.closest_approach > 0
    assert travel.travel_on(simulation.roadmap).edition > 0
    run_until(simulation, simulation.now + 10)
    assert all(peer(simulation, name).mesh.census.is_large for name in STARTS)
    assert not any(peer(simulation, name).pilot.others.silent for name in STARTS)


def test_an_order_that_only_a_far_robot_suits_comes_into_its_view():
    order = Order("o", "rack_1_1", "dock_1", needs=("fork",))
    simulation = simulate(0, orders=(Release(20.0, order),), vehicles={"agv_7": Vehicle(capabilities=("fork",))})
    assert simulation.run().delivered == 1


def test_a_robot_out_of_earshot_learns_where_one_was_switched_off_and_that_it_is_back():
    simulation = simulate(0, faults=(Fault(20.0, 15.0, power_off=("agv_1",)),))
    run_until(simulation, 19)
    robot, far = peer(simulation, "agv_1").identity.id, peer(simulation, "agv_7").pilot.others
    assert robot not in far.present.keys() | far.silent.keys()
    run_until(simulation, 30)
    assert far.silent[robot].intent.holds == (simulation.roadmap.stations[STARTS["agv_1"]],)
    run_until(simulation, 45)
    assert not far.silent


def test_a_robot_that_only_relays_heard_fall_silent_still_shuts_its_zone():
    nodes = {"p": (-30, 0), "z": (6, 4)} | dict(zip("abcd", [(x, 0) for x in (0, 3, 9, 12)], strict=True))
    nodes |= dict(zip("efgh", [(x, 4) for x in (12, 9, 3, 0)], strict=True))
    site = make_site(nodes, ["pa"], ["abcdefzgha"], loads="ad", parking="pz")
    lanes = tuple(lane._replace(zone="door") if lane.start in "bfz" else lane for lane in site.lanes)
    relays = {f"relay_{x}": (float(x), 2.0) for x in (-20, -10, 0, 10)}
    changes = {"radio": RadioModel(range=21.0), "relays": relays, "faults": (Fault(15.0, power_off=("z",)),)}
    scenario = make_scenario(replace(site, lanes=lanes), "pz", [], duration=80.0, **changes)
    simulation = Simulation(replace(scenario, orders=(Release(30.0, Order("o", "a", "d")),)), seed=1)
    assert simulation.run().troubles == {"p": "a silent robot may be in its way"}
    assert simulation.floor.pose("p").x < 3.1


def test_a_peer_back_from_a_long_outage_does_not_take_far_robots_for_silent(monkeypatch):
    monkeypatch.setattr(census, "ANNOUNCEMENTS_A_SECOND", 0.5)
    network, order = Network("abcdefgh"), Order("o", "x", "y")
    network.line_up()
    network.run(30)
    network.split(*pairwise("abcdefg"))
    network.run(300)
    assert network.accept("a", order)
    network["a"].orders.bid(network["a"].orders.entries["o"])
    network.run(3)
    network.line_up()
    network.run(25)
    assert {entry.stage for entry in network.entries(order).values()} == {Stage.AWARDED}


def test_an_idle_robot_weighs_up_its_district_again_only_after_a_new_order():
    simulation = simulate(0)
    simulation.step()
    parking, stations = peer(simulation, "agv_1").agenda.parking, simulation.roadmap.stations
    here, area = stations["park_3"], district.Area(radius=100.0)
    for _ in range(200):
        parking.demand.note(stations["rack_12_1"])
    assert parking.choose(here, here, {}, area=area) != here
    assert parking.choose(here, here, {}, area=area) == here
