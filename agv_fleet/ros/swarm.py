"""The swarm node: a robot's peer, between its radio, its disk and its vehicle."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from random import Random

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from agv_core.ports import BatteryStatus, Course, DriveStatus, HandlerStatus
from agv_fleet.database import Database
from agv_fleet.keys import KeyFile, read_key
from agv_fleet.ros.blobs import FROM_NAVIGATION, FROM_SWARM, BlobLink
from agv_fleet.ros.desk import OrderDesk
from agv_fleet.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health, mesh_values
from agv_fleet.ros.markers import Markers
from agv_fleet.ros.mesh import MeshTopic
from agv_fleet.ros.parameters import SwarmParameters, declare
from agv_fleet.ros.ports import COURSE, DRIVE_STATUS, HANDLER_STATUS, OTHER_ROBOTS, PLACEMENT, TRANSFER, OtherRobot
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import SENSOR, Timebase, run
from agv_fleet.ros.site_map import SiteMapSender
from agv_swarm.editions.changeover import Prepared
from agv_swarm.peer import Output
from agv_swarm.roadmap import compile_roadmap
from agv_swarm.robot import RobotOutput, RobotPeer
from agv_swarm.warmup import compile_kernels
from agv_swarm.whereabouts import REPORT_PERIOD, whereabouts

PERIOD = 0.1  # s
FAREWELLS = 3  # a period apart: a frame may be lost, or overtaken by the news that its publisher has gone
DRIVE_TIMEOUT = 1.0  # s


class Swarm:
    def __init__(self, node: Node) -> None:
        self._node, self._time = node, Timebase(node)
        parameters = declare(node, SwarmParameters)
        key, domain = read_key(parameters.key_file), parameters.domain_apart_from(node)
        roadmap = compile_roadmap(parameters.read_site(), parameters.read_vehicle())
        self._database = Database(parameters.store_file)
        self._peer = RobotPeer(parameters.robot_name, key, self._database.read(), Random(parameters.entropy), roadmap)
        self._key_file = KeyFile(parameters.key_file)
        compile_kernels(roadmap)
        # A radio's own delay would be in real time, and so break a simulation's lockstep.
        self._radio = MeshTopic(domain) if self._time.simulated else Radio(domain, parameters.mesh_on_network)
        self._drive: DriveStatus | None = None
        self._drive_at = -math.inf
        self._handler: HandlerStatus | None = None
        self._charge = math.nan
        self._desk = OrderDesk(node, lambda: self._peer.roadmap.site, self._peer)
        self._compiler = ThreadPoolExecutor(1)  # a published site takes too long to compile within a step
        self._compiling: Future[Prepared] | None = None

        self._blobs = self._peer.blobs
        self._map_link = BlobLink(node, FROM_SWARM, FROM_NAVIGATION, self._blobs.held.values(), self._blobs.publish)
        self._blobs.on_arrival = self._map_link.send
        self._site_map = SiteMapSender(node, self._peer)
        self._send_other_robots = OTHER_ROBOTS.sender(node)
        self._other_robots_at = -math.inf

        self._send_course, self._send_transfer = COURSE.sender(node), TRANSFER.sender(node)
        self._send_placement = PLACEMENT.sender(node)
        DRIVE_STATUS.listen(node, self._on_drive)
        HANDLER_STATUS.listen(node, self._on_handler)
        node.create_subscription(BatteryState, "battery_state", self._on_battery, SENSOR)
        self._time.every(PERIOD, self._step)
        Markers(node, self._time, self._peer)
        Diagnostics(node, self._time, self._health)

    def close(self) -> None:
        self._send_course(Course())
        for _ in range(FAREWELLS):
            self._carry_out(self._peer.leave(self._time.now()))
            time.sleep(PERIOD)
        self._radio.close()
        self._database.close()

    def _step(self) -> None:
        now, frames = self._time.now(), self._radio.receive()
        if self._drive is None or self._handler is None:  # after a restart, the load sensor decides what happens next
            self._send_course(Course())
            return
        self._key_file.refresh(now, self._peer.mesh.keys)
        for frame in frames:
            self._peer.receive(now, frame)
        self._desk.step(now)
        self._share_maps(now)
        self._prepare_site()
        drive = self._drive._replace(lost=True) if self._drive_is_silent() else self._drive
        output = self._peer.step(now, drive, self._handler, BatteryStatus(self._charge))
        if self._carry_out(output):
            self._send_transfer(output.transfer)
            self._send_course(output.course)
            if self._peer.placement:
                self._send_placement(self._peer.placement)
        if not self._peer.orders.fault:
            self._desk.announce()

    def _share_maps(self, now: float) -> None:
        self._map_link.step()
        self._site_map.step()
        if now - self._other_robots_at >= REPORT_PERIOD:
            self._other_robots_at = now
            self._send_other_robots(tuple(OtherRobot(name, *at) for name, at in whereabouts(self._peer).items()))

    def _prepare_site(self) -> None:
        if self._compiling and self._compiling.done():
            self._peer.changeover.finish(self._compiling.result())
            self._compiling = None
        if not self._compiling and (job := self._peer.changeover.take_job()):
            self._compiling = self._compiler.submit(job)

    def _carry_out(self, output: Output | RobotOutput) -> bool:
        if is_safe := self._database.save(self._peer.orders, output.writes):
            self._radio.send(output.frames)
        return is_safe

    def _drive_is_silent(self) -> bool:
        return self._time.now() - self._drive_at > DRIVE_TIMEOUT

    def _on_drive(self, status: DriveStatus) -> None:
        self._drive, self._drive_at = status, self._time.now()

    def _on_handler(self, status: HandlerStatus) -> None:
        self._handler = status

    def _on_battery(self, battery: BatteryState) -> None:
        self._charge = battery.percentage

    def _health(self) -> Health:
        values, status = mesh_values(self._peer.mesh), self._peer.status
        if self._key_file.problem:
            values["key file"] = self._key_file.problem
        if not math.isnan(self._charge):
            values["battery"] = f"{self._charge:.0%}"
        if fault := self._peer.orders.fault:
            return Health(ERROR, fault, values)
        if self._drive_is_silent():
            return Health(ERROR, f"waiting for {DRIVE_STATUS.topic}", values)
        if status is None:
            return Health(ERROR, f"waiting for {HANDLER_STATUS.topic}", values)
        values |= {"activity": status.activity.name.lower(), "order": status.order or ""}
        if edition := status.edition:
            values["published site"] = f"{edition.version}, {edition.reason or edition.step.name.lower()}"
        return Health(WARN if status.trouble else OK, status.trouble or "ready", values)


def main() -> None:
    run("swarm", Swarm)


if __name__ == "__main__":
    main()
