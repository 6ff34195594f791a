"""Whole fleets on small, awkward sites, each robot with its own peer over a lossy radio."""

import math
from dataclasses import replace
from itertools import groupby

import pytest

from agv_comms.frames import MAX_BODY_BYTES
from agv_comms.neighbours import MAX_ECHOES, MAX_RELAYS, Beacon, Roll
from agv_comms.wire import pack
from agv_core.order import MAX_NAME_BYTES, Order
from agv_sim.scenario import Fault, RadioModel, Sensing
from agv_sim.simulation import Simulation
from agv_swarm.traffic.closures import CLOSED_FOR
from agv_swarm.traffic.intent import MAX_AWAITED, MAX_HOLDS, MAX_PUSHERS, MAX_ROUTE, Intent, Priority
from bench.random_sites import random_scenario

from support.sites import make_scenario, make_site

TOO_BIG_TO_PASS = 1.2  # m of radius
SIDING = make_site({"a": (0, 0), "m": (9, 0), "s": (9, 2), "b": (14, 0)}, ["amb", "ms"], loads="ab")
RING = make_site(
    {"a": (0, 0), "b": (9, 0), "c": (9, 5), "d": (0, 5), "p": (-2, 0), "q": (-2, 5)},
    ["abcda", "ap", "dq"],
    loads="bc",
    parking="pq",
    walls=[(2, 1.5, 6, 3.5)],
)


def run_checked(scenario, seed=0):
    """Also checks the hard rule at every tick, from what each robot really holds."""
    simulation = Simulation(scenario, seed)
    while not simulation.is_over:
        simulation.step()
        taken = set()
        for machine in simulation.machines.values():
            holds = machine.peer.pilot.track.holds
            assert taken.isdisjoint(holds)
            taken |= simulation.roadmap.blocked_by(holds)
    report = simulation.report()
    assert report.delivered == report.orders
    assert report.closest_approach > 0.1
    return simulation


def test_two_robots_swap_ends_of_a_single_lane_by_its_one_siding():
    run_checked(make_scenario(SIDING, "ab", ["ab", "ba"] * 2))


def test_a_resting_robot_is_pushed_out_of_a_dead_end():
    simulation = run_checked(make_scenario(SIDING, "ab", ["ab"]))
    assert [handover.robot for handover in simulation.loads.handovers] == ["a", "a"]
    assert simulation.floor.pose("b").point == pytest.approx(SIDING.nodes["s"], abs=0.05)


def test_claims_stay_exclusive_when_half_the_frames_are_lost():
    nodes = {"m": (0, 0), "n": (0, 4), "e": (4, 0), "s": (0, -4), "w": (-4, 0)}
    site = make_site(nodes, ["nms", "wme"], loads="nesw")
    run_checked(make_scenario(site, "nes", ["ns", "ew", "sn", "we"], radio=RadioModel(loss=0.5, delay=0.2)))


def test_a_one_way_ring_that_is_nearly_full_keeps_turning():
    nodes = {"a": (0, 0), "b": (1.5, 0), "c": (3, 0), "d": (3, 1.5), "e": (1.5, 1.5), "f": (0, 1.5)}
    site = make_site(nodes, one_way=["abcdefa"], loads="abcdef")
    run_checked(make_scenario(site, "abcde", ["ad", "be", "cf", "da", "eb"]))


def test_a_robot_backs_out_of_an_aisle_that_is_too_narrow_to_turn_in():
    nodes = {"a": (0, 0), "m": (4, 0), "b": (4, 5)}
    site = make_site(nodes, ["amb"], loads="ab", walls=[(3.3, 2, 3.55, 6), (4.45, 2, 4.7, 6)])
    simulation, reversed_ = Simulation(make_scenario(site, "a", ["ba"])), False
    while not simulation.is_over:
        simulation.step()
        _, y, yaw = simulation.floor.pose("a")
        reversed_ |= simulation.floor.twist("a").speed < -0.1
        assert y < 1.6 or yaw == pytest.approx(math.pi / 2, abs=0.1)
    assert reversed_
    assert simulation.report().delivered == 1


def test_idle_robots_take_a_parking_bay_each():
    simulation = run_checked(make_scenario(RING, "bc", ["bc"]))
    for _ in range(400):
        simulation.step()
    parked = sorted(pose.point for pose in simulation.floor.poses().values())
    assert sorted(parked, key=lambda point: point[1]) == [pytest.approx(RING.nodes[bay], abs=0.05) for bay in "pq"]


def test_a_blind_robot_keeps_out_of_a_silent_robots_claims():
    scenario = make_scenario(SIDING, "ab", ["ab"], faults=(Fault(at=3, lasts=60, power_off=("b",)),))
    report = Simulation(scenario).run()
    assert report.delivered == 1
    assert report.time > 63
    assert report.closest_approach > 0.1


def test_a_robot_that_restarts_learns_from_the_others_where_a_silent_one_stands():
    faults = (Fault(at=3, lasts=60, power_off=("b",)), Fault(at=2.5, lasts=10, power_off=("a",)))
    site = make_site(SIDING.nodes | {"t": (9, 4)}, ["amb", "mst"], loads="ab", parking="t")
    simulation = Simulation(make_scenario(site, "abt", ["ab"], faults=faults, duration=60))
    report = simulation.run()
    assert simulation.machines["a"].peer.pilot.others.silent
    assert report.closest_approach > 0.1


