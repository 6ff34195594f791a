"""How every node here starts, tells the time and stops."""

import gc
import signal
import sys
import time
from collections.abc import Callable
from typing import Protocol

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions

from agv_core.errors import InputError
from agv_fleet.cli.errors import explained

SENSOR = qos_profile_sensor_data  # best-effort, so it matches any publisher
STATE = QoSProfile(depth=1)  # a value that is repeated: only the latest matters
EVENTS = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_TF = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

WAKE_PERIOD = 0.2  # s at most until a signal is noticed

_exit_statuses: list[int] = []


class Shell(Protocol):
    def close(self) -> None:
        """Publish what must be said last."""


def finish(status: int = 0) -> None:
    """End the process, once the present callback has returned."""
    _exit_statuses.append(status)


def run(name: str, build: Callable[[Node], Shell]) -> None:
    """Spin a node until a signal comes or it finishes, and then let it close."""
    # rclpy's own handlers would shut the context down first, and the last commands could not be sent.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda _number, _frame: finish())
    with explained():
        node = _start(name)
        shell = build(node)
    executor = EventsExecutor()  # a fifth of the default executor's cost for each message
    executor.add_node(node)
    gc.freeze()  # or each full collection would walk all of numba's objects, in the middle of some control step
    try:
        while not _exit_statuses:
            executor.spin_once(WAKE_PERIOD)
    finally:
        shell.close()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
    sys.exit(_exit_statuses[0])


def _start(name: str) -> Node:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"bad ROS arguments or parameter file: {error}") from None
    return Node(name)


def every_real(node: Node, period: float, callback: Callable[[], None]) -> None:
    """A timer that goes on while simulated time is paused, or the system's clock is set."""
    node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Timebase:
    """The time that a core is told: simulated under `use_sim_time`, and otherwise monotonic."""

    def __init__(self, node: Node) -> None:
        self.simulated: bool = node.get_parameter("use_sim_time").value
        self._node = node
        self._latest_stamp = 0.0

    def now(self) -> float:
        # A simulator's readings can overtake its /clock.
        return max(self.ros_time(), self._latest_stamp) if self.simulated else time.monotonic()

    def ros_time(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def of_stamp(self, stamp: float) -> float:
        """When a reading that has just arrived was taken. Only its age is used, so setting the clock does no harm."""
        if self.simulated:
            self._latest_stamp = max(self._latest_stamp, stamp)
            return stamp
        return time.monotonic() - max(time.time() - stamp, 0.0)

    def stamp(self) -> float:
        """For a message that is sent now."""
        return self.now() if self.simulated else time.time()

    def every(self, period: float, callback: Callable[[], None]) -> None:
        if self.simulated:
            self._node.create_timer(period, callback)
        else:
            every_real(self._node, period, callback)
