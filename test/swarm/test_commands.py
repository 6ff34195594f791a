"""Operators' commands, on whole fleets. A relay stands in for the console."""

import math
from dataclasses import replace
from random import Random

import pytest

from agv_comms.records import Record
from agv_comms.wire import WireError, pack
from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.order import Order
from agv_sim.scenario import Fault, Sensing
from agv_sim.simulation import Simulation
from agv_swarm.commands.command import Command, Sighting, Verb
from bench.random_sites import random_scenario

from support.network import Network
from support.sites import make_scenario, make_site

NODES = {"a": (0, 0), "b": (9, 0), "c": (9, 5), "d": (0, 5), "p": (-2, 0), "q": (-2, 5)}
RING = make_site(NODES, ["abcda", "ap", "dq"], loads="bc", parking="pq")
ONE_WAY = make_site(NODES, ["ap", "dq"], ["abcda"], loads="bc", parking="pq")


class Floor(Simulation):
    def __init__(self, robots="p", orders=(), site=RING, sensing=Sensing.IDEAL):
        super().__init__(
            make_scenario(site, robots, orders, relays={"console": (4, 2)}, duration=math.inf, sensing=sensing)
        )
        self.visited = []
        self.wait(0.1)

    def give(self, verb, *subject, **terms):
        return self.machines["console"].peer.commands.give(Command(verb, subject, **terms))

    def wait(self, seconds):
        for _ in range(round(10 * seconds)):
            self.step()
            self.visited += [pose.point for pose in self.floor.poses().values()]

    def until(self, condition, within=120):
        end = self.now + within
        while not condition():
            assert self.now < end
            self.wait(0.1)

    def until_delivered(self, count=1):
        self.until(lambda: len(self.scorer.service_times) == count)

    def fail(self, lasts=math.inf, **fault):
        self.add_fault(Fault(self.now, lasts, **fault))

    def acknowledged(self, command):
        peer = self.machines["console"].peer
        return {it.status.name for robot, it in peer.fleet.items() if peer.commands.is_acknowledged(command, robot)}

    def stays_still(self, robot, seconds):
        before = self.floor.pose(robot)
        self.wait(seconds)
        return self.floor.pose(robot) == before

    def is_at(self, robot, *nodes):
        is_there = any(math.dist(self.floor.pose(robot).point, NODES[node]) < 0.05 for node in nodes)
        return is_there and not any(self.floor.twist(robot))

    def has_used_the_south_lane(self):
        return any(0.5 < x < 8.5 and y < 1 for x, y in self.visited)


def test_a_paused_robot_brakes_in_mid_lane_and_goes_on_when_resumed():
    floor = Floor(orders=["bc"])
    floor.until(lambda: floor.floor.pose("p").x > 2)
    pause = floor.give(Verb.PAUSE, "p")
    assert not floor.acknowledged(pause)
    floor.wait(3)
    assert floor.acknowledged(pause) == {"p"}
    assert floor.stays_still("p", 20)
    assert floor.floor.pose("p").x < 4.5
    floor.give(Verb.RESUME, "p")
    floor.until_delivered()


def test_another_robot_takes_a_paused_one_s_order_and_goes_round_it():
    floor = Floor("pq", ["bc"])
    floor.until(lambda: floor.floor.pose("p").x > 2)
    floor.give(Verb.PAUSE, "p")
    floor.until_delivered()
    assert {handover.robot for handover in floor.loads.handovers} == {"q"}
    assert floor.floor.closest_approach > 0.1


def test_a_robot_that_is_paused_on_its_last_metres_hands_its_award_back():
    floor = Floor(orders=["bc"])
    floor.until(lambda: floor.machines["p"].peer.orders.awarded)
    floor.give(Verb.PAUSE, "p")
    floor.wait(3)
    assert list(floor.machines["console"].peer.orders.open) == ["0_bc"]
    floor.give(Verb.RESUME, "p")
    floor.until_delivered()


def test_a_pause_outlasts_its_console_and_a_restart_of_every_robot():
    floor = Floor(orders=["bc"])
    floor.until(lambda: floor.floor.pose("p").x > 2)
    floor.give(Verb.PAUSE)
    floor.wait(3)
    floor.fail(power_off=("console",))
    floor.fail(2, power_off=("p",))
    assert floor.stays_still("p", 20)


@pytest.mark.parametrize("fault", ["power_off", "partition"])
def test_a_robot_that_missed_a_command_learns_it_from_another_robot(fault):
    floor = Floor("pq")
    floor.wait(30)  # so that the peers seldom compare their records
    floor.fail(10, **{fault: ("q",)})
    floor.wait(1)
    pause = floor.give(Verb.PAUSE)
    floor.wait(3)
    assert floor.acknowledged(pause) == {"p"}
    floor.fail(12, power_off=("console",))
    floor.wait(10)
    assert floor.machines["q"].peer.pilot.is_paused
    floor.wait(6)
    assert floor.acknowledged(pause) == {"p", "q"}