def test_a_robot_that_is_blocked_by_a_box_backs_out_and_goes_round():
    faults = (Fault(at=0, obstacle=(5.0, 0.0, TOO_BIG_TO_PASS)),)
    report = Simulation(make_scenario(RING, "p", ["bc"], faults=faults, sensing=Sensing.LIDAR)).run()
    assert report.delivered == 1


def test_a_robot_that_is_trapped_in_a_one_way_aisle_backs_out_and_the_others_are_spared_the_trip():
    nodes = {"a": (0, 0), "b": (8, 0), "c": (8, 4), "d": (0, 4), "p": (-2, 0), "q": (-2, 4), "e": (10, 0)}
    site = make_site(nodes, ["adcbe", "ap", "dq"], one_way=["ab"], loads="ae", parking="pq", walls=[(2, 1.5, 6, 2.5)])
    faults = (Fault(at=0, obstacle=(6.0, 0.0, TOO_BIG_TO_PASS)),)
    scenario = make_scenario(site, "pq", ["ae"], faults=faults, sensing=Sensing.LIDAR)
    simulation, visitors = Simulation(scenario), set()
    while len(simulation.scorer.service_times) < 2:
        assert simulation.now < 200
        simulation.step()
        visitors |= {name for name, pose in simulation.floor.poses().items() if 3 < pose.x < 6 and pose.y < 1}
        if (
            simulation.machines["q"].peer.pilot.closures.closed
            and len(simulation.scorer.open) == 1 == simulation.report().orders
        ):
            simulation.add_order(Order("second", "a", "e"))
    assert visitors == {"p"}


def test_a_closed_lane_is_opened_for_everyone_by_the_first_robot_to_get_through():
    faults = (Fault(at=0, lasts=35, obstacle=(5.0, 0.0, TOO_BIG_TO_PASS)),)
    scenario = make_scenario(SIDING, "ab", ["ab"], faults=faults, sensing=Sensing.LIDAR, radio=RadioModel())
    simulation, closed_for_b = Simulation(scenario), []
    while not simulation.is_over:
        simulation.step()
        closed_for_b.append(bool(simulation.machines["b"].peer.pilot.closures.closed))
    assert [is_closed for is_closed, _ in groupby(closed_for_b)] == [False, True, False]
    assert simulation.now < CLOSED_FOR


def with_rules(site, chain, **rules):
    lanes = (lane._replace(**rules) if lane.start + lane.end in chain else lane for lane in site.lanes)
    return replace(site, lanes=tuple(lanes))


def test_a_lanes_speed_limit_is_kept_and_routes_count_it():
    def top_speed_on_ab(limit):
        simulation, speeds = Simulation(make_scenario(with_rules(RING, "ab", max_speed=limit), "p", ["bc"])), [0]
        while not simulation.is_over:
            simulation.step()
            x, y, _ = simulation.floor.pose("p")
            speeds += [simulation.floor.twist("p").speed] * (0.1 < x < 8.9 and y < 1)
        return max(speeds)

    assert top_speed_on_ab(0.8) == pytest.approx(0.8, abs=0.02)
    assert top_speed_on_ab(0.2) == 0


def test_a_zone_takes_one_robot_at_a_time_though_its_lanes_are_far_apart():
    nodes = {"a": (0, 0), "b": (3, 0), "c": (9, 0), "d": (12, 0), "e": (12, 4), "f": (9, 4), "g": (3, 4), "h": (0, 4)}
    site = with_rules(make_site(nodes, one_way=["abcdefgha"], loads="adeh"), "bc fg", zone="door")
    simulation, crowds = Simulation(make_scenario(site, "ae", ["ad", "eh"] * 2)), set()
    while not simulation.is_over:
        simulation.step()
        crowds.add(sum(3.05 < pose.x < 8.95 for pose in simulation.floor.poses().values()))
    assert (crowds, simulation.report().delivered) == ({0, 1}, 4)


# The last ones each once ended in a waiting cycle, a livelock, a robot pushed away from a lift, or a tie.
@pytest.mark.parametrize("seed", [0, 4, 2, 7, 12, 16, 27, 25, 73, 127, 201, 29, 468, 232])
def test_random_sites_with_bridges_and_dead_ends_never_jam(seed):
    run_checked(random_scenario(seed), seed)


def test_the_largest_beacon_fits_a_frame():
    peer, number, place = 2**63 - 1, 2**62, 2**20
    intent = Intent(
        2**32 - 1,
        Priority(2**41, peer, -1000, peer),
        (place,) * MAX_HOLDS,
        place,
        (place,) * MAX_ROUTE,
        MAX_HOLDS,
        (peer,) * MAX_AWAITED,
        (peer,) * MAX_PUSHERS,
        (0xFFFF,) * MAX_ECHOES,
        1000,
    )
    heard, echoes, relays = (peer,) * MAX_ECHOES, (number,) * MAX_ECHOES, (0xFFFF,) * MAX_RELAYS
    beacon = Beacon(number, heard, echoes, Roll("n" * MAX_NAME_BYTES, relays), pack(intent))
    assert len(pack(beacon)) <= MAX_BODY_BYTES
