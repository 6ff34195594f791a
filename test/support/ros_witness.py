"""Runs on a test host: logs what its robot does as JSON lines, and gives the order that it finds in a file.

Usage: ros_witness.py FOLDER ROBOT [OTHER_ROBOT...]
"""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TwistStamped
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage


def watch(node, folder, robots):
    stream = (folder / "log.jsonl").open("w", buffering=1)

    def log(kind, value=None):
        stream.write(json.dumps([time.monotonic(), kind, value]) + "\n")

    def on_diagnostics(array):
        for status in array.status:
            log(status.name, {"summary": status.message} | {entry.key: entry.value for entry in status.values})

    def give_order():
        if (folder / "order.json").exists():
            orders.publish(String(data=(folder / "order.json").read_text()))
            giving.cancel()

    for robot in robots:  # the others' too, so that these would cross the link if they could
        node.create_subscription(LaserScan, f"/{robot}/scan", lambda _, robot=robot: log(f"{robot}/scan"), 100)
        node.create_subscription(TFMessage, f"/{robot}/tf", lambda _: None, 1, raw=True)
    node.create_subscription(TwistStamped, "cmd_vel", lambda command: log("cmd_vel", command.twist.linear.x), 100)
    node.create_subscription(String, "orders/news", lambda news: log("news", json.loads(news.data)), 100)
    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
    orders, giving = node.create_publisher(String, "orders/new", 1), node.create_timer(0.5, give_order)
    rclpy.spin(node)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        watch(rclpy.create_node("witness", namespace=sys.argv[2]), Path(sys.argv[1]), sys.argv[2:])
