"""Whole fleets in the simulator: what they take, where they rest and charge, and what they say about it."""

from dataclasses import replace

import pytest

from agv_core.order import Order
from agv_core.ports import Action
from agv_core.site import Station, StationKind
from agv_core.vehicle import Battery, Vehicle
from agv_sim.scenario import RadioModel, Release, Sensing
from agv_sim.simulation import Simulation
from agv_sim.warehouse import generate_site, generate_warehouse
from agv_swarm.allocation.explanations import explain
from agv_swarm.allocation.parking import resting_spots
from agv_swarm.commands.command import Command, Verb
from agv_swarm.energy import RESERVE
from agv_swarm.fleet import Activity
from agv_swarm.orders.entry import Kind
from agv_swarm.roadmap import compile_roadmap

from support.sites import make_scenario, make_site

SITE = generate_site(aisles=4, bays=2)
SITE = replace(SITE, stations=SITE.stations | {"park_7": Station(SITE.stations["park_7"].node, StationKind.CHARGER)})
ELECTRIC = Vehicle(battery=Battery(capacity=30, working_power=300, idle_power=5, charging_power=2500))
ORDER = Order("o", "rack_1_1", "dock_1")


def simulate(robots, *orders, **changes):
    scenario = generate_warehouse(robots, 0, sensing=Sensing.IDEAL, site=SITE)
    releases = tuple(Release(0.0, order) for order in orders)
    return Simulation(replace(scenario, orders=releases, **{"duration": 900} | changes), seed=1)


def run_for(simulation, seconds):
    for _ in range(round(10 * seconds)):
        simulation.step()


def picks(simulation):
    return {event.order: event for event in simulation.loads.handovers if event.action is Action.PICK}


def resting_at(simulation, robot):
    x, y = simulation.floor.pose(robot).point
    site = simulation.scenario.site
    places = ((name, site.nodes[station.node]) for name, station in site.stations.items())
    return next((name for name, place in places if place == pytest.approx((x, y), abs=0.2)), None)


def test_a_robot_sets_off_within_half_a_second_of_an_order():
    simulation = simulate(3, radio=RadioModel())
    run_for(simulation, 6)
    simulation.add_order(ORDER)
    run_for(simulation, 0.5)
    activities = [machine.peer.status.activity for machine in simulation.machines.values()]
    assert activities.count(Activity.FETCHING) == 1


def test_a_mixed_fleet_keeps_to_each_orders_terms():
    orders = (
        Order("heavy", "rack_1_1", "dock_1", weight=800),
        Order("pallet", "rack_2_1", "dock_2", needs=("fork",)),
        Order("later", "rack_3_1", "dock_3", earliest=70, due=150),
    )
    usual = Vehicle(payload=100)
    vehicles = {"agv_1": replace(usual, capabilities=("fork",)), "agv_3": replace(usual, payload=1000, max_speed=0.8)}
    simulation, fastest = simulate(3, *orders, vehicle=usual, vehicles=vehicles), 0.0
    while not simulation.is_over:
        simulation.step()
        fastest = max(fastest, simulation.floor.twist("agv_3").speed)
    picked, report = picks(simulation), simulation.report()
    assert (picked["heavy"].robot, picked["pallet"].robot) == ("agv_3", "agv_1")
    assert 70 < picked["later"].time - usual.handling_time < 90
    assert (report.delivered, report.lateness, fastest) == (3, {"later": 0.0}, pytest.approx(0.8))


def test_an_order_does_not_wait_for_a_robot_whose_load_handler_has_jammed():
    simulation = simulate(2, Order("jams", "rack_1_2", "dock_1"))
    while not (jammed := next(filter(simulation.loads.is_handling, simulation.machines), None)):
        simulation.step()
    work = simulation.loads.work
    simulation.loads.work = lambda now, robot, *rest: robot == jammed or work(now, robot, *rest)
    other = next(name for name in simulation.machines if name != jammed)
    simulation.add_order(Order("next", "dock_1", "dock_2"))
    simulation.machines[other].peer.agenda.parking.choose = lambda *_: simulation.roadmap.stations["park_7"]
    run_for(simulation, 100)
    assert picks(simulation)["next"].robot == other


