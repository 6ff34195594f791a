"""Corners taken on an arc, by a real peer and its real navigation."""

import math

import pytest
import shapely

from agv_core.vehicle import Vehicle
from agv_nav.legs import LEEWAY
from agv_sim.simulation import Simulation
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.roadmap.corners import arc_pieces
from agv_swarm.roadmap.footprints import Piece, outlines, path_pieces

from support.sites import make_scenario, make_site

CORNER = {"a": (0, 0), "c": (7, 0), "b": (7, 7)}


def is_rounded(site):
    return site.nodes["c"] in compile_roadmap(site, Vehicle()).roundings


def test_a_corner_is_rounded_only_if_no_wall_or_other_lane_is_on_its_inside():
    assert is_rounded(make_site(CORNER, ["acb"], loads="ab"))
    assert not is_rounded(make_site(CORNER, ["acb"], loads="ab", walls=[(4, 0.5, 6.5, 3)]))
    assert not is_rounded(make_site(CORNER | {"d": (6.0, 1.0), "e": (2, 5)}, ["acbed"], loads="abd"))


@pytest.mark.parametrize("bend", [0.4, math.pi / 2, -1.1])
@pytest.mark.parametrize(
    "vehicle",
    [
        Vehicle(),
        Vehicle(0.4, 0.35, 2.0, 2.0, 2.5, 3.0, 8.0),
        Vehicle(1.4, 1.2, 1.2, 0.4, 0.8, 0.6, 0.6),
    ],
)
def test_a_robot_rounds_a_corner_without_halting_and_within_the_room_that_was_checked(vehicle, bend):
    nodes = {"a": (0, 0), "c": (9, 0), "b": (9 + 9 * math.cos(bend), 9 * math.sin(bend))}
    site = make_site(nodes, ["acb"], loads="ab")
    simulation, path = Simulation(make_scenario(site, "a", ["ab"], vehicle=vehicle)), [site.nodes[n] for n in "acb"]
    arc = arc_pieces(*path, simulation.roadmap.roundings[path[1]])
    room = shapely.union_all(outlines([*path_pieces(path), *arc], vehicle))
    speeds, worst = [], 0.0
    while not simulation.is_over:
        simulation.step()
        pose = simulation.floor.pose("a")
        (body,) = outlines([Piece(pose.point, pose.point, pose.yaw)], vehicle)
        worst = max(worst, shapely.distance(shapely.points(body.exterior.coords), room).max())
        speeds += [simulation.floor.twist("a").speed] * (math.dist(pose.point, path[1]) < 2)
    assert worst <= LEEWAY
    assert min(speeds) > 0.3
