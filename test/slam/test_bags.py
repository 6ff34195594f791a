import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from slam.world import FRONT_LIDAR, START, lap, misses

from agv_core.errors import InputError
from agv_core.files.maps import read_map
from agv_core.geometry import Pose
from agv_fleet.logs import Topics, read_log
from agv_nav.slam.sweep import straightened

import support

rosbag1, rosbag2, typesys = (pytest.importorskip(f"rosbags.{name}") for name in ("rosbag1", "rosbag2", "typesys"))

MOUNT = Pose(0.3, -0.1, 0.5)
TF = "tf2_msgs/msg/TFMessage"


class Recorder:
    """Writes a bag: of ROS 1 if its name ends in .bag, and in MCAP if it is named so."""

    def __init__(self, path, compressed):
        self.ros1 = path.suffix == ".bag"
        storage = rosbag2.StoragePlugin["MCAP" if path.name == "mcap" else "SQLITE3"]
        self.writer = rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=8, storage_plugin=storage)
        if compressed and self.ros1:
            self.writer.set_compression(rosbag1.Writer.CompressionFormat.LZ4)
        elif compressed:
            self.writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)
        self.store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if self.ros1 else typesys.Stores.ROS2_JAZZY)
        self.store.register(typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self.connections = {}

    def make(self, kind, *fields):
        return self.store.types[kind if "/" in kind else f"geometry_msgs/msg/{kind}"](*fields)

    def header(self, stamp, frame):
        time = self.make("builtin_interfaces/msg/Time", *divmod(round(stamp * 1e9), 10**9))
        return self.make("std_msgs/msg/Header", *[0] * self.ros1, time, frame)

    def placement(self, kind, pose, roll=0.0):
        turn = self.make("Quaternion", *Rotation.from_euler("xz", [roll, pose.yaw]).as_quat())
        return self.make(kind, self.make("Point" if kind == "Pose" else "Vector3", pose.x, pose.y, 0.0), turn)

    def write(self, topic, now, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialise = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        self.writer.write(self.connections[topic], round(now * 1e9), serialise(message, kind))

    def transform(self, topic, now, parent, child, pose, roll=0.0, skew=0.0):
        link = (self.header(now + skew, parent), child, self.placement("Transform", pose, roll))
        self.write(topic, now, self.make(TF, [self.make("TransformStamped", *link)]))

    def odometry(self, topic, now, pose):
        still, unknown = self.make("Vector3", 0.0, 0.0, 0.0), np.zeros(36)
        placed = self.make("PoseWithCovariance", self.placement("Pose", pose), unknown)
        moving = self.make("TwistWithCovariance", self.make("Twist", still, still), unknown)
        self.write(topic, now, self.make("nav_msgs/msg/Odometry", self.header(now, "odom"), "base", placed, moving))

    def scan(self, topic, scan, ranges):
        sweep = (scan.first_angle, -scan.first_angle, scan.angle_step, 0.0, 0.1, scan.min_range, scan.max_range)
        values = (ranges.astype(np.float32), np.empty(0, np.float32))
        header = self.header(scan.stamp, "/laser")
        self.write(topic, scan.stamp, self.make("sensor_msgs/msg/LaserScan", header, *sweep, *values))


def record(path, odometry_topics=("/odom",), roll=0.0, compressed=False):
    """Odometry also goes out as transforms, from a computer whose clock is off."""
    moments = lap(replace(FRONT_LIDAR, mount=MOUNT))[:140]
    bag = Recorder(path, compressed)
    with bag.writer:
        bag.transform("/tf_static", 0.0, "base", "mast", Pose(*MOUNT.point))
        bag.transform("/tf_static", 0.0, "mast", "laser", Pose(yaw=MOUNT.yaw), roll)
        for _, odometry, scan in moments:
            bag.transform("/tf", scan.stamp, "odom", "base", odometry, skew=500.0)
            for topic in odometry_topics:
                bag.odometry(topic, scan.stamp, odometry)
            for topic in ("/scan", "/scan_filtered"):
                bag.scan(topic, scan, scan.ranges[::-1] if roll else scan.ranges)
            if compressed:  # a picture's worth, so that the bag has several chunks
                bag.write("/notes", scan.stamp, bag.make("std_msgs/msg/String", " " * 50_000))
    return moments


@pytest.mark.parametrize(("name", "roll"), [("ros1.bag", 0.0), ("ros2", np.pi), ("mcap", 0.0)])
def test_finds_the_topics_and_the_mount(run, tmp_path, name, roll):
    moments = record(tmp_path / name, roll=roll)
    said, rows = run("map", tmp_path / name, "--start", *START)
    assert f"from {len(moments)} scans" in said
    assert "warning" not in said
    assert misses(rows[:, 1:], moments).max() < 0.05


def test_odometry_may_be_transforms_on_another_clock(tmp_path):
    moments = record(tmp_path / "bag", odometry_topics=())
    found = [odometry.point for odometry, _ in read_log(tmp_path / "bag").sightings]
    assert np.allclose(found, [moment.odometry.point for moment in moments], atol=1e-3)


def test_asks_rather_than_guess_between_robots(tmp_path):
    record(tmp_path / "bag", odometry_topics=("/a/odom", "/b/odom"))
    with pytest.raises(InputError, match="/a/odom or /b/odom; choose with --odom-topic"):
        read_log(tmp_path / "bag")
    with pytest.raises(InputError, match="did you mean '/scan'"):
        read_log(tmp_path / "bag", Topics(("scan",), "/a/odom"))
    assert read_log(tmp_path / "bag", Topics(odometry="/a/odom")).sightings


def test_a_tilted_scanner_is_refused(tmp_path):
    record(tmp_path / "bag", roll=1.0)
    with pytest.raises(InputError, match="/scan is not a level scanner"):
        read_log(tmp_path / "bag")


def test_a_recording_that_broke_off_gives_what_came_before(tmp_path):
    record(tmp_path / "bag")
    (tmp_path / "bag/metadata.yaml").unlink()
    with closing(sqlite3.connect(tmp_path / "bag/bag.db3")) as database, database:
        database.execute("UPDATE messages SET data = substr(data, 1, 10) WHERE timestamp > 5.05e9")
    log = read_log(tmp_path / "bag")
    assert len(log.sightings) == 50
    assert "breaks off after 202 messages" in log.warnings[0]


@pytest.mark.parametrize(
    ("name", "compressed"), [("a.bag", False), ("a.bag", True), ("mcap", False), ("mcap", True), ("sqlite", False)]
)
def test_a_file_cut_short_gives_what_came_before_and_says_where(tmp_path, name, compressed):
    record(bag := tmp_path / name, compressed=compressed)
    whole, file = read_log(bag).sightings, next(bag.glob(f"{name}*"), bag)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    log = read_log(bag)
    assert len(whole) / 2 < len(log.sightings) < len(whole)
    for (odometry, scan), (whole_odometry, whole_scan) in zip(log.sightings, whole, strict=False):
        assert odometry == whole_odometry
        assert np.array_equal(scan.points, whole_scan.points)
    assert re.search(rf"breaks off after \d+ messages, {len(log.sightings) // 10}\.\d s in", log.warnings[0])


@pytest.mark.parametrize("content", [b"", b"junk", b"#ROSBAG V2.0\n\xff\xff\xff\xff", b"\x89MCAP0\r\n\x06"])
def test_a_file_with_no_message_in_it_is_refused(tmp_path, content):
    (file := tmp_path / "cut.bag").write_bytes(content)
    with pytest.raises(InputError, match=r"cut\.bag: not a readable bag"):
        read_log(file)


@pytest.mark.parametrize("timing", [(0, 0), (0, 1), (1, 0)])
def test_a_slow_sweep_is_straightened_whichever_way_it_runs(timing):
    moments = lap()[60:110]
    turns = [0.12 * (at % 3 - 1) for at in range(len(moments))]
    first, last = timing
    warped = [
        replace(
            scan, first_angle=scan.first_angle - turn * first, angle_step=scan.angle_step - turn * (last - first) / 360
        )
        for (_, _, scan), turn in zip(moments, turns, strict=True)
    ]
    scans = straightened([(moment.odometry, scan) for moment, scan in zip(moments, warped, strict=True)], turns)
    assert np.allclose(scans[0].points, moments[0].scan.points)


def test_a_real_turtlebot_bag_maps_with_no_option(run, tmp_path):
    said, rows = run("map", support.shared("data/laser/turtlebot4_bag"))
    grid = read_map(tmp_path / "out/map.yaml")
    assert "warning" not in said
    assert len(grid.walls) > 1000
    assert grid.clearance(rows[:, 1:3]).min() > 0.15  # the robot never drove through a wall


def test_a_bag_past_the_limit_is_refused_by_its_index(tmp_path, monkeypatch):
    record(tmp_path / "bag")
    monkeypatch.setattr("agv_fleet.logs.log.MAX_RANGES", 1000)
    monkeypatch.delattr("agv_fleet.logs.bags.Contents.add")
    with pytest.raises(InputError, match="past the limit"):
        read_log(tmp_path / "bag")