def test_a_drained_robot_finishes_its_load_and_parks_and_takes_no_more():
    floor = Floor(orders=["bc", "cb"])
    floor.until(lambda: floor.loads.carried_by("p"))
    floor.give(Verb.DRAIN)
    floor.until(lambda: floor.is_at("p", "p", "q"))
    assert floor.stays_still("p", 15)
    assert len(floor.scorer.service_times) == 1
    floor.give(Verb.RESUME)
    floor.until_delivered(2)


def test_an_alarm_sends_all_to_parking_with_their_loads_until_it_is_cleared():
    floor = Floor("pq", ["bc", "cb", "bc"])
    floor.until(lambda: floor.loads.carried_by("p"))
    floor.give(Verb.RAISE_ALARM)
    floor.until(lambda: floor.is_at("p", "p", "q") and floor.is_at("q", "p", "q"))
    floor.wait(10)
    assert floor.loads.carried_by("p")
    assert not floor.scorer.service_times
    floor.give(Verb.CLEAR_ALARM)
    floor.until_delivered(3)


@pytest.mark.parametrize("site", [RING, ONE_WAY], ids=["two-way", "one-way"])
def test_a_closed_lane_stays_closed_over_a_restart_until_it_is_reopened(site):
    floor = Floor(site=site)
    floor.give(Verb.CLOSE_LANE, "a", "b")
    floor.wait(2)
    floor.fail(1, power_off=("p", "console"))
    floor.add_order(Order("first", "b", "c"))
    floor.until_delivered()
    assert not floor.has_used_the_south_lane()
    floor.until(lambda: floor.is_at("p", "p", "q"))
    floor.give(Verb.REOPEN_LANE, "a", "b")
    floor.give(Verb.CLOSE_LANE, "c", "d")
    floor.add_order(Order("second", "b", "c"))
    floor.until_delivered(2)
    assert floor.has_used_the_south_lane()


def test_a_robot_drives_off_a_lane_that_is_closed_under_it():
    floor = Floor(orders=["bc"])
    floor.until(lambda: floor.floor.pose("p").x > 2)
    floor.give(Verb.CLOSE_LANE, "a", "b")
    floor.until_delivered()


def test_a_load_whose_station_is_cut_off_waits_in_a_bay_and_says_why():
    site = make_site(NODES | {"e": (14, 5)}, ["abcda", "ap", "dq", "ce"], loads="bce", parking="pq")
    floor = Floor(orders=["be"], site=site)
    floor.until(lambda: floor.loads.is_handling("p"))
    floor.give(Verb.CLOSE_LANE, "c", "e")
    floor.until(lambda: floor.is_at("p", "p", "q"))
    assert floor.machines["p"].peer.status.trouble == "a closed lane keeps it from its station"
    assert max(x for x, _ in floor.visited) < 9.5
    floor.give(Verb.REOPEN_LANE, "c", "e")
    floor.until_delivered()


def test_an_order_that_is_cut_off_holds_up_no_other():
    site = make_site(NODES | {"e": (14, 5)}, ["abcda", "ap", "dq", "ce"], loads="bce", parking="pq")
    floor = Floor(orders=["eb", "be", "bc"], site=site)
    floor.give(Verb.CLOSE_LANE, "c", "e")
    floor.until_delivered()
    floor.until(lambda: floor.is_at("p", "p", "q"))
    assert {handover.order for handover in floor.loads.handovers} == {"2_bc"}


def test_retiring_a_dead_robot_frees_its_zone_even_for_a_robot_that_never_knew_its_name():
    site = make_site(NODES | {"e": (14, 0)}, ["abe", "ap", "adq"], loads="be", parking="pq")
    lanes = tuple(lane._replace(zone="door") if lane[:2] == ("a", "b") else lane for lane in site.lanes)
    floor = Floor("pq", ["eb"], replace(site, lanes=lanes))
    floor.until(lambda: floor.floor.pose("p").x > 4)
    floor.fail(remove=("p",))
    floor.wait(30)
    assert not floor.loads.handovers
    del floor.machines["q"].peer.fleet[next(iter(floor.machines["q"].peer.pilot.others.silent))]
    floor.give(Verb.RETIRE, "p")
    floor.until_delivered()


def test_a_robot_that_was_retired_by_name_returns_only_by_name():
    floor = Floor(orders=["bc"])
    floor.give(Verb.RETIRE, "p")
    floor.give(Verb.RESUME)
    assert floor.stays_still("p", 15)
    floor.give(Verb.RESUME, "p")
    floor.until_delivered()


