"""An AGV, built from the vehicle's description: two driven wheels, a lidar, an IMU, and a crate that shows its load."""

import math
from xml.etree.ElementTree import Element

from agv_core.geometry import Pose
from agv_core.vehicle import Vehicle
from agv_sim.gazebo.sdf import ORIGIN, SOLID, Colour, at, shape, system, tag, text, visual

BASE_FRAME = "base_link"
MASS = 60.0  # kg
WHEEL_RADIUS = 0.08  # m
CLEARANCE = 0.03  # m under the chassis
HEIGHT = 0.36  # m, to the deck
LIDAR_HEIGHT = 0.2  # m. It sits inside the chassis, whose faces it does not see from behind, and so sees all round.
CRATE_TRAVEL = 0.32  # m, from hidden in the chassis to standing on the deck
BEAMS = 360
SCAN_RATE = 10  # Hz
ODOMETRY_RATE = 20  # Hz


def agv_model(name: str, vehicle: Vehicle, pose: Pose, colour: Colour, lidar: bool) -> Element:
    track = 0.9 * vehicle.width
    return tag(
        "model",
        _chassis(vehicle, colour, [_lidar(name), _imu(name)] if lidar else []),
        *_wheel("left", track / 2),
        *_wheel("right", -track / 2),
        *_crate(name, vehicle),
        _drive(name, vehicle, track),
        _ground_truth(name),
        name=name,
        pose=at(pose.x, pose.y, yaw=pose.yaw),
    )


def _chassis(vehicle: Vehicle, colour: Colour, sensors: list[Element]) -> Element:
    size = vehicle.length, vehicle.width, HEIGHT - CLEARANCE
    middle = at(z=(HEIGHT + CLEARANCE) / 2)
    lamp = shape("box", size=(0.01, 0.7 * vehicle.width, 0.05))
    return tag(
        "link",
        _inertial(MASS, size, at(x=-0.12 * vehicle.length, z=CLEARANCE)),
        tag("collision", shape("box", size=size), name="body", pose=middle),
        visual("body", shape("box", size=size), colour, middle, SOLID),
        visual("lamp", lamp, (1, 1, 0.85), at(x=vehicle.length / 2, z=0.8 * HEIGHT)),
        _caster(-0.45 * vehicle.length),
        *sensors,
        name=BASE_FRAME,
    )


def _caster(x: float) -> Element:
    """A ball without friction. With a second, the rigid body could stand on both and lose a wheel's grip."""
    slippery = tag("surface", tag("friction", tag("ode", mu=0, mu2=0)))
    return tag("collision", shape("sphere", radius=CLEARANCE), slippery, name="caster", pose=at(x, z=CLEARANCE))


def _wheel(name: str, y: float) -> tuple[Element, Element]:
    link = tag(
        "link",
        _inertial(2.0, (2 * WHEEL_RADIUS,) * 3),
        tag("collision", shape("sphere", radius=WHEEL_RADIUS), name="tyre"),  # one point of contact, so a true track
        visual("tyre", shape("cylinder", radius=WHEEL_RADIUS, length=0.06), (0.05, 0.05, 0.05), at(roll=math.pi / 2)),
        name=f"{name}_wheel",
        pose=at(y=y, z=WHEEL_RADIUS),
    )
    axis = tag("axis", xyz=(0, 1, 0))
    return link, tag("joint", axis, name=name, type="revolute", parent=BASE_FRAME, child=f"{name}_wheel")


def _crate(robot: str, vehicle: Vehicle) -> tuple[Element, Element, Element]:
    size = 0.7 * vehicle.length, 0.8 * vehicle.width, CRATE_TRAVEL - 0.01
    link = tag(
        "link",
        _inertial(0.1, size),
        visual("crate", shape("box", size=size), (0.72, 0.52, 0.28)),
        name="crate",
        pose=at(z=HEIGHT - CRATE_TRAVEL + size[2] / 2),
        gravity="false",
    )
    joint = tag("joint", tag("axis", xyz=(0, 0, 1)), name="lift", type="prismatic", parent=BASE_FRAME, child="crate")
    lift = system(
        "joint-position-controller", joint_name="lift", topic=f"/{robot}/lift", use_velocity_commands="true", cmd_max=1
    )
    return link, joint, lift


def _lidar(robot: str) -> Element:
    sweep = tag("horizontal", samples=BEAMS, min_angle=-math.pi, max_angle=math.pi - math.tau / BEAMS)
    noise = tag("noise", text("type", "gaussian"), stddev=0.01)
    lidar = tag("lidar", tag("scan", sweep), tag("range", min=0.05, max=20), noise, visibility_mask=SOLID)
    return _sensor(robot, "scan", "gpu_lidar", SCAN_RATE, lidar)


def _imu(robot: str) -> Element:
    gyro = tag("angular_velocity", tag("z", tag("noise", type="gaussian", stddev=0.005)))
    return _sensor(robot, "imu", "imu", ODOMETRY_RATE, tag("imu", gyro))


def _sensor(robot: str, name: str, kind: str, rate: int, settings: Element) -> Element:
    return tag(
        "sensor",
        settings,
        name=name,
        type=kind,
        pose=at(z=LIDAR_HEIGHT),
        topic=f"/{robot}/{name}",
        gz_frame_id=BASE_FRAME,
        update_rate=rate,
        always_on="true",
    )


def _drive(robot: str, vehicle: Vehicle, track: float) -> Element:
    # The plugin's limits are signed, and know nothing of braking: either way gets the larger of the vehicle's two.
    return system(
        "diff-drive",
        left_joint="left",
        right_joint="right",
        wheel_separation=track,
        wheel_radius=WHEEL_RADIUS,
        max_linear_acceleration=max(vehicle.max_accel, vehicle.max_decel),
        min_linear_acceleration=-max(vehicle.max_accel, vehicle.max_decel),
        max_angular_acceleration=vehicle.max_turn_accel,
        min_angular_acceleration=-vehicle.max_turn_accel,
        topic=f"/{robot}/cmd_vel",
        odom_topic=f"/{robot}/odom",
        tf_topic=f"/{robot}/tf",
        odom_publish_frequency=ODOMETRY_RATE,
        frame_id="odom",
        child_frame_id=BASE_FRAME,
    )


def _ground_truth(robot: str) -> Element:
    return system(
        "odometry-publisher",
        odom_topic=f"/{robot}/ground_truth",
        odom_frame="map",
        robot_base_frame=BASE_FRAME,
        odom_publish_frequency=SCAN_RATE,
    )


def _inertial(mass: float, size: tuple[float, ...], pose: tuple[float, ...] = ORIGIN) -> Element:
    """Of a solid box."""
    x, y, z = (mass * side**2 / 12 for side in size)
    return tag("inertial", tag("inertia", ixx=y + z, iyy=x + z, izz=x + y), mass=mass, pose=pose)
