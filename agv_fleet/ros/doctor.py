"""The doctor: listens to a vehicle and its fleet for a while, says what to fix, and ends. It sends nothing."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Annotated, Any, TypeVar

from rclpy.node import Node
from sensor_msgs.msg import Imu
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from agv_comms.frames import Reason
from agv_core.errors import InputError
from agv_fleet.keys import read_keys
from agv_fleet.ros import checks
from agv_fleet.ros.checks import Arrival, Finding, Level
from agv_fleet.ros.mounts import Mounts
from agv_fleet.ros.parameters import NavigationParameters, SwarmParameters, declare
from agv_fleet.ros.ports import HANDLER_STATUS
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import SENSOR, Timebase, every_real, finish, run
from agv_fleet.ros.sensors import needed_topics
from agv_swarm.peer import Peer
from agv_swarm.roadmap import compile_roadmap

T = TypeVar("T")

POLL_PERIOD = 0.1  # s


@dataclass(frozen=True)
class DoctorParameters:
    listen: Annotated[float, "Seconds to listen for"] = 5.0


class Doctor:
    def __init__(self, node: Node) -> None:
        self._node, self._time = node, Timebase(node)
        self._navigation, self._swarm = declare(node, NavigationParameters), declare(node, SwarmParameters)
        self._findings: list[Finding] = []
        self._attempt("name", lambda: self._swarm.robot_name)
        self._attempt("start", self._navigation.starting_pose)
        keys = self._attempt("key", lambda: read_keys(self._swarm.key_file))
        self._roadmap = self._attempt(
            "site", lambda: compile_roadmap(self._swarm.read_site(), self._swarm.read_vehicle())
        )
        domain = self._attempt("mesh_domain", lambda: self._swarm.domain_apart_from(node))
        self._radio = None if domain is None else Radio(domain, self._swarm.mesh_on_network)
        self._peer = Peer("doctor", keys.current, {}, Random()) if keys else None
        if keys and self._peer:
            self._peer.mesh.keys.install(keys)

        self._mounts = Mounts(node, self._navigation.base_frame)
        self._sensors = needed_topics(self._navigation) | {"imu": Imu}
        self._arrivals: dict[str, list[Arrival]] = defaultdict(list)
        for topic, kind in (self._sensors | {"/tf": TFMessage, HANDLER_STATUS.topic: String}).items():
            node.create_subscription(kind, topic, partial(self._note, topic), SENSOR)
        self._ends_at = time.monotonic() + declare(node, DoctorParameters).listen
        every_real(node, POLL_PERIOD, self._poll)

    def close(self) -> None:
        if self._radio:
            self._radio.close()

    def _attempt(self, subject: str, read: Callable[[], T]) -> T | None:
        """Do as the robot's own nodes do when they start."""
        try:
            result = read()
        except InputError as error:
            self._findings.append(Finding(Level.FAIL, subject, str(error)))
            return None
        self._findings.append(Finding(Level.OK, subject, "usable"))
        return result

    def _note(self, topic: str, message: Any) -> None:
        self._arrivals[topic].append(Arrival(self._time.ros_time(), message))

    def _poll(self) -> None:
        if self._radio and self._peer:
            for frame in self._radio.receive():
                self._peer.receive(time.monotonic(), frame)
        if time.monotonic() > self._ends_at:
            findings = [*self._findings, *self._vehicle_findings(), *self._fleet_findings()]
            print(*findings, sep="\n")
            finish(int(any(finding.level is Level.FAIL for finding in findings)))

    def _vehicle_findings(self) -> Iterator[Finding]:
        node, base = self._node, self._navigation.base_frame
        for topic, kind in self._sensors.items():
            yield checks.sensor(node, topic, kind, self._arrivals[topic], self._mounts)
        yield checks.odometry_frames(self._arrivals["odom"], self._arrivals["/tf"], base)
        yield checks.static_transforms(node)
        yield checks.velocity_command(node, self._navigation.stamped_cmd_vel)
        yield checks.handler(node, self._arrivals[HANDLER_STATUS.topic])

    def _fleet_findings(self) -> Iterator[Finding]:
        if not (self._peer and self._radio and self._roadmap):
            return
        if not self._peer.mesh.heard_at and self._peer.mesh.dropped[Reason.FORGED]:
            yield Finding(
                Level.FAIL, "mesh", "every peer in range has another key", "copy the fleet's key to this vehicle"
            )
        elif not self._peer.mesh.heard_at:
            fix = (
                "unless this is the first, check that mesh_domain is the fleet's, and that the network passes multicast"
            )
            yield Finding(Level.WARN, "mesh", "no peer heard", fix)
        else:
            yield Finding(Level.OK, "mesh", f"heard {len(self._peer.mesh.heard_at)} with this key")
        versions = {status.name: status.intent.roadmap for status, _ in self._peer.fleet.values() if status.intent}
        yield checks.site_version(self._roadmap.digest, versions)


if __name__ == "__main__":
    run("doctor", Doctor)
