"""Thin radio, crowded starts and odd vehicles."""

from dataclasses import replace

import pytest

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.order import Order
from agv_core.site import Lane
from agv_core.vehicle import Vehicle
from agv_sim.scenario import Fault, RadioModel, Release, Sensing
from agv_sim.simulation import Simulation

from support.sites import make_scenario, make_site

BAYS = {"a": (0, 0), "b": (2, 0), "c": (4, 0), "d": (6, 0), "p": (0, 2), "q": (2, 2), "r": (4, 2)}
SHORT_RANGE = RadioModel(range=15, loss=0.1, delay=0.02)


def delivered(scenario):
    report = Simulation(scenario).run()
    assert report.closest_approach > 0
    return report.delivered


def test_a_pickup_beyond_the_radios_reach_is_served():
    site = make_site(BAYS | {"e": (45, 0)}, ["pabcde", "bq", "cr"], loads="de", parking="pqr")
    scenario = make_scenario(site, "pqr", ["ed"], radio=SHORT_RANGE, duration=600, sensing=Sensing.LIDAR)
    assert delivered(scenario) == 1


def test_a_robot_that_goes_out_of_reach_through_a_zone_comes_back_in_touch_and_does_not_shut_it():
    nodes = BAYS | {"y": (14, 0), "z": (22, 0), "g": (26, 0), "e": (30, 0), "k": (26, 2)}
    site = make_site(nodes, ["pabcdy", "zge", "bq", "cr", "gk"], loads="de", parking="pqrk")
    site = replace(site, lanes=(*site.lanes, Lane("y", "z", zone="door")))
    scenario = make_scenario(site, "pqr", ["de"], radio=SHORT_RANGE, sensing=Sensing.LIDAR)
    assert delivered(replace(scenario, orders=(*scenario.orders, Release(80, Order("second", "d", "e"))))) == 2


def test_robots_that_start_too_close_for_their_claims_get_apart():
    nodes = {
        "a": (0, 0),
        "b": (8, 0),
        "c": (8, 6),
        "d": (0, 6),
        "e": (3, 0),
        "f": (4.1, 0),
        "p": (3, -2),
        "q": (4.1, -2),
    }
    assert delivered(make_scenario(make_site(nodes, ["aefbcda", "ep", "fq"], loads="efcd"), "ef", ["cd"])) == 1


def test_robots_that_start_in_one_zone_get_apart():
    site = make_site(BAYS, ["pabcd", "bq", "cr"], loads="dr", parking="pq")
    lanes = tuple(lane._replace(zone="z") if {*lane[:2]} <= {*"pabq"} else lane for lane in site.lanes)
    assert delivered(make_scenario(replace(site, lanes=lanes), "pq", ["dr"])) == 1


def test_the_last_peer_left_takes_new_orders_in_the_end():
    site = make_site(BAYS, ["pabcd", "bq", "cr"], loads="ad", parking="pqr")
    scenario = make_scenario(site, "pqr", [], faults=(Fault(at=5, remove=("q", "r")),))
    assert delivered(replace(scenario, orders=(Release(20, Order("late", "d", "a")),))) == 1


def test_a_vehicle_that_can_hardly_brake_still_fits_its_claims_in_a_frame():
    site = make_site({"a": (0, 0), "b": (400, 0)}, ["ab"], loads="ab")
    vehicle = Vehicle(max_speed=5, max_decel=0.05)
    assert delivered(make_scenario(site, "a", ["ab"], vehicle=vehicle, duration=600)) == 1


def test_the_report_says_why_an_order_is_unfinished():
    site = make_site(BAYS, ["pabcd", "bq", "cr"], loads="ad", parking="pqr")
    scenario = make_scenario(site, "pdr", [], faults=(Fault(at=5, power_off=("d",)),), duration=40)
    report = Simulation(replace(scenario, orders=(Release(15, Order("o", "a", "d")),))).run()
    assert "a silent robot may be in its way" in str(report)


def test_lanes_that_are_off_the_map_are_refused():
    site = make_site(BAYS, ["pabcd"], loads="ad")
    with pytest.raises(InputError, match="lies outside the map"):
        Simulation(make_scenario(replace(site, grid=replace(site.grid, origin=Pose(50.0, 50.0))), "a", []))
