"""A load handler. Copy this file, and replace `Lift` with your hardware. docs/deploy.md has the contract."""

import json
import time
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String


class Lift:
    """Pretends that each transfer takes two seconds, and works."""

    def __init__(self):
        self.loaded = False  # on a vehicle, the load sensor
        self._done_at = 0.0

    def start(self, action, station):
        self.loaded, self._done_at = action == "pick", time.monotonic() + 2.0

    def is_moving(self):
        return time.monotonic() < self._done_at


class LoadHandler(Node):
    def __init__(self):
        super().__init__("load_handler")
        self._lift = Lift()
        self._started = self._finished = None
        self._status = self.create_publisher(String, "handler/status", 1)
        self.create_subscription(String, "handler/transfer", self._on_transfer, 1)
        self.create_timer(0.1, self._report)

    def _on_transfer(self, message):
        transfer = json.loads(message.data)
        # The same transfer comes ten times a second, and must be carried out once.
        if transfer and transfer != self._started and not self._lift.is_moving():
            self._started = transfer
            self._lift.start(transfer["action"], transfer["station"])

    def _report(self):
        if not self._lift.is_moving():
            self._finished = self._started
        self._status.publish(String(data=json.dumps({"loaded": self._lift.loaded, "finished": self._finished})))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(LoadHandler())
