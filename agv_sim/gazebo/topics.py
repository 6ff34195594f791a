"""What crosses between Gazebo and ROS. The table is in the format of ros_gz_bridge, and either bridge reads it."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import yaml

TO_ROS, TO_GAZEBO = "GZ_TO_ROS", "ROS_TO_GZ"


class Topic(NamedTuple):
    topic_name: str
    ros_type_name: str
    gz_type_name: str
    direction: str


CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock", "gz.msgs.Clock", TO_ROS)
EACH_ROBOT = (
    Topic("scan", "sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan", TO_ROS),
    Topic("imu", "sensor_msgs/msg/Imu", "gz.msgs.IMU", TO_ROS),
    Topic("odom", "nav_msgs/msg/Odometry", "gz.msgs.Odometry", TO_ROS),
    Topic("ground_truth", "nav_msgs/msg/Odometry", "gz.msgs.Odometry", TO_ROS),
    Topic("tf", "tf2_msgs/msg/TFMessage", "gz.msgs.Pose_V", TO_ROS),
    Topic("cmd_vel", "geometry_msgs/msg/TwistStamped", "gz.msgs.Twist", TO_GAZEBO),
    Topic("lift", "std_msgs/msg/Float64", "gz.msgs.Double", TO_GAZEBO),
)


def write_topics(robots: Iterable[str], file: Path) -> None:
    topics = [topic._replace(topic_name=f"/{robot}/{topic.topic_name}") for robot in robots for topic in EACH_ROBOT]
    file.write_text(yaml.safe_dump([topic._asdict() for topic in (CLOCK, *topics)]), encoding="utf-8")


def read_topics(file: Path) -> list[Topic]:
    return [Topic(**row) for row in yaml.safe_load(file.read_text(encoding="utf-8"))]
