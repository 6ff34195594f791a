"""A working fleet is handed a new version of its site."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from agv_core.errors import InputError
from agv_core.order import Order
from agv_sim.scenario import Fault, Publication, Release, Sensing
from agv_sim.scenario_files import read_scenario, write_scenario
from agv_sim.simulation import Simulation
from agv_swarm.editions.packing import MapMissingError, fingerprint, pack_site, unpack_site
from agv_swarm.editions.progress import Step
from agv_swarm.editions.publisher import Publisher

from support.sites import make_scenario, make_site

NODES = {"a": (0, 0), "b": (12, 0), "c": (12, 6), "d": (0, 6), "p": (-2, 0), "q": (-2, 6), "r": (14, 6), "m": (5, 3)}
BAYS = ["pa", "qd", "rc"]
OLD = make_site(NODES, BAYS, ["abcda"], loads="abcd", parking="pqr")
# The ring turns the other way, and its south side now goes by a new station.
NEW = make_site(NODES, BAYS, ["adcbma"], loads="abcdm", parking="pqr")
ORDERS = ["ab", "bd", "ca", "db", "ac", "ba", "cd", "da"]


def simulate(site=NEW, at=20.0, orders=ORDERS, seed=1, **changes):
    return Simulation(make_scenario(OLD, "pqr", orders, publish=(Publication(at, site),), **changes), seed)


def run_until(simulation, time):
    while simulation.now < time:
        simulation.step()


def versions(simulation):
    names = {fingerprint(OLD): "old", fingerprint(NEW): "new"}
    return [names.get(fingerprint(machine.peer.roadmap.site)) for machine in simulation.machines.values()]


@pytest.mark.parametrize(("at", "sensing"), [(12.0, Sensing.IDEAL), (31.0, Sensing.IDEAL), (22.0, Sensing.LIDAR)])
def test_a_change_in_the_middle_of_a_shift_loses_no_order_and_causes_no_contact(at, sensing):
    simulation = simulate(at=at, sensing=sensing)
    run_until(simulation, at)
    simulation.add_order(Order("new", "m", "a"))
    report = simulation.run()
    assert (report.delivered, report.troubles) == (len(ORDERS) + 1, {})
    assert report.closest_approach > 0.1
    assert versions(simulation) == ["new"] * 3


def test_a_robot_that_was_off_is_avoided_and_follows_and_one_that_restarts_keeps_the_new_site():
    faults = (Fault(10.0, 70.0, power_off=("p",)), Fault(150.0, 1.0, power_off=("p", "q", "r")))
    simulation = simulate(faults=faults, duration=600.0)
    run_until(simulation, 79)
    assert versions(simulation) == ["new"] * 2
    assert all(machine.peer.pilot.others.silent for machine in simulation.machines.values())
    run_until(simulation, 151.5)
    assert versions(simulation) == ["new"] * 3
    report = simulation.run()
    assert report.delivered + len(report.attention) == len(ORDERS)
    assert report.closest_approach > 0.1


def test_a_station_is_not_taken_away_while_an_order_needs_it():
    without_b = replace(NEW, stations={name: station for name, station in NEW.stations.items() if name != "b"})
    simulation = simulate(without_b, at=4.0, orders=["db", "cb", "ab", "db"])
    run_until(simulation, 15)
    assert "needs 'b', which the new site lacks" in simulation.machines["p"].peer.status.edition.reason
    assert simulation.run().delivered == 4
    run_until(simulation, simulation.now + 30)
    assert not any("b" in machine.peer.roadmap.stations for machine in simulation.machines.values())


def test_a_site_that_the_vehicles_do_not_fit_is_refused_and_work_goes_on():
    simulation = simulate(make_site(NODES, BAYS, ["abcda"], loads="abcd", parking="pqr", walls=[(5, -1, 6, 1)]), 5.0)
    assert simulation.run().delivered == len(ORDERS)
    assert versions(simulation) == ["old"] * 3
    assert "hits the wall" in simulation.machines["p"].peer.status.edition.reason


def test_a_site_file_that_is_copied_to_a_robot_later_wins():
    simulation = simulate(at=2.0, orders=[])
    run_until(simulation, 25)
    assert versions(simulation) == ["new"] * 3
    later = Simulation(make_scenario(replace(OLD, lanes=OLD.lanes[::-1]), "pqr", []))
    later.disks = simulation.disks
    run_until(later, 15)
    assert all(machine.peer.roadmap is later.roadmap for machine in later.machines.values())


def test_a_publisher_follows_the_robots_and_is_given_no_order_to_witness():
    simulation = Simulation(make_scenario(OLD, "p", []), seed=1)
    simulation.step()
    peer, publisher = simulation.machines["p"].peer, Publisher(NEW, simulation._key, Random(0), least_version=7)
    simulation.radio.broadcast = lambda now, frames, positions: [
        publisher.mesh.receive(now, frame) for frame in frames.get("p", ())
    ]
    while not publisher.is_done and simulation.now < 60:
        for frame in publisher.step(simulation.now):
            peer.receive(simulation.now, frame)
        if simulation.now == 4:
            simulation.add_order(Order("o", "a", "b"))
        simulation.step()
    assert publisher.report() == {"p": "runs it"}
    assert peer.status.edition[::2] == (7, Step.RUNNING)
    assert peer.orders.entries["o"].witnesses == (peer.identity.id,)


def test_new_lanes_need_no_new_map_and_a_damaged_site_is_an_error():
    lanes, maps = pack_site(NEW, 1)
    assert fingerprint(unpack_site(lanes.body, b"", known=OLD)) == fingerprint(NEW)
    elsewhere = make_site({"a": (0, 0), "b": (3, 0)}, ["ab"], loads="ab")
    assert (unpack_site(lanes.body, maps.body, elsewhere).grid.cells == NEW.grid.cells).all()
    with pytest.raises(MapMissingError):
        unpack_site(lanes.body, b"", elsewhere)
    with pytest.raises(InputError, match="is damaged"):
        unpack_site(lanes.body[:-9], maps.body, OLD)


def test_a_scenario_may_order_from_a_station_that_comes_later(tmp_path):
    scenario = replace(simulate().scenario, orders=(Release(0.0, Order("o", "m", "a")),))
    read = read_scenario(write_scenario(scenario, tmp_path))
    assert (read.orders, read.publish[0].at, fingerprint(read.publish[0].site)) == (
        scenario.orders,
        20,
        fingerprint(NEW),
    )


def test_a_published_site_that_an_earlier_release_stored_is_run_again():
    stored = json.loads((Path(__file__).with_name("stores") / "format_1_site.json").read_text())
    simulation = Simulation(make_scenario(OLD, "p", []))
    simulation.disks["p"] = {key: bytes.fromhex(value) for key, value in stored.items()}
    run_until(simulation, 3)
    assert versions(simulation) == ["new"]
    assert simulation.machines["p"].peer.status.edition[::2] == (3, Step.RUNNING)