@pytest.mark.parametrize("seed", range(2))
def test_a_shift_with_commands_at_random_is_finished_and_no_two_robots_hold_one_place(seed):
    scenario, rng = random_scenario(seed), Random(seed)
    simulation = Simulation(replace(scenario, duration=scenario.duration + 200), seed)
    lanes = [tuple(sorted(lane[:2])) for lane in rng.sample(scenario.site.lanes, 2)]
    choices = [(verb, (name,)) for verb in (Verb.PAUSE, Verb.DRAIN, Verb.RESUME) for name in scenario.robots]
    choices += [(verb, ()) for verb in (Verb.PAUSE, Verb.RESUME, Verb.RESUME, Verb.RAISE_ALARM, Verb.CLEAR_ALARM)]
    choices += [(verb, lane) for verb in (Verb.CLOSE_LANE, Verb.REOPEN_LANE) for lane in lanes]
    commands = {tick: [rng.choice(choices)] for tick in range(50, 1500, 30)}
    commands[1500] = [(Verb.RESUME, ()), (Verb.CLEAR_ALARM, ()), *((Verb.REOPEN_LANE, lane) for lane in lanes)]
    while not simulation.is_over:
        for verb, subject in commands.get(round(10 * simulation.now), ()):
            rng.choice(list(simulation.machines.values())).peer.commands.give(Command(verb, subject))
        simulation.step()
        taken = set()
        for machine in simulation.machines.values():
            assert taken.isdisjoint(machine.peer.pilot.track.holds)
            taken |= simulation.roadmap.blocked_by(machine.peer.pilot.track.holds)
    report = simulation.report()
    assert report.delivered == report.orders
    assert report.closest_approach > 0.05


def sighting(floor, name):
    ((robot, member),) = [item for item in floor.machines["console"].peer.fleet.items() if item[1].status.name == name]
    return Sighting(robot, member.status.beacon, 1000, 2000, 500)


def test_a_pose_goes_to_the_drive_of_a_standing_robot_for_a_moment():
    floor = Floor()
    floor.wait(5)
    floor.give(Verb.SET_POSE, "p", sighting=sighting(floor, "p"))
    floor.until(lambda: floor.machines["p"].peer.placement, within=2)
    assert floor.machines["p"].peer.placement.pose == Pose(1, 2, 0.5)
    floor.until(lambda: not floor.machines["p"].peer.placement, within=3)


def test_a_paused_robot_that_is_carried_off_and_told_its_pose_claims_its_new_place_and_works_from_there():
    floor = Floor(orders=["bc"], sensing=Sensing.LIDAR)
    floor.until(lambda: floor.floor.pose("p").x > 1)
    floor.give(Verb.PAUSE, "p")
    floor.wait(4)
    floor.floor.carry("p", Pose(4, 5, 0))
    floor.wait(1)
    floor.give(Verb.SET_POSE, "p", sighting=sighting(floor, "p")._replace(x=4100, y=4950, yaw=50))
    assert floor.stays_still("p", 5)
    assert floor.roadmap.stops[floor.machines["p"].peer.pilot.track.frontier][1] == 5
    floor.give(Verb.RESUME, "p")
    floor.until_delivered()


@pytest.mark.parametrize("fault", ["power_off", "partition"])
def test_a_pose_that_arrives_after_the_robot_has_moved_or_restarted_is_refused(fault):
    floor = Floor(orders=["bc"])
    floor.until(lambda: floor.floor.pose("p").x > 0)
    floor.fail(3, **{fault: ("p",)})
    command = floor.give(Verb.SET_POSE, "p", sighting=sighting(floor, "p"))

    def is_refused():
        assert "p" not in floor.machines or floor.machines["p"].peer.placement is None
        return floor.machines["console"].peer.commands.standing[command.key].refusal

    floor.until(is_refused, within=15)


def test_split_consoles_agree_on_the_later_command_when_they_meet():
    network = Network("abc")
    network.split("ab", "c")
    for _ in range(3):
        network["a"].commands.give(Command(Verb.RESUME, given_at=1000))
    network["c"].commands.give(Command(Verb.PAUSE, given_at=2000))
    network.run(2)
    network.heal()
    network.run(12)
    assert {peer.commands.mode("agv") for peer in network.peers.values()} == {Verb.PAUSE}


def test_a_console_whose_clock_is_behind_still_overrules_what_it_has_heard():
    network = Network("ab")
    network["a"].commands.give(Command(Verb.RAISE_ALARM, given_at=10**13))
    network.run(1)
    network["b"].commands.give(Command(Verb.CLEAR_ALARM, given_at=5))
    network.run(1)
    assert not network["a"].commands.is_alarm_raised


def test_a_command_that_makes_no_sense_is_refused():
    with pytest.raises(InputError, match="longer than"):
        Network("a")["a"].commands.give(Command(Verb.PAUSE, ("x" * 121,)))
    for command in (Command(Verb.CLOSE_LANE, ("a",), serial=1), Command(Verb.SET_POSE, ("a",), serial=1)):
        with pytest.raises(WireError):
            Command.of(command.record())
    with pytest.raises(WireError):
        Command.of(Record("another key", 2, pack(Command(Verb.PAUSE, serial=1))))
