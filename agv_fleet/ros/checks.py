"""What the doctor holds a vehicle's topics to."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from statistics import median
from typing import Any, NamedTuple

from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, QoSProfile, qos_check_compatible
from sensor_msgs.msg import Imu, LaserScan

from agv_core.errors import InputError
from agv_fleet.plain import from_json
from agv_fleet.ros.messages import seconds
from agv_fleet.ros.mounts import Mounts
from agv_fleet.ros.ports import HANDLER_STATUS, TRANSFER
from agv_fleet.ros.runtime import STATE, STATIC_TF

LEAST_RATE = {Odometry: 10.0, Imu: 10.0, LaserScan: 5.0}  # Hz
LEAST_OTHER_RATE = 2.0  # Hz
MOST_AGE = 0.15  # s. Navigation counts a reading as stale a little later.


class Level(StrEnum):
    OK = "ok"
    WARN = "warn"
    FAIL = "FAIL"


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.level:<5} {self.subject}: {self.text}" + (f"\n      fix: {self.fix}" if self.fix else "")


class Arrival(NamedTuple):
    time: float
    message: Any


def sensor(node: Node, topic: str, kind: type, arrivals: Sequence[Arrival], mounts: Mounts) -> Finding:
    bad = Level.WARN if kind is Imu else Level.FAIL  # the robot can do without an IMU
    if len(arrivals) < 2:
        return Finding(bad, topic, *_why_silent(node, topic, kind))
    rate = (len(arrivals) - 1) / max(arrivals[-1].time - arrivals[0].time, 1e-6)
    if rate < 0.9 * (least := LEAST_RATE.get(kind, LEAST_OTHER_RATE)):
        return Finding(bad, topic, f"{rate:.1f} Hz is too slow", f"set its driver to {least:g} Hz or more")
    if abs(age := median(time - seconds(message.header.stamp) for time, message in arrivals)) > MOST_AGE:
        fix = "have its driver stamp with this host's clock, and give all nodes the same use_sim_time"
        return Finding(bad, topic, f"its stamps are {abs(age):.2f} s {'old' if age > 0 else 'ahead'}", fix)
    try:
        if kind is not Odometry:
            (mounts.of_scanner if kind is LaserScan else mounts.of)(arrivals[-1].message.header.frame_id)
    except InputError as error:
        return Finding(bad, topic, str(error), "publish its true mount on tf_static, or correct base_frame")
    return Finding(Level.OK, topic, f"{rate:.0f} Hz")


def odometry_frames(odometry: Sequence[Arrival], transforms: Sequence[Arrival], base: str) -> Finding:
    if not odometry:
        return Finding(Level.WARN, "tf", "cannot be checked without odom")
    parent, child = odometry[-1].message.header.frame_id, odometry[-1].message.child_frame_id
    if child != base:
        return Finding(Level.FAIL, "tf", f"odom tracks {child!r}, not {base!r}", f"set base_frame to {child!r}")
    links = {(link.header.frame_id, link.child_frame_id) for _, message in transforms for link in message.transforms}
    if (parent, child) not in links:
        return Finding(Level.WARN, "tf", f"no {parent} -> {child}, which RViz needs", "have the drive publish it")
    return Finding(Level.OK, "tf", f"{parent} -> {child}")


def static_transforms(node: Node) -> Finding:
    for publisher in node.get_publishers_info_by_topic(node.resolve_topic_name("/tf_static")):
        if not _match(publisher.qos_profile, STATIC_TF):
            text = f"{publisher.node_name}'s QoS does not keep its transforms for late listeners"
            return Finding(Level.FAIL, "tf_static", text, "make it reliable and transient-local")
    return Finding(Level.OK, "tf_static", "no publisher has the wrong QoS")


def velocity_command(node: Node, stamped: bool) -> Finding:
    ours, other = (TwistStamped, Twist) if stamped else (Twist, TwistStamped)
    drives = node.get_subscriptions_info_by_topic(node.resolve_topic_name("cmd_vel"))
    types = {drive.topic_type for drive in drives}
    if _type_name(ours) not in types and _type_name(other) in types:
        text = f"the drive takes {other.__name__}, not {ours.__name__}"
        return Finding(Level.FAIL, "cmd_vel", text, f"set stamped_cmd_vel to {str(not stamped).lower()}")
    if _type_name(ours) not in types:
        fix = f"start the drive, or remap its input to {node.resolve_topic_name('cmd_vel')}"
        return Finding(Level.FAIL, "cmd_vel", "nothing takes it", fix)
    if not any(_match(STATE, drive.qos_profile) for drive in drives):
        return Finding(Level.FAIL, "cmd_vel", "the drive's QoS does not match", "make it volatile")
    return Finding(Level.OK, "cmd_vel", f"the drive takes {ours.__name__}")


def handler(node: Node, arrivals: Sequence[Arrival]) -> Finding:
    topic, see = HANDLER_STATUS.topic, "see 'Load handling' in docs/deploy.md"
    if not arrivals:
        return Finding(Level.FAIL, topic, "no load handler is publishing", f"start it; {see}")
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    if not all(_match(publisher.qos_profile, HANDLER_STATUS.qos) for publisher in publishers):
        return Finding(Level.FAIL, topic, "its QoS is best-effort", "make it reliable")
    try:
        status = from_json(HANDLER_STATUS.kind, arrivals[-1].message.data)
    except InputError as error:
        return Finding(Level.FAIL, topic, str(error), see)
    if not node.count_subscribers(node.resolve_topic_name(TRANSFER.topic)):
        return Finding(Level.FAIL, TRANSFER.topic, "nothing takes it", see)
    return Finding(Level.OK, topic, "loaded" if status.loaded else "empty")


def site_version(ours: int, theirs: Mapping[str, int]) -> Finding:
    if differing := sorted(name for name, version in theirs.items() if version != ours):
        text = f"{ours:08x} differs from that of {', '.join(differing)}"
        return Finding(Level.FAIL, "site version", text, "give every robot the same site and vehicle files")
    if not theirs:
        return Finding(Level.WARN, "site version", f"{ours:08x}, and no robot was heard to compare it with")
    return Finding(Level.OK, "site version", f"{ours:08x}, compared with {', '.join(sorted(theirs))}")


def _why_silent(node: Node, topic: str, kind: type) -> tuple[str, str]:
    name, wanted = node.resolve_topic_name(topic), _type_name(kind)
    if types := {publisher.topic_type for publisher in node.get_publishers_info_by_topic(name)}:
        if wanted in types:
            return "it has a publisher, but no messages come", "check the device, and its driver's log"
        return f"it carries {min(types)}", f"publish {wanted}"
    topics = node.get_topic_names_and_types()
    if others := [other for other, types in topics if wanted in types and node.count_publishers(other)]:
        return f"nothing publishes {name}", f"if {' or '.join(others)} is meant, remap it or set the namespace"
    return f"nothing publishes {name}", "start its driver, with this ROS_DOMAIN_ID"


def _match(publisher: QoSProfile, subscriber: QoSProfile) -> bool:
    """In these two policies only: rclpy takes the endless deadline that discovery reports for a real one."""
    offered, asked = (
        QoSProfile(depth=1, reliability=qos.reliability, durability=qos.durability) for qos in (publisher, subscriber)
    )
    return qos_check_compatible(offered, asked)[0] != QoSCompatibility.ERROR


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
