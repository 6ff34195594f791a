"""The map of a published site, on its way from the swarm node to the navigation node."""

from collections.abc import Callable

import numpy as np
from nav_msgs import msg as nav
from rclpy.node import Node

from agv_core.grid import OccupancyGrid
from agv_fleet.ros import messages
from agv_fleet.ros.runtime import LATCHED
from agv_swarm.robot import RobotPeer

TOPIC = "maps/site"


class SiteMapSender:
    """Says nothing while the site is that of the robot's own file, which navigation has read too."""

    def __init__(self, node: Node, peer: RobotPeer) -> None:
        self._peer, self._sent = peer, peer.roadmap.site.grid
        self._publisher = node.create_publisher(nav.OccupancyGrid, TOPIC, LATCHED)

    def step(self) -> None:
        if (grid := self._peer.roadmap.site.grid) is not self._sent:
            self._sent = grid
            self._publisher.publish(messages.grid_message(0.0, grid))


def listen(node: Node, callback: Callable[[OccupancyGrid], None]) -> None:
    def receive(message: nav.OccupancyGrid) -> None:
        info = message.info
        if len(message.data) == info.height * info.width > 0 and info.resolution > 0:
            cells = np.array(message.data, np.int8).reshape(info.height, info.width)
            callback(OccupancyGrid(cells, round(info.resolution, 7), messages.read_pose(info.origin)))
        else:
            node.get_logger().error(f"ignored a message on {TOPIC}: it is no map", throttle_duration_sec=1)

    node.create_subscription(nav.OccupancyGrid, TOPIC, receive, LATCHED)
