"""Stations with a heading, served by whole robots on their own sensors."""

import math
from dataclasses import replace

import pytest

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.vehicle import Vehicle
from agv_sim.scenario import Sensing
from agv_sim.simulation import Simulation
from agv_swarm.roadmap import compile_roadmap

from support.sites import make_scenario, make_site

NODES = {"p": (0, 0), "a": (3, 0), "b": (6, 0), "c": (8, 0), "q": (3, 3)}
OPEN = make_site(NODES, ["pabc", "aq"], loads="abc", parking="pq", walls=[(-2, 3, 1, 5)])
SLOT = make_site(NODES, ["pabc", "aq"], loads="abc", parking="pq", walls=[(4.5, 0.45, 10, 5), (4.5, -2, 10, -0.45)])


def facing(site, **headings):
    return replace(site, stations={name: at._replace(heading=headings.get(name)) for name, at in site.stations.items()})


def assert_docked(site, station, pose):
    miss = Pose(*site.point_of(station), site.stations[station].heading).relative(pose)
    assert math.hypot(miss.x, miss.y) < 0.01
    assert abs(miss.yaw) < math.radians(1)


def serve(site, orders, meddle=lambda simulation: None):
    """Checks the pose whenever a load is handled, and returns the robot's true poses and speeds."""
    simulation, trail = Simulation(make_scenario(site, "p", orders, sensing=Sensing.LIDAR, duration=150)), []
    while not simulation.is_over:
        simulation.step()
        meddle(simulation)
        trail.append((pose := simulation.floor.pose("p"), simulation.floor.twist("p").speed))
        station = min("abc", key=lambda name: math.dist(pose.point, NODES[name]))
        if simulation.loads.is_handling("p") and site.stations[station].heading is not None:
            assert_docked(site, station, pose)
    assert simulation.report().delivered == len(orders)
    return trail


def test_where_there_is_room_it_turns_to_any_heading():
    serve(facing(OPEN, a=1.0, c=0.0), ["ac", "ca"])


def test_it_backs_into_a_station_that_faces_out():
    trail = serve(facing(OPEN, c=math.pi), ["ac"])
    assert all(speed <= 0 for pose, speed in trail if pose.x > 7.5)


def test_in_a_slot_it_goes_out_to_turn_round_between_stations_that_face_opposite_ways():
    trail = serve(facing(SLOT, b=math.pi, c=0.0), ["bc"])
    assert all(abs(math.sin(pose.yaw)) < 0.1 for pose, _ in trail if pose.x > 4.3)


def test_it_tries_again_along_the_lane_that_it_holds():
    knocked = []

    def knock(simulation):
        if (pose := simulation.floor.pose("p")).x > 7.9 and not knocked:
            knocked.append(simulation.floor.carry("p", pose._replace(y=0.04)))
        if knocked and not simulation.loads.is_handling("p") and pose.x < 7.5 and not simulation.is_over:
            pilot = simulation.machines["p"].peer.pilot
            knocked.append(pilot.track.holds[0] in simulation.roadmap.moves)

    serve(facing(SLOT, c=0.0), ["ac"], knock)
    assert len(knocked) > 1
    assert all(knocked[1:])


def test_a_parked_robot_turns_to_its_bays_heading():
    site = facing(make_site(NODES, ["pabc"], loads="c", parking="p"), p=2.0)
    simulation = Simulation(make_scenario(site, "p", []))
    for _ in range(150):
        simulation.step()
    assert_docked(site, "p", simulation.floor.pose("p"))


def test_a_heading_across_a_slot_is_refused():
    with pytest.raises(InputError, match=r"stations\.c\.heading: there is no room to turn"):
        compile_roadmap(facing(SLOT, c=1.0), Vehicle())