def test_robots_rest_at_load_stations_only_where_others_can_go_round():
    nodes = {name: (2 * (i % 3), 2 * (i // 3)) for i, name in enumerate("abcdefghi")} | {"j": (8, 0), "k": (12, 0)}
    site = make_site(nodes, ["abcjk", "def", "ghi", "adg", "beh", "cfi"], loads="cejk", parking="g")
    roadmap = compile_roadmap(site, Vehicle())
    assert {name for name, stop in roadmap.stations.items() if stop in resting_spots(roadmap)} == {"e", "g"}


def test_an_idle_robot_waits_near_where_orders_have_been_appearing():
    nodes = {"a": (0, 0), "b": (3, 0), "c": (17, 0), "d": (20, 0), "w": (3, 2), "e": (17, 2)}
    scenario = make_scenario(make_site(nodes, ["abcd", "bw", "ce"], loads="ad", parking="we"), "w", ["ad"] * 2)
    simulation = Simulation(scenario, seed=1)
    simulation.run()
    run_for(simulation, 30)
    assert resting_at(simulation, "w") == "w"


def test_three_robots_share_one_charger_and_none_runs_low():
    orders = [Order(f"o{i}", f"rack_{i % 4 + 1}_1", f"dock_{i % 3 + 1}") for i in range(10)]
    charges = {"agv_1": 0.3, "agv_2": 0.5, "agv_3": 0.7}
    report = simulate(3, *orders, vehicle=ELECTRIC, charges=charges).run()
    assert report.delivered == 10
    assert report.lowest_charge > RESERVE / 100


def test_an_idle_robot_tops_up_gives_way_to_a_needier_one_and_leaves_for_work():
    slow = replace(ELECTRIC, battery=replace(ELECTRIC.battery, capacity=1500))
    simulation = simulate(2, vehicle=slow, charges={"agv_1": 0.7})
    run_for(simulation, 35)
    assert resting_at(simulation, "agv_1") == "park_7"
    simulation.batteries.charges["agv_2"] = 0.15
    run_for(simulation, 45)
    assert resting_at(simulation, "agv_2") == "park_7"
    simulation.batteries.charges.update(agv_1=0.2, agv_2=0.55)
    simulation.add_order(ORDER)
    simulation.run()
    assert picks(simulation)["o"].robot == "agv_2"


def test_a_robot_whose_battery_is_empty_stops_for_good():
    simulation = simulate(2, ORDER, vehicle=ELECTRIC, charges={"agv_2": 0.0})
    report = simulation.run()
    assert (report.delivered, report.lowest_charge, list(simulation.machines)) == (1, 0.0, ["agv_1"])


def test_a_relay_can_say_why_each_order_went_to_its_robot_or_waits():
    orders = (
        ORDER._replace(id="first", priority=3),
        Order("second", "rack_4_1", "dock_3"),
        ORDER._replace(id="later", earliest=500),
        ORDER._replace(id="odd", needs=("wings",), weight=5),
        ORDER._replace(id="heavy", weight=500),
    )
    vehicles = {"agv_2": replace(ELECTRIC, battery=replace(ELECTRIC.battery, capacity=5000))}
    simulation = simulate(
        2, *orders, vehicle=Vehicle(payload=10), vehicles=vehicles, charges={"agv_2": 0.2}, relays={"desk": (5.0, 5.0)}
    )
    while "first" not in picks(simulation):
        simulation.step()
    peer = simulation.machines["desk"].peer
    said = {order: explain(e, peer, simulation.roadmap, simulation.now) for order, e in peer.orders.entries.items()}
    assert said["first"].endswith("was the only robot that could take it")
    assert said["second"].startswith("every robot that suits it has other work first; the best placed is agv_1")
    assert said["later"].startswith("its earliest start is in 4")
    assert said["odd"] == "no robot in service has wings and a payload of 5 kg"
    assert "has the charge" in said["heavy"]


def test_an_award_that_comes_when_its_robot_has_begun_another_order_is_handed_back():
    simulation = simulate(1, ORDER, Order("other", "rack_4_2", "dock_2"))
    while not picks(simulation):
        simulation.step()
    book = simulation.machines["agv_1"].peer.orders
    (entry,) = book.open.values()
    book.bid(entry)
    run_for(simulation, 1)
    assert [event.kind for event in book.open[entry.order.id].history[-2:]] == [Kind.AWARDED, Kind.HANDED_BACK]
    assert simulation.run().delivered == 2


def test_a_robot_that_has_bid_waits_for_the_answer_though_a_better_order_comes():
    simulation = simulate(3, ORDER, radio=RadioModel(delay=1.0))
    peers = []
    while not any(peer.pilot.has_claimed(simulation.roadmap.stations[ORDER.pickup]) for peer in peers):
        simulation.step()
        peers = [machine.peer for machine in simulation.machines.values()]
    (bidder,) = (peer for peer in peers if peer.agenda.target)
    simulation.step()
    bidder.submit(simulation.now, Order("urgent", "rack_1_2", "dock_1", priority=9))
    while not bidder.orders.awarded:
        simulation.step()
        assert bidder.orders.awarded or bidder.agenda.target.order == ORDER


def test_drained_robots_still_share_a_charger():
    simulation = simulate(2, vehicle=replace(ELECTRIC, battery=replace(ELECTRIC.battery, charging_power=20)))
    simulation.batteries.charges.update(agv_1=0.6, agv_2=0.6)
    simulation.step()
    simulation.machines["agv_1"].peer.commands.give(Command(Verb.DRAIN))
    run_for(simulation, 20)
    places = [machine.peer.status.parking for machine in simulation.machines.values()]
    assert places.count(simulation.roadmap.stations["park_7"]) == 1
