"""Things that stay in a lane, met by whole robots on their own sensors."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from agv_core.grid import FREE, OCCUPIED
from agv_core.ports import LANE_MARGIN, Level
from agv_sim.hazards import Hazard
from agv_sim.scenario import Fault, Sensing
from agv_sim.simulation import Simulation

from support.driving import body
from support.sites import make_scenario, make_site

NODES = {"p": (-2, 0), "a": (0, 0), "b": (10, 0), "q": (12, 1.4), "c": (10, 1.4), "d": (0, 1.4)}
SOUTH_WALL = (-1, -2, 14, -0.8)
ALONE = make_site({name: NODES[name] for name in "pab"}, ["pab"], loads="ab", parking="p", walls=[SOUTH_WALL])
TWO_LANES = make_site(NODES, ["pa", "qc"], ["abcda"], loads="abcd", parking="pq", walls=[SOUTH_WALL])
BOX = Fault(at=0, obstacle=(5.0, 0.0, 0.4))


def start(site, robots="p", orders=("ab",), faults=(BOX,), seed=0):
    return Simulation(make_scenario(site, robots, orders, faults=faults, sensing=Sensing.LIDAR, duration=200), seed)


def run(simulation, until=lambda: False):
    """Checks that nothing is touched, and that nobody holds a lane that another robot is near. Returns p's poses."""
    trail, roadmap = [], simulation.roadmap
    while not simulation.is_over and not until():
        simulation.step()
        poses = simulation.floor.poses()
        trail.append(poses["p"])
        for name, pose in poses.items():
            assert all(body(pose).distance(shapely.Point(x, y)) > radius for x, y, radius in simulation.floor.obstacles)
            for other in simulation.machines.keys() - {name}:
                held = [
                    roadmap.moves[place].path
                    for place in pilot(simulation, other).track.holds
                    if place in roadmap.moves
                ]
                assert not held or body(pose).distance(shapely.MultiLineString(held)) > roadmap.vehicle.width / 2
    return trail


def pilot(simulation, name="p"):
    return simulation.machines[name].peer.pilot


def until_beside_the_box(simulation):
    return run(simulation, until=lambda: simulation.floor.pose("p").x > 4.9)


def test_it_goes_round_a_box_and_leaves_the_lane_open():
    simulation = start(ALONE)
    assert max(pose.y for pose in run(simulation)) > 0.8
    assert simulation.report().delivered == 1
    assert not pilot(simulation).closures.closed


def test_it_waits_for_what_soon_moves_on():
    simulation = start(ALONE, faults=())
    run(simulation, until=lambda: simulation.floor.pose("p").x > 1)
    simulation.add_fault(Fault(at=simulation.now, lasts=5, obstacle=BOX.obstacle))
    assert max(abs(pose.y) for pose in run(simulation)) < LANE_MARGIN
    assert simulation.report().delivered == 1


@pytest.mark.parametrize("seed", range(2))
def test_it_claims_the_lane_beside_it_first(seed):
    simulation = start(TWO_LANES, "pq", ["ab", "cd", "ab"], seed=seed)
    assert any(4 < pose.x < 6 and pose.y > 0.8 and abs(pose.yaw) < 1 for pose in run(simulation))
    assert simulation.report().delivered == 3
    assert simulation.floor.closest_approach > LANE_MARGIN


def test_while_a_robot_is_cut_off_it_keeps_out_of_other_lanes():
    simulation = start(TWO_LANES, "pq", faults=(BOX, Fault(at=8, partition=("q",))))
    trail = run(simulation, until=lambda: simulation.machines and pilot(simulation).closures.closed)
    assert pilot(simulation).closures.closed
    assert max(abs(pose.y) for pose in trail) < LANE_MARGIN


def kept_out_of_the_north(site):
    cells = np.full_like(site.grid.cells, FREE)
    cells[-24:] = OCCUPIED
    return replace(site, keepout=replace(site.grid, cells=cells))


@pytest.mark.parametrize(
    "site",
    [
        kept_out_of_the_north(ALONE),
        replace(ALONE, lanes=(ALONE.lanes[0], ALONE.lanes[1]._replace(zone="bridge"))),
        make_site(ALONE.nodes, ["pab"], loads="ab", parking="p", walls=[SOUTH_WALL, (1, 1.2, 9, 2)]),
    ],
    ids=["keep-out", "zone", "wall"],
)
def test_where_it_may_not_pass_it_reports_the_lane_closed(site):
    simulation = start(site)
    trail = run(simulation, until=lambda: simulation.machines and pilot(simulation).closures.closed)
    assert pilot(simulation).closures.closed
    assert max(abs(pose.y) for pose in trail) < LANE_MARGIN


def test_a_detour_that_is_blocked_too_is_retraced_and_the_lane_closed():
    simulation = start(ALONE)
    way_out = shapely.LineString([pose.point for pose in until_beside_the_box(simulation)])
    for x, y in (6.2, 0.0), (6.2, 0.8), (6.2, 1.6):
        simulation.add_fault(Fault(at=simulation.now, obstacle=(x, y, 0.4)))
    run(simulation, until=lambda: pilot(simulation).closures.closed)
    way_back = run(simulation, until=lambda: not pilot(simulation).track.is_aside)
    assert way_back[-1].x < 4
    assert abs(way_back[-1].y) < LANE_MARGIN
    assert max(way_out.distance(shapely.Point(pose.point)) for pose in way_back if pose.x < 4.9) < LANE_MARGIN


def test_a_robot_that_restarts_on_a_detour_finds_its_way_back():
    simulation = start(ALONE)
    until_beside_the_box(simulation)
    simulation.add_fault(Fault(at=simulation.now, lasts=2, power_off=("p",)))
    run(simulation)
    assert simulation.report().delivered == 1


def test_what_only_the_bumper_finds_is_gone_round_and_peers_hear_the_level():
    simulation, heard = start(TWO_LANES, "pq", faults=()), set()
    simulation.floor.hazards.append(Hazard(5.0, 0.0, 0.2))
    while not simulation.is_over:
        simulation.step()
        heard |= {member.status.level for member in simulation.machines["q"].peer.fleet.values()}
    assert heard == {Level.NORMAL, Level.BUMPER}
    assert simulation.report().delivered == 1
    assert simulation.now < 90
