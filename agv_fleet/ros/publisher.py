"""`agv site publish`: joins the mesh, hands the fleet a site, and says how each robot is getting on."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Annotated

from rclpy.node import Node

from agv_comms.frames import Reason
from agv_fleet.keys import read_keys
from agv_fleet.ros.parameters import SwarmParameters, declare
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import every_real, finish, run
from agv_swarm.editions.publisher import Publisher

PERIOD = 0.1  # s
UNFINISHED = 3  # as an exit status


@dataclass(frozen=True)
class PublisherParameters:
    wait: Annotated[float, "Seconds to wait for the fleet to change over"] = 600.0


class SitePublisher:
    def __init__(self, node: Node) -> None:
        parameters = declare(node, SwarmParameters)
        keys = read_keys(parameters.key_file)
        self._publisher = Publisher(parameters.read_site(), keys.current, Random(), int(time.time()))
        self._publisher.mesh.keys.install(keys)
        self._radio = Radio(parameters.domain_apart_from(node), parameters.mesh_on_network)
        self._ends_at = time.monotonic() + declare(node, PublisherParameters).wait
        self._said: Mapping[str, str] = {}
        every_real(node, PERIOD, self._step)

    def close(self) -> None:
        self._radio.close()

    def _step(self) -> None:
        now, publisher = time.monotonic(), self._publisher
        for frame in self._radio.receive():
            publisher.mesh.receive(now, frame)
        self._radio.send(publisher.step(now))
        report = publisher.report()
        for robot, news in report.items():
            if news != self._said.get(robot):
                print(robot, news, flush=True)
        self._said = report
        if publisher.is_done:
            print("Every robot that was heard runs the new site.")
            finish()
        elif now > self._ends_at:
            print(self._why_unfinished())
            finish(UNFINISHED)

    def _why_unfinished(self) -> str:
        if self._said:
            return "The fleet has not changed over yet. Robots that have the site pass it on, and will when they can."
        if self._publisher.mesh.dropped[Reason.FORGED]:
            return "Nothing was published: every peer in range has another key."
        return "Nothing was published: no robot was heard. Check the mesh's domain, and that multicast gets through."


if __name__ == "__main__":
    run("publisher", SitePublisher)
