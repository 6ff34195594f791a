import math
from random import Random

import pytest

from agv_core.errors import InputError
from agv_core.files.sites import read_site
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap import compile_roadmap
from bench.random_sites import random_site

from support import shared
from support.sites import make_site

VEHICLE = Vehicle()


def assert_stops_block_only_their_own_moves(roadmap):
    for stop in range(len(roadmap.stops)):
        assert all(stop in roadmap.moves[place][:2] for place in roadmap.conflicts(stop) - {stop})


@pytest.mark.parametrize("seed", range(10))
def test_a_robot_at_a_stop_blocks_only_the_moves_to_and_from_it(seed):
    assert_stops_block_only_their_own_moves(compile_roadmap(random_site(Random(seed)), VEHICLE))


def test_that_holds_in_the_nav2_warehouse_with_its_crowded_junctions():
    site = read_site(shared("data/warehouse/site.yaml"))
    roadmap = compile_roadmap(site, VEHICLE)
    assert_stops_block_only_their_own_moves(roadmap)
    assert not {site.nodes["n76"], site.nodes["n78"]} & set(roadmap.stops)
    assert sum(roadmap.moves[move].length for move in roadmap.way_out(roadmap.stations["returns"])) == pytest.approx(58)


def test_lanes_that_cross_with_no_shared_node_conflict():
    nodes = {"a": (0, 0), "b": (8, 0), "c": (8, 4), "d": (4, 4), "e": (4, -4)}
    roadmap = compile_roadmap(make_site(nodes, ["abcde"], loads="ae"), VEHICLE)
    crossing = roadmap.moves_near((4, 0), 0.01)
    assert {roadmap.moves[move].path[0][0] == 4 for move in crossing} == {True, False}
    assert all(set(crossing) <= roadmap.conflicts(move) for move in crossing)


def test_lanes_side_by_side_are_independent_if_nobody_turns_on_them():
    nodes = {"a": (0, 0), "b": (12, 0), "c": (12, 0.9), "d": (0, 0.9)}
    roadmap = compile_roadmap(make_site(nodes, one_way=["abcda"], loads="a"), VEHICLE)
    (east, _), (west, _) = roadmap.moves_near((6.1, 0), 0.01), roadmap.moves_near((6.1, 0.9), 0.01)
    assert west not in roadmap.conflicts(east)
    assert roadmap.moves[east].path[0] in roadmap.no_turning


def test_a_node_that_lies_on_a_lane_is_a_junction():
    nodes = {"a": (0, 0), "b": (8, 0), "c": (4, 0), "d": (4, 3)}
    roadmap = compile_roadmap(make_site(nodes, ["ab", "cd"], loads="ad"), VEHICLE)
    assert roadmap.times_to(roadmap.stations["d"])[roadmap.stations["a"]] < math.inf


def test_travel_times_count_turning():
    nodes = {"a": (0, 0), "b": (6, 0), "c": (12, 0), "d": (6, 6)}
    roadmap = compile_roadmap(make_site(nodes, ["abc", "bd"], loads="acd"), VEHICLE)
    straight, round_a_corner = roadmap.times_to(roadmap.stations["a"])[[roadmap.stations["c"], roadmap.stations["d"]]]
    assert straight == pytest.approx(12 / VEHICLE.max_speed)
    assert round_a_corner > straight + 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"one_way": ["ab"], "two_way": ["bc"]}, "no lanes lead from"),
        ({"walls": [(2, 0.2, 3, 1)]}, "node a: a 0.8 x 0.55 m vehicle driving to node b hits the wall at"),
        ({"walls": [(6.3, -0.4, 7, -0.3)]}, "node b: a 0.8 x 0.55 m vehicle turning hits the wall at"),
    ],
)
def test_a_site_that_cannot_work_is_refused_with_the_place(changes, message):
    site = make_site({"a": (0, 0), "b": (6, 0), "c": (6, 6)}, **({"two_way": ["abc"], "loads": "ac"} | changes))
    with pytest.raises(InputError, match=message):
        compile_roadmap(site, VEHICLE)
