"""ROS 1 and ROS 2 bags: finds the scans, the odometry and the scanners' mounts, and puts them on one clock."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from agv_core.errors import InputError, unknown
from agv_core.geometry import Pose
from agv_core.sensors import Scan
from agv_fleet.logs.frames import Frames, frame_name, is_level, mounted, planar
from agv_fleet.logs.log import MAX_BEAMS, RANGE, Allowance, Log, Reading, Topics
from agv_fleet.logs.salvage import salvage
from agv_nav.slam.sweep import straightened

SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
WANTED = SCAN, ODOMETRY, *TRANSFORMS
MAX_SWEEP = 1.0  # s. A scan that claims to take longer is mistaken.
MAX_SKEW = 0.5  # s. Topics whose stamps trail their recording by more than this apart are on different clocks.

Messages = Iterator[tuple[str, str, float, Any]]  # topic, type, when it was recorded, and the message


class Message(NamedTuple):
    recorded: float
    stamp: float
    frame: str  # the scanner's, or the one that odometry tracks
    content: Any  # a scan or a pose
    duration: float = 0.0  # of a scan's sweep


class Contents:
    """What mapping can use of a bag. Odometry that comes as transforms has a made-up topic."""

    def __init__(self, path: Path) -> None:
        self.scans: dict[str, list[Message]] = defaultdict(list)
        self.odometry: dict[str, list[Message]] = defaultdict(list)
        self.frames = Frames()
        self.warnings: list[str] = []
        self.count, self.earliest, self.latest = 0, math.inf, -math.inf
        self._allowance = Allowance(path)

    def add(self, topic: str, kind: str, recorded: float, message: Any) -> None:
        self.count, self.earliest, self.latest = (
            self.count + 1,
            min(self.earliest, recorded),
            max(self.latest, recorded),
        )
        if kind == SCAN:
            self._add_scan(topic, recorded, message)
        elif kind == ODOMETRY:
            self._add_pose(topic, recorded, message, planar(message.pose.pose.position, message.pose.pose.orientation))
        else:
            for link in message.transforms:
                parent, child = frame_name(link.header.frame_id), frame_name(link.child_frame_id)
                self.frames.add(parent, child, link.transform)
                if "odom" in parent:
                    pose = planar(link.transform.translation, link.transform.rotation)
                    self._add_pose(f"tf:{child}", recorded, link, pose)

    def _add_scan(self, topic: str, recorded: float, message: Any) -> None:
        sweep = float(message.angle_min), float(message.angle_increment)
        if len(message.ranges) <= MAX_BEAMS and all(map(math.isfinite, sweep)):
            limits = max(0.0, float(message.range_min)), float(message.range_max)
            scan = Scan(_seconds(message), message.ranges.astype(RANGE), *sweep, *limits, scanner=topic)
            self._allowance.spend(1, len(scan.ranges))
            frame, duration = frame_name(message.header.frame_id), abs(message.time_increment) * len(scan.ranges)
            self.scans[topic].append(
                Message(recorded, scan.stamp, frame, scan, duration if duration < MAX_SWEEP else 0)
            )

    def _add_pose(self, topic: str, recorded: float, message: Any, pose: Pose) -> None:
        if all(map(math.isfinite, pose)):
            self._allowance.spend(1, 0)
            self.odometry[topic].append(Message(recorded, _seconds(message), frame_name(message.child_frame_id), pose))


def read_bag(path: Path, topics: Topics) -> Log:
    contents = _read_contents(path)
    try:
        scan_topics = _scan_topics(contents, topics.scans)
        odometry = contents.odometry[_odometry_topic(contents, topics.odometry)]
        readings = [(message.stamp, Reading(message.stamp, message.content)) for message in odometry]
        for topic in scan_topics:
            readings += _scan_readings(contents, topic, odometry)
    except InputError as error:
        raise InputError("; ".join([*contents.warnings, str(error)]), path) from None
    readings.sort(key=lambda timed: timed[0])
    return Log(path, [reading for _, reading in readings], [f"{path}: {warning}" for warning in contents.warnings])


def _read_contents(path: Path) -> Contents:
    contents, error = _gather(path, _indexed_messages(path))
    if error:
        salvaged, later_error = _gather(path, _salvaged_messages(path))
        if salvaged.count > contents.count:
            contents, error = salvaged, later_error or error
        if not contents.count:
            raise InputError(f"not a readable bag: {str(error).rstrip('.')}", path)
        place = f"{contents.count} messages, {contents.latest - contents.earliest:.1f} s in"
        contents.warnings.append(f"the bag breaks off after {place} ({error})")
    return contents


def _gather(path: Path, messages: Messages) -> tuple[Contents, Exception | None]:
    contents = Contents(path)
    try:
        for message in messages:
            contents.add(*message)
    except InputError:
        raise
    except Exception as error:  # each storage format, and each compression under it, has errors of its own
        return contents, error
    return contents, None


def _files(path: Path) -> list[Path]:
    """The parts of a ROS 2 bag, in which the tenth comes after the ninth; or else the path itself."""
    return sorted([*path.glob("*.db3"), *path.glob("*.mcap")], key=lambda file: (len(file.name), file)) or [path]


def _indexed_messages(path: Path) -> Messages:
    # A ROS 2 recorder that was killed leaves its files without the metadata that lists them.
    paths = [path] if (path / "metadata.yaml").exists() else _files(path)
    with AnyReader(paths, default_typestore=get_typestore(Stores.LATEST)) as bag:
        _check_size(bag, Allowance(path))
        if wanted := [topic for topic in bag.connections if topic.msgtype in WANTED]:
            for topic, nanoseconds, raw in bag.messages(wanted):
                yield topic.topic, topic.msgtype, nanoseconds / 1e9, bag.deserialize(raw, topic.msgtype)


def _check_size(bag: AnyReader, allowance: Allowance) -> None:
    """From the index and each scanner's first message, since reading up to a limit takes minutes."""
    for topic in bag.connections:
        if topic.msgtype == ODOMETRY:
            allowance.spend(topic.msgcount, 0)
        elif topic.msgtype == SCAN:
            for _, _, raw in islice(bag.messages([topic]), 1):
                first: Any = bag.deserialize(raw, SCAN)
                allowance.spend(topic.msgcount, topic.msgcount * min(len(first.ranges), MAX_BEAMS))


