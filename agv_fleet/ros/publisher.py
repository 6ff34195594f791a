"""`agv site publish`: joins the mesh, hands the fleet a site, and says how each robot is getting on."""

import time
from dataclasses import dataclass
from random import Random
from typing import Annotated

from rclpy.node import Node

from agv_comms.frames import Reason
from agv_fleet.keys import read_keys
from agv_fleet.ros.parameters import SwarmParameters, declare
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import every_real, finish, run
from agv_fleet.ros.visit import PERIOD, UNFINISHED, Visit
from agv_swarm.editions.publisher import Publisher


@dataclass(frozen=True)
class PublisherParameters:
    wait: Annotated[float, "Seconds to wait for the fleet to change over"] = 600.0


class SitePublisher:
    def __init__(self, node: Node) -> None:
        parameters = declare(node, SwarmParameters)
        keys = read_keys(parameters.key_file)
        self._publisher = Publisher(parameters.read_site(), keys.current, Random(), int(time.time()))
        self._publisher.mesh.keys.install(keys)
        radio = Radio(parameters.domain_apart_from(node), parameters.mesh_on_network)
        self._visit = Visit(self._publisher, radio, declare(node, PublisherParameters).wait)
        every_real(node, PERIOD, self._step)

    def close(self) -> None:
        self._visit.close()

    def _step(self) -> None:
        self._visit.step()
        if self._publisher.is_done:
            print("Every robot that was heard runs the new site.")
            finish()
        elif self._visit.is_overdue:
            print(self._why_unfinished())
            finish(UNFINISHED)

    def _why_unfinished(self) -> str:
        if self._visit.said:
            return "The fleet has not changed over yet. Robots that have the site pass it on, and will when they can."
        if self._publisher.mesh.dropped[Reason.FORGED]:
            return "Nothing was published: every peer in range has another key."
        return "Nothing was published: no robot was heard. Check the mesh's domain, and that multicast gets through."


if __name__ == "__main__":
    run("publisher", SitePublisher)
