"""The map of a published site goes from the swarm node's peer to the navigation node."""

from dataclasses import replace
from random import Random

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from nav_msgs.msg import OccupancyGrid

from agv_core.grid import OCCUPIED
from agv_fleet.processes.process import node
from agv_fleet.ros.runtime import LATCHED
from agv_fleet.ros.site_map import SiteMapSender
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.robot import RobotPeer


def test_a_navigation_node_that_starts_after_the_changeover_localises_on_the_new_map(graph, scenario, files):
    site, cells = scenario.site, scenario.site.grid.cells.copy()
    cells[20:24, 20:24] = OCCUPIED
    assert cells.tobytes() != site.grid.cells.tobytes()
    peer = RobotPeer("agv_1", bytes(32), {}, Random(1), compile_roadmap(site, scenario.vehicle))
    sender = SiteMapSender(graph.node, peer)
    peer.roadmap = compile_roadmap(replace(site, grid=replace(site.grid, cells=cells)), scenario.vehicle)
    sender.step()
    shown = graph.listen("map", OccupancyGrid, LATCHED)
    graph.start(node("navigation", start="park_1", **files))
    graph.wait(lambda: shown and bytes(shown[-1].data) == cells.tobytes())
