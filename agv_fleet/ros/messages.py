"""Standard ROS messages, to and from the cores' types."""

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from nav_msgs import msg as nav
from sensor_msgs import msg as sensor
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from agv_core.errors import InputError
from agv_core.geometry import Floats, Pose, Twist
from agv_core.grid import OccupancyGrid
from agv_core.sensors import Imu, Odometry, Scan
from agv_fleet.logs.frames import planar
from agv_nav.surroundings import Range

MAP, ODOM, BASE = "map", "odom", "base_link"  # the frames of REP 105
PLANAR_AXES = np.ix_((0, 1, 5), (0, 1, 5))  # x, y and yaw in a 6 x 6 covariance


def seconds(time: Time) -> float:
    return time.sec + time.nanosec / 1e9


def time_message(stamp: float) -> Time:
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def header(stamp: float, frame: str = "") -> Header:
    return Header(stamp=time_message(stamp), frame_id=frame)


def read_pose(pose: geometry.Pose) -> Pose:
    return planar(pose.position, pose.orientation)


def read_map_pose(head: Header, pose: geometry.Pose) -> Pose:
    """A pose that a person gave."""
    if head.frame_id != MAP:
        raise InputError(f"its frame is {head.frame_id!r}, and must be {MAP!r}")
    if not math.isfinite(sum(flat := read_pose(pose))):
        raise InputError("it is not finite")
    return flat


def read_twist(twist: geometry.Twist) -> Twist:
    return Twist(twist.linear.x, twist.angular.z)


def read_odometry(message: nav.Odometry, stamp: float, standstill: float) -> Odometry:
    """The cores know a standstill by exact zeros, which filtered odometry never quite gives."""
    rates = (0.0 if abs(rate) < standstill else rate for rate in read_twist(message.twist.twist))
    return Odometry(stamp, read_pose(message.pose.pose), Twist(*rates))


def read_imu(message: sensor.Imu, stamp: float, mount: Floats) -> Imu:
    """The rate of turn about the vehicle's vertical axis, however the IMU is mounted."""
    rates = message.angular_velocity
    return Imu(stamp, float(mount[2, :3] @ (rates.x, rates.y, rates.z)))


def read_scan(message: sensor.LaserScan, stamp: float, scanner: str) -> Scan:
    ranges = np.array(message.ranges, dtype=float)
    limits = max(message.range_min, 0.0), message.range_max
    return Scan(stamp, ranges, message.angle_min, message.angle_increment, *limits, scanner=scanner)


def read_range(message: sensor.Range, stamp: float, name: str, mount: Floats) -> Range:
    distance = max(message.range, 0.0)  # -inf is an echo too near to measure (REP 117), and NaN stays NaN
    pose = Pose(mount[0, 3], mount[1, 3], math.atan2(mount[1, 0], mount[0, 0]))
    return Range(stamp, distance, pose, name, message.field_of_view, message.max_range)


def pose_message(pose: Pose) -> geometry.Pose:
    message = geometry.Pose()
    _place(message.position, message.orientation, pose)
    return message


def twist_message(twist: Twist) -> geometry.Twist:
    message = geometry.Twist()
    message.linear.x, message.angular.z = float(twist.speed), float(twist.turn_rate)
    return message


def estimate_message(stamp: float, pose: Pose, covariance: Floats) -> geometry.PoseWithCovarianceStamped:
    message = geometry.PoseWithCovarianceStamped(header=header(stamp, MAP))
    message.pose.pose = pose_message(pose)
    message.pose.covariance.reshape(6, 6)[PLANAR_AXES] = covariance
    return message


def transform_message(stamp: float, parent: str, child: str, pose: Pose) -> TFMessage:
    link = geometry.TransformStamped(header=header(stamp, parent), child_frame_id=child)
    _place(link.transform.translation, link.transform.rotation, pose)
    return TFMessage(transforms=[link])


def odometry_message(odometry: Odometry, frame: str = ODOM) -> nav.Odometry:
    message = nav.Odometry(header=header(odometry.stamp, frame), child_frame_id=BASE)
    _place(message.pose.pose.position, message.pose.pose.orientation, odometry.pose)
    message.twist.twist.linear.x, message.twist.twist.angular.z = map(float, odometry.twist)
    return message


def imu_message(imu: Imu, frame: str = BASE) -> sensor.Imu:
    message = sensor.Imu(header=header(imu.stamp, frame))
    message.orientation_covariance[0] = message.linear_acceleration_covariance[0] = -1  # not measured
    message.angular_velocity.z = float(imu.turn_rate)
    return message


def scan_message(scan: Scan, frame: str = BASE) -> sensor.LaserScan:
    return sensor.LaserScan(
        header=header(scan.stamp, frame),
        angle_min=scan.first_angle,
        angle_max=scan.first_angle + scan.angle_step * (len(scan.ranges) - 1),
        angle_increment=scan.angle_step,
        range_min=scan.min_range,
        range_max=scan.max_range,
        ranges=array("f", scan.ranges.astype(np.float32).tobytes()),
    )


def grid_message(stamp: float, grid: OccupancyGrid) -> nav.OccupancyGrid:
    rows, columns = grid.cells.shape
    info = nav.MapMetaData(resolution=grid.resolution, width=columns, height=rows, origin=pose_message(grid.origin))
    return nav.OccupancyGrid(header=header(stamp, MAP), info=info, data=array("b", grid.cells.tobytes()))


def poses_message(stamp: float, poses: Iterable[Pose]) -> geometry.PoseArray:
    return geometry.PoseArray(header=header(stamp, MAP), poses=[pose_message(pose) for pose in poses])


def path_message(stamp: float, poses: Iterable[Pose]) -> nav.Path:
    head = header(stamp, MAP)
    return nav.Path(header=head, poses=[geometry.PoseStamped(header=head, pose=pose_message(pose)) for pose in poses])


def _place(position: Any, rotation: geometry.Quaternion, pose: Pose) -> None:
    position.x, position.y = float(pose.x), float(pose.y)
    rotation.z, rotation.w = math.sin(pose.yaw / 2), math.cos(pose.yaw / 2)
