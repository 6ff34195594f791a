"""Whole fleets on small, awkward sites, each robot with its own peer over a lossy radio."""

import math

import pytest

from agv_comms.frames import MAX_BODY_BYTES
from agv_comms.neighbours import MAX_ECHOES, Beacon
from agv_comms.wire import pack
from agv_core.order import MAX_NAME_BYTES
from agv_sim.scenario import Fault, RadioModel, Sensing
from agv_sim.simulation import Simulation
from agv_swarm.traffic.intent import MAX_AWAITED, MAX_PUSHERS, MAX_ROUTE, Intent, Priority
from bench.random_sites import random_scenario

from support.sites import make_scenario, make_site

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


def test_a_robot_that_is_blocked_by_a_box_backs_out_and_goes_round():
    faults = (Fault(at=0, obstacle=(5.0, 0.0, 0.4)),)
    report = Simulation(make_scenario(RING, "p", ["bc"], faults=faults, sensing=Sensing.LIDAR)).run()
    assert report.delivered == 1


# The last ones each once ended in a waiting cycle, a livelock, a robot pushed away from a lift, or a tie.
@pytest.mark.parametrize("seed", [0, 4, 2, 7, 12, 16, 27, 25, 73, 127, 201])
def test_random_sites_with_bridges_and_dead_ends_never_jam(seed):
    run_checked(random_scenario(seed), seed)


def test_the_largest_beacon_fits_a_frame():
    peer, number, place = 2**63 - 1, 2**62, 2**20
    intent = Intent(
        2**32 - 1,
        Priority(2**41, peer, -1000, peer),
        (place,) * 12,
        place,
        (place,) * MAX_ROUTE,
        12,
        (peer,) * MAX_AWAITED,
        (peer,) * MAX_PUSHERS,
        (0xFFFF,) * MAX_ECHOES,
    )
    beacon = Beacon("n" * MAX_NAME_BYTES, number, (peer,) * MAX_ECHOES, (number,) * MAX_ECHOES, pack(intent))
    assert len(pack(beacon)) <= MAX_BODY_BYTES
