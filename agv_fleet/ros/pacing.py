"""Lockstep: simulated time moves on only once every robot has answered, so a slow host changes nothing but the wait."""

import time
from collections.abc import Collection
from functools import partial

from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from agv_fleet.ros import messages
from agv_fleet.ros.ports import COURSE
from agv_fleet.ros.runtime import STATE, every_real

RUN_UNTIL = "/run_until"  # the simulator runs to this time, and waits there
TICK = 0.1  # s
PATIENCE = 3.0  # real seconds, after which an answer counts as lost
RETRY_PERIOD = 0.25  # s


class Pacer:
    """`speed` is the most simulated seconds to a real one; 0 sets no limit."""

    def __init__(self, node: Node, robots: Collection[str], speed: float) -> None:
        self._node, self._speed = node, speed
        self._ticks = 0
        self._began = time.monotonic()
        self._commands = [f"/{robot}/cmd_vel" for robot in robots]
        self._courses = [COURSE.of(robot).topic for robot in robots]
        self._awaited: set[str] = set()
        self._limit = node.create_publisher(Clock, RUN_UNTIL, STATE)
        for topic in self._commands:
            node.create_subscription(TwistStamped, topic, partial(self._on_command, topic), STATE)
        for topic in self._courses:
            node.create_subscription(String, topic, partial(self._on_answer, topic), STATE, raw=True)
        every_real(node, RETRY_PERIOD, self._nudge)

    def _on_command(self, topic: str, command: TwistStamped) -> None:
        if messages.seconds(command.header.stamp) > (self._ticks - 0.01) * TICK:
            self._on_answer(topic, command)

    def _on_answer(self, topic: str, _message: object) -> None:
        if topic in self._awaited:
            self._awaited.remove(topic)
            if not self._awaited:
                self._advance()

    def _nudge(self) -> None:
        if not self._ticks:
            # A node makes its publishers last, when it has compiled its kernels.
            if all(map(self._node.count_publishers, self._commands + self._courses)):
                self._advance()
        elif time.monotonic() - self._began > PATIENCE:
            self._advance()
        else:
            self._publish()

    def _advance(self) -> None:
        if self._speed and self._limit.get_subscription_count():  # behind ros_gz_bridge, Gazebo keeps its own pace
            time.sleep(max(self._began + TICK / self._speed - time.monotonic(), 0.0))
        self._ticks += 1
        self._began = time.monotonic()
        self._awaited = {*self._commands, *self._courses}
        self._publish()

    def _publish(self) -> None:
        self._limit.publish(Clock(clock=messages.time_message(self._ticks * TICK)))