def _salvaged_messages(path: Path) -> Messages:
    is_ros1 = path.suffix == ".bag"
    types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.LATEST)
    for kind in TRANSFORMS:
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    deserialize = types.deserialize_ros1 if is_ros1 else types.deserialize_cdr
    for topic, kind, nanoseconds, raw in chain.from_iterable(map(salvage, _files(path))):
        if kind in WANTED:
            yield topic, kind, nanoseconds / 1e9, deserialize(raw, kind)


def _scan_topics(contents: Contents, chosen: tuple[str, ...]) -> list[str]:
    """One for each scanner. Of two topics from one scanner, the shorter name is taken for the unfiltered scan."""
    if not contents.scans:
        raise InputError(f"no {SCAN} messages")
    for topic in chosen:
        if topic not in contents.scans:
            raise InputError(unknown("scan topic", topic, contents.scans))
    by_frame = {contents.scans[topic][0].frame: topic for topic in sorted(contents.scans, key=len, reverse=True)}
    return sorted(set(chosen or by_frame.values()))


def _odometry_topic(contents: Contents, chosen: str) -> str:
    if not contents.odometry:
        raise InputError(f"no {ODOMETRY} messages, and no transforms from an odom frame")
    if chosen and chosen not in contents.odometry:
        raise InputError(unknown("odometry topic", chosen, contents.odometry))
    real = [topic for topic in contents.odometry if not topic.startswith("tf:")]
    usual = [topic for topic in real if topic.rpartition("/")[2] == "odom"]
    candidates = [chosen] if chosen else usual or real or list(contents.odometry)
    if len(candidates) > 1:
        raise InputError(f"odometry could be {' or '.join(sorted(candidates))}; choose with --odom-topic")
    return candidates[0]


def _scan_readings(contents: Contents, topic: str, odometry: list[Message]) -> list[tuple[float, Reading]]:
    """Each scan with its time on the odometry's clock, and the odometry then."""
    messages, base = contents.scans[topic], odometry[0].frame or "base_link"
    mount = contents.frames.between(base, messages[0].frame)
    if mount is None:
        contents.warnings.append(f"no transform from {base} to {messages[0].frame}; taking {topic} to be at {base}")
        mount = np.eye(4)
    if not is_level(mount):
        raise InputError(f"{topic} is not a level scanner; choose the others with --scan-topic")
    skew = _delay(messages) - _delay(odometry)
    times = [message.stamp + (skew if abs(skew) > MAX_SKEW else 0.0) for message in messages]
    poses = _interpolated(odometry, times)
    ends = _interpolated(odometry, [time + message.duration for time, message in zip(times, messages, strict=True)])
    sightings = [(pose, mounted(message.content, mount)) for pose, message in zip(poses, messages, strict=True)]
    scans = straightened(sightings, [end.yaw - pose.yaw for pose, end in zip(poses, ends, strict=True)])
    return [(time, Reading(scan.stamp, pose, scan)) for time, pose, scan in zip(times, poses, scans, strict=True)]


def _interpolated(odometry: list[Message], times: list[float]) -> list[Pose]:
    stamps, x, y, yaw = np.array(sorted((message.stamp, *message.content) for message in odometry)).T
    columns = [np.interp(times, stamps, values).tolist() for values in (x, y, np.unwrap(yaw))]
    return [Pose(*pose) for pose in zip(*columns, strict=True)]


def _delay(messages: list[Message]) -> float:
    return float(np.median([message.recorded - message.stamp for message in messages]))


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9
