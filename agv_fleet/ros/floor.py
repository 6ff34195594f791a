"""The embedded simulator's floor, on the same topics as Gazebo and its bridge."""

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from geometry_msgs.msg import PoseArray, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, LaserScan
from tf2_msgs.msg import TFMessage

from agv_core.geometry import Pose
from agv_fleet.ros import messages
from agv_fleet.ros.pacing import RUN_UNTIL, TICK
from agv_fleet.ros.parameters import declare
from agv_fleet.ros.runtime import EVENTS, STATE, every_real, run
from agv_sim.floor import Floor
from agv_sim.scenario import Sensing
from agv_sim.scenario_files import read_scenario

PEOPLE = "/people"
TOPICS = {"odom": Odometry, "tf": TFMessage, "imu": Imu, "scan": LaserScan, "ground_truth": Odometry}


@dataclass(frozen=True)
class FloorParameters:
    scenario: Annotated[str, "The scenario file"] = ""
    seed: Annotated[int, "Of the sensors' noise"] = 0
    real_time: Annotated[bool, "Run by the host's clock, like a real vehicle, and not by /run_until"] = False
    readings_a_scan: Annotated[int, "Of the wheels and the IMU"] = 1


class FloorNode:
    def __init__(self, node: Node) -> None:
        self._parameters = parameters = declare(node, FloorParameters)
        self._scenario = scenario = read_scenario(Path(parameters.scenario))
        site, rng = scenario.site, np.random.default_rng(parameters.seed)
        self._floor = Floor(site.grid, scenario.vehicle, scenario.starting_poses(), rng)
        self._floor.add_people(scenario.people, [(site.nodes[lane.start], site.nodes[lane.end]) for lane in site.lanes])
        self._period, self._steps = TICK / parameters.readings_a_scan, 0
        self._floor.advance(0.0)  # these compile the kernels
        self._floor.scan(next(iter(scenario.robots)))

        self._people = node.create_publisher(PoseArray, PEOPLE, STATE)
        self._publishers = {
            robot: {topic: node.create_publisher(kind, f"/{robot}/{topic}", EVENTS) for topic, kind in TOPICS.items()}
            for robot in scenario.robots
        }
        for robot in scenario.robots:
            node.create_subscription(TwistStamped, f"/{robot}/cmd_vel", partial(self._on_command, robot), STATE)
        if parameters.real_time:
            self._started = time.monotonic()
            every_real(node, self._period, lambda: self._step(time.monotonic() - self._started - self._floor.now))
        else:
            self._clock = node.create_publisher(Clock, "/clock", STATE)
            node.create_subscription(Clock, RUN_UNTIL, self._run_until, STATE)

    def close(self) -> None:
        """The floor has no last words."""

    def _on_command(self, robot: str, command: TwistStamped) -> None:
        self._floor.command(robot, messages.read_twist(command.twist))

    def _run_until(self, limit: Clock) -> None:
        while self._floor.now < messages.seconds(limit.clock) - self._period / 2:
            self._step(self._period)
            self._clock.publish(Clock(clock=messages.time_message(self._floor.now)))

    def _step(self, period: float) -> None:
        floor = self._floor
        floor.obstacles = [
            fault.obstacle for fault in self._scenario.faults if fault.obstacle and fault.is_active(floor.now)
        ]
        floor.advance(period)
        self._steps += 1
        stamp = time.time() if self._parameters.real_time else floor.now
        if self._scenario.people:
            self._people.publish(messages.poses_message(stamp, [Pose(*point) for point in floor.people()]))
        for robot in self._scenario.robots:
            self._publish_motion(robot, stamp)
            if self._steps % self._parameters.readings_a_scan == 0:
                self._publish_view(robot, stamp)

    def _publish_motion(self, robot: str, stamp: float) -> None:
        publishers, odometry = self._publishers[robot], self._floor.odometry(robot)._replace(stamp=stamp)
        publishers["imu"].publish(messages.imu_message(self._floor.imu(robot)._replace(stamp=stamp)))
        publishers["odom"].publish(messages.odometry_message(odometry))
        if publishers["tf"].get_subscription_count():
            publishers["tf"].publish(messages.transform_message(stamp, messages.ODOM, messages.BASE, odometry.pose))

    def _publish_view(self, robot: str, stamp: float) -> None:
        publishers, truth = self._publishers[robot], self._floor.true_odometry(robot)._replace(stamp=stamp)
        publishers["ground_truth"].publish(messages.odometry_message(truth, messages.MAP))
        if self._scenario.sensing is not Sensing.IDEAL:
            publishers["scan"].publish(messages.scan_message(replace(self._floor.scan(robot), stamp=stamp)))


if __name__ == "__main__":
    run("floor", FloorNode)
