"""A simulation's director: paces time, gives out the orders, moves the loads, and keeps score from the true poses."""

import json
import math
from collections import deque
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Float64

from agv_core.geometry import Point, Pose
from agv_core.order import Order
from agv_core.ports import Transfer
from agv_fleet.ros import messages
from agv_fleet.ros.floor import PEOPLE
from agv_fleet.ros.mesh import MeshTopic
from agv_fleet.ros.pacing import Pacer
from agv_fleet.ros.parameters import declare
from agv_fleet.ros.ports import HANDLER_STATUS, NEW_ORDER, ORDER_NEWS, TRANSFER, OrderNews
from agv_fleet.ros.runtime import EVENTS, STATE, finish, run
from agv_sim.bodies import least_gap
from agv_sim.gazebo.model import CRATE_TRAVEL
from agv_sim.loads import Loads
from agv_sim.report import Scorer
from agv_sim.scenario_files import read_scenario
from agv_sim.trace import Trace

RETRY_PERIOD = 1.0  # s


@dataclass(frozen=True)
class DirectorParameters:
    scenario: Annotated[str, "The scenario file"] = ""
    seed: Annotated[int, "Chooses the peer that each order is given to"] = 0
    speed: Annotated[float, "The most simulated seconds to a real one; 0 sets no limit"] = 1.0
    mesh_domain: Annotated[int, "Where to count the mesh's frames"] = 77
    trace: Annotated[str, "A file for the trace"] = ""
    report: Annotated[str, "A file for the report, as JSON. With one, the run ends when its orders have"] = ""


class Handler:
    """One robot's load handler, as its swarm sees it. In Gazebo, a crate rises from the deck to show the load."""

    def __init__(self, node: Node, robot: str, loads: Loads) -> None:
        self._robot, self._loads = robot, loads
        self._transfer: Transfer | None = None
        self._shown = False
        self._send_status = HANDLER_STATUS.of(robot).sender(node)
        self._lift = node.create_publisher(Float64, f"/{robot}/lift", STATE)
        TRANSFER.of(robot).listen(node, self._on_transfer)

    def step(self, now: float, position: Point) -> None:
        self._loads.work(now, self._robot, position, self._transfer)
        self._send_status(status := self._loads.status(self._robot))
        if status.loaded != self._shown:
            self._shown = status.loaded
            self._lift.publish(Float64(data=CRATE_TRAVEL * status.loaded))

    def _on_transfer(self, transfer: Transfer | None) -> None:
        self._transfer = transfer


class Director:
    def __init__(self, node: Node) -> None:
        self._node, self._parameters = node, declare(node, DirectorParameters)
        self._scenario = scenario = read_scenario(Path(self._parameters.scenario))
        self._rng, self._files = Random(self._parameters.seed), ExitStack()
        self._loads = Loads(scenario.site, dict.fromkeys(scenario.robots, scenario.vehicle.handling_time))
        self._scorer = Scorer(self._loads, self._open_trace())
        self._coming = deque(scenario.orders)
        self._unaccepted: dict[str, tuple[Order, str, float]] = {}  # with its peer, and when to give it again
        self._truth: dict[float, dict[str, Pose]] = {}  # by stamp, until every robot's has come
        self._people: list[Point] = []
        self._closest = self._least_gap(scenario.starting_poses(), math.inf)
        self._frames = self._bytes = 0

        self._mesh = MeshTopic(self._parameters.mesh_domain)
        self._handlers = {robot: Handler(node, robot, self._loads) for robot in scenario.robots}
        self._give = {robot: NEW_ORDER.of(robot).sender(node) for robot in scenario.robots}
        for robot in scenario.robots:
            node.create_subscription(Odometry, f"/{robot}/ground_truth", partial(self._on_truth, robot), EVENTS)
            ORDER_NEWS.of(robot).listen(node, self._on_news)
        node.create_subscription(PoseArray, PEOPLE, self._on_people, STATE)
        Pacer(node, scenario.robots, self._parameters.speed)

    def close(self) -> None:
        self._mesh.close()
        self._files.close()
        peers = len(self._scenario.robots)
        report = self._scorer.report(
            len(self._scenario.orders), self._closest, self._frames / peers, self._bytes / peers
        )
        if self._parameters.report:
            Path(self._parameters.report).write_text(json.dumps(asdict(report)), encoding="utf-8")
        else:
            self._node.get_logger().info(f"\n{report}")

    def _open_trace(self) -> Trace | None:
        file = self._parameters.trace
        return Trace(self._files.enter_context(Path(file).open("w", encoding="utf-8"))) if file else None

    def _on_truth(self, robot: str, message: Odometry) -> None:
        now = round(messages.seconds(message.header.stamp), 6)
        poses = self._truth.setdefault(now, {})
        poses[robot] = messages.read_pose(message.pose.pose)
        if len(poses) == len(self._scenario.robots):
            self._truth = {stamp: poses for stamp, poses in self._truth.items() if stamp > now}
            self._step(now, poses)

    def _on_people(self, message: PoseArray) -> None:
        self._people = [messages.read_pose(pose).point for pose in message.poses]

    def _on_news(self, news: OrderNews) -> None:
        self._unaccepted.pop(news.id, None)
        if news.state == "attention":
            self._scorer.flag(news.id, news.note)
        self._node.get_logger().info(f"{news.id}: {news.state} {news.robot}")

    def _step(self, now: float, poses: dict[str, Pose]) -> None:
        self._hand_out_orders(now)
        for robot, handler in self._handlers.items():
            handler.step(now, poses[robot].point)
        self._scorer.observe(now, poses, self._people)
        self._closest = self._least_gap(poses, self._closest)
        for frame in self._mesh.receive():
            self._frames, self._bytes = self._frames + 1, self._bytes + len(frame)
        if self._parameters.report and (now >= self._scenario.duration or self._all_orders_ended()):
            finish()

    def _hand_out_orders(self, now: float) -> None:
        while self._coming and self._coming[0].time <= now:
            release = self._coming.popleft()
            self._loads.place(release.order)
            self._scorer.release(release)
            self._unaccepted[release.order.id] = release.order, self._rng.choice(list(self._give)), now
        for order, robot, due in list(self._unaccepted.values()):
            if now >= due:
                self._give[robot](order)
                self._unaccepted[order.id] = order, robot, now + RETRY_PERIOD

    def _all_orders_ended(self) -> bool:
        return not self._coming and self._scorer.open.keys() <= self._scorer.attention.keys()

    def _least_gap(self, poses: dict[str, Pose], so_far: float) -> float:
        halves = np.full((len(poses), 2), self._scenario.vehicle.size) / 2
        return least_gap(np.array(list(poses.values()), dtype=float), halves, so_far)


if __name__ == "__main__":
    run("director", Director)
