from random import Random

import pytest

from agv_core.geometry import Pose
from agv_core.vehicle import Vehicle
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.robot import RobotPeer
from agv_swarm.traffic import routing
from agv_swarm.traffic.intent import Intent, Priority

from support.sites import make_site

NODES = {"a": (0, 0), "b": (20, 0), "c": (20, 4), "d": (0, 4), "far": (20, 64)}


@pytest.mark.parametrize(("crowd", "goes_round"), [(2, False), (1, True)])
def test_only_in_a_crowd_do_routes_avoid_a_lane_that_another_will_much_later_drive_the_other_way(
    monkeypatch, crowd, goes_round
):
    monkeypatch.setattr(routing, "CROWD", crowd)
    lanes = ["abcda", ["c", "far"]]
    roadmap = compile_roadmap(make_site(NODES, lanes, loads=list(NODES)), Vehicle())
    stops = roadmap.stations

    def pilot_at(node):
        pilot = RobotPeer(node, bytes(32), {}, Random(1), roadmap).pilot
        pilot.track.restart(Pose(*NODES[node]), -1, stops[node], backwards=False)
        return pilot

    ours = pilot_at("a")
    usual = ours.router.to_goal(0.0, stops["c"], (), 0)
    back = tuple(against for move in reversed(usual) for against in roadmap.oppositions(move))
    route = pilot_at("far").router.to_goal(0.0, stops["c"], (), 0) + back
    ours.others.hear(0.0, 7, 1, Intent(roadmap.digest, Priority(1, 7), (), stops["far"], route), by_beacon=True)
    assert (ours.router.to_goal(0.0, stops["c"], (), 0) != usual) == goes_round
