"""A small stand-in for ros_gz_bridge, for the types in agv_sim.gazebo.topics. It also runs the world on demand."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from geometry_msgs.msg import TwistStamped
from gz import transport
from gz.msgs import clock_pb2, double_pb2, imu_pb2, laserscan_pb2, odometry_pb2, pose_v_pb2, twist_pb2
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.world_control_pb2 import WorldControl
from nav_msgs import msg as nav
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs import msg as sensor
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage

from agv_core.sensors import Imu, Odometry, Scan
from agv_fleet.ros import messages
from agv_fleet.ros.pacing import RUN_UNTIL
from agv_fleet.ros.parameters import declare
from agv_fleet.ros.runtime import EVENTS, STATE, run
from agv_sim.gazebo.topics import CLOCK, TO_ROS, Topic, read_topics
from agv_sim.gazebo.world import WORLD

CLOCK_PERIOD = 0.05  # s. Every node pays for every tick.


@dataclass(frozen=True)
class BridgeParameters:
    config_file: Annotated[str, "The table of topics"] = ""


class Conversion(NamedTuple):
    ros_type: type
    gz_type: Any
    convert: Callable[[Any], Any]


def _seconds(time: Any) -> float:
    return time.sec + time.nsec / 1e9


def _label(message: Any, key: str = "frame_id") -> str:
    return next(entry.value[0] for entry in message.header.data if entry.key == key)


def _scan(scan: Any) -> sensor.LaserScan:
    sweep = scan.angle_min, scan.angle_step, scan.range_min, scan.range_max
    return messages.scan_message(Scan(_seconds(scan.header.stamp), np.array(scan.ranges), *sweep), _label(scan))


def _imu(imu: Any) -> sensor.Imu:
    return messages.imu_message(Imu(_seconds(imu.header.stamp), imu.angular_velocity.z), _label(imu))


def _odometry(odometry: Any) -> nav.Odometry:
    # Gazebo's poses and twists have the same fields as ROS's.
    pose, twist = messages.read_pose(odometry.pose), messages.read_twist(odometry.twist)
    return messages.odometry_message(Odometry(_seconds(odometry.header.stamp), pose, twist), _label(odometry))


def _transform(poses: Any) -> TFMessage:
    (pose,) = poses.pose
    frames = _label(pose), _label(pose, "child_frame_id")
    return messages.transform_message(_seconds(pose.header.stamp), *frames, messages.read_pose(pose))


def _twist(command: TwistStamped) -> Any:
    return twist_pb2.Twist(linear={"x": command.twist.linear.x}, angular={"z": command.twist.angular.z})


CONVERSIONS = {
    "gz.msgs.LaserScan": Conversion(sensor.LaserScan, laserscan_pb2.LaserScan, _scan),
    "gz.msgs.IMU": Conversion(sensor.Imu, imu_pb2.IMU, _imu),
    "gz.msgs.Odometry": Conversion(nav.Odometry, odometry_pb2.Odometry, _odometry),
    "gz.msgs.Pose_V": Conversion(TFMessage, pose_v_pb2.Pose_V, _transform),
    "gz.msgs.Twist": Conversion(TwistStamped, twist_pb2.Twist, _twist),
    "gz.msgs.Double": Conversion(Float64, double_pb2.Double, lambda number: double_pb2.Double(data=number.data)),
}


class Bridge:
    def __init__(self, node: Node) -> None:
        self._node, self._gazebo = node, transport.Node()
        self._clock = node.create_publisher(Clock, CLOCK.topic_name, STATE)
        self._told_time, self._asked_until = -CLOCK_PERIOD, 0.0
        for topic in read_topics(Path(declare(node, BridgeParameters).config_file)):
            if topic == CLOCK:
                self._gazebo.subscribe(clock_pb2.Clock, topic.topic_name, self._tell_time)
            else:
                self._join(topic)
        node.create_subscription(Clock, RUN_UNTIL, self._run_until, STATE)

    def close(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _join(self, topic: Topic) -> None:
        ros_type, gz_type, convert = CONVERSIONS[topic.gz_type_name]
        if topic.direction == TO_ROS:
            to_ros = self._node.create_publisher(ros_type, topic.topic_name, EVENTS).publish
            self._gazebo.subscribe(gz_type, topic.topic_name, lambda message: to_ros(convert(message)))
        else:
            to_gazebo = self._gazebo.advertise(topic.topic_name, gz_type).publish
            self._node.create_subscription(
                ros_type, topic.topic_name, lambda message: to_gazebo(convert(message)), STATE
            )

    def _tell_time(self, clock: Any) -> None:
        if (now := _seconds(clock.sim)) - self._told_time > CLOCK_PERIOD - 1e-6:
            self._clock.publish(Clock(clock=messages.time_message(now)))
            self._told_time = now

    def _run_until(self, limit: Clock) -> None:
        if (until := messages.seconds(limit.clock)) > self._asked_until:  # a time that it has reached would set it free
            self._asked_until = until
            control = WorldControl(run_to_sim_time={"sec": limit.clock.sec, "nsec": limit.clock.nanosec})
            # Waiting would hold the GIL, which Gazebo's thread needs before it can deliver the reply.
            self._gazebo.request(f"/world/{WORLD}/control", control, WorldControl, Boolean, timeout=0)


if __name__ == "__main__":
    run("gazebo_bridge", Bridge)
