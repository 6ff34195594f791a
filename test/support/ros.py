"""Real nodes in processes of their own, and a node in the test's process that talks to them. All on this host."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager

import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402

from agv_fleet.processes import runner  # noqa: E402
from agv_fleet.processes.process import ON_THIS_HOST  # noqa: E402
from agv_fleet.ros.runtime import EVENTS  # noqa: E402

PATIENCE = 240.0  # s, which leaves time to compile every kernel on a busy machine


class Graph:
    def __init__(self, stack, folder):
        self.domain = stack.enter_context(runner.spare_domain())
        self.heard = defaultdict(list)
        self.environment = {**ON_THIS_HOST, "ROS_DOMAIN_ID": str(self.domain), "ROS_LOG_DIR": str(folder)}
        self._stack, self._children, self._publishers = stack, [], {}
        context = rclpy.Context()
        rclpy.init(context=context, domain_id=self.domain, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("test", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        for close in (context.shutdown, self.node.destroy_node, self._executor.shutdown):
            stack.callback(close)

    def start(self, process):
        (child,) = self._stack.enter_context(runner.started([process.with_environment(self.environment)])).values()
        self._children.append(child)
        return child

    def stop(self, child, number=signal.SIGINT):
        self._children.remove(child)
        child.send_signal(number)
        return child.wait(PATIENCE)

    def run(self, command):
        """To its end, with its output."""
        environment = os.environ | self.environment
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE)

    def listen(self, topic, kind, qos=EVENTS):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)
        return self.heard[topic]

    def say(self, topic, message, qos=EVENTS):
        """The first time, it waits for a listener."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
            self.wait(self._publishers[topic].get_subscription_count)
        self._publishers[topic].publish(message)

    def call(self, service, kind):
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready)
        answer = client.call_async(kind.Request())
        self.wait(answer.done)
        return answer.result()

    def spin(self, seconds, until=lambda: False):
        deadline = time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            assert all(child.poll() is None for child in self._children), "a node has died"
            self._executor.spin_once(timeout_sec=0.05)
        return until()

    def wait(self, condition):
        assert self.spin(PATIENCE, condition), "timed out"


@contextmanager
def ros_graph(folder):
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        yield Graph(stack, folder)


def health(graph, name):
    """The latest that a node has said on /diagnostics, which the graph must be listening to."""
    said = [status for array in graph.heard["/diagnostics"] for status in array.status if status.name == name]
    return {"summary": said[-1].message} | {entry.key: entry.value for entry in said[-1].values} if said else {}
