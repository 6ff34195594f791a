"""The parameters of a robot's nodes, and how a table of them is declared."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar, get_type_hints
from urllib.parse import quote

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.node import Node

from agv_core.errors import InputError, unknown
from agv_core.files.maps import read_map
from agv_core.files.sites import read_site
from agv_core.files.text import parse_number
from agv_core.files.vehicles import read_vehicle
from agv_core.geometry import Pose
from agv_core.grid import OccupancyGrid
from agv_core.order import MAX_NAME_BYTES
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_fleet.processes.process import ROS_NAME
from agv_fleet.rule_files import read_rules
from agv_nav.fuzzy.rules import DEFAULT, RuleBase

Table = TypeVar("Table")

SENSING = ("lidar", "slam", "ideal")
MAX_DOMAIN = 232
TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number with a decimal point", str: "text"}


@dataclass(frozen=True)
class RobotParameters:
    name: Annotated[str, "The robot's name in the fleet"] = ""
    store: Annotated[str, "The robot's SQLite file; by default ~/.local/state/agv_fleet/NAME.db"] = ""
    site: Annotated[str, "The site file"] = ""
    vehicle: Annotated[str, "The vehicle's description"] = ""
    seed: Annotated[int, "Of the random generator; -1 draws one"] = -1

    def read_site(self) -> Site:
        return read_site(_required(self.site, "site"))

    def read_vehicle(self) -> Vehicle:
        return read_vehicle(_required(self.vehicle, "vehicle"))

    @property
    def robot_name(self) -> str:
        if not 0 < len(self.name.encode()) <= MAX_NAME_BYTES:
            raise InputError(f"takes 1 to {MAX_NAME_BYTES} bytes", place="parameter 'name'")
        return self.name

    @property
    def store_file(self) -> Path:
        return Path(self.store or f"~/.local/state/agv_fleet/{quote(self.robot_name, safe='')}.db").expanduser()

    @property
    def entropy(self) -> int | None:
        return None if self.seed < 0 else self.seed


@dataclass(frozen=True)
class NavigationParameters(RobotParameters):
    sensing: Annotated[str, "lidar: localise on a map; slam: build one; ideal: trust odom, and use no scans"] = "lidar"
    map: Annotated[str, "A map_server YAML file, in place of the site's map"] = ""
    start: Annotated[str, "A station, or 'x y yaw'. Without it, the saved pose is checked"] = ""
    scans: Annotated[tuple[str, ...], "LaserScan topics. Each scan of the first is answered by a command"] = ("scan",)
    sonars: Annotated[tuple[str, ...], "Range topics"] = ()
    rules: Annotated[str, "A file of fuzzy rules, in place of the built-in ones"] = ""
    base_frame: Annotated[str, "The frame at the middle of the vehicle"] = "base_link"
    standstill: Annotated[float, "The m/s and rad/s on odom below which the vehicle is standing"] = 0.003
    stamped_cmd_vel: Annotated[bool, "TwistStamped on cmd_vel, or else Twist"] = True
    share_cmd_vel: Annotated[bool, "Leave cmd_vel to a joystick while standing"] = False
    map_out: Annotated[str, "The file that save_map writes"] = "map.yaml"

    def __post_init__(self) -> None:
        if self.sensing not in SENSING:
            raise InputError(unknown("sensing", self.sensing, SENSING), place="parameter 'sensing'")
        if not self.scans:
            raise InputError("name at least one topic", place="parameter 'scans'")
        for name in ("scans", "sonars"):
            if bad := [topic for topic in getattr(self, name) if not ROS_NAME.fullmatch(topic)]:
                raise InputError(f"{bad[0]!r} cannot be a topic's name", place=f"parameter {name!r}")

    @property
    def map_store_file(self) -> Path | None:
        """Beside the swarm's store. A node with neither `name` nor `store` remembers nothing."""
        return Path(f"{self.store_file}.map") if self.name or self.store else None

    def read_rules(self) -> RuleBase:
        return read_rules(Path(self.rules).expanduser()) if self.rules else DEFAULT

    def read_map(self) -> OccupancyGrid:
        if not self.map and not self.site:
            raise InputError("localisation needs a map: set parameter 'site' or 'map', or set 'sensing' to slam")
        return read_map(Path(self.map).expanduser()) if self.map else self.read_site().grid

    def starting_pose(self) -> Pose | None:
        words = self.start.replace(",", " ").split()
        if not words:
            return None
        site = self.read_site() if self.site else None
        if site and self.start in site.stations:
            return site.starting_pose(self.start)
        if len(words) != 3:
            cause = unknown("station", self.start, site.stations) if site else "expected 'x y yaw'"
            raise InputError(cause, place="parameter 'start'")
        try:
            return Pose(*(parse_number(word, -1e7, 1e7) for word in words))
        except InputError as error:
            raise InputError(str(error), place="parameter 'start'") from None


@dataclass(frozen=True)
class SwarmParameters(RobotParameters):
    key: Annotated[str, "The file that holds the fleet key"] = ""
    mesh_domain: Annotated[int, "The ROS domain that /mesh has to itself. It must differ from ROS_DOMAIN_ID"] = 77
    mesh_on_network: Annotated[bool, "False keeps /mesh on this host"] = True

    def domain_apart_from(self, node: Node) -> int:
        if not 0 <= self.mesh_domain <= MAX_DOMAIN or self.mesh_domain == node.context.get_domain_id():
            cause = f"must differ from ROS_DOMAIN_ID, and be from 0 to {MAX_DOMAIN}"
            raise InputError(cause, place="parameter 'mesh_domain'")
        return self.mesh_domain

    @property
    def key_file(self) -> Path:
        if not self.key:
            raise InputError("a robot needs the fleet key: set parameter 'key' to a file from `agv keygen`")
        return Path(self.key).expanduser()


def declare(node: Node, table: type[Table]) -> Table:
    """Declare the dataclass's fields as read-only parameters, and fill it with their values."""
    hints = get_type_hints(table, include_extras=True)
    return table(
        **{name: _declare(node, name, getattr(table, name), *hint.__metadata__) for name, hint in hints.items()}
    )


def _declare(node: Node, name: str, default: object, description: str) -> object:
    is_list = isinstance(default, tuple)
    if not node.has_parameter(name):
        descriptor = ParameterDescriptor(description=description, read_only=True)
        try:
            # ROS cannot tell the type of an empty list, so one empty name stands for it.
            node.declare_parameter(name, [*default] or [""] if isinstance(default, tuple) else default, descriptor)
        except InvalidParameterTypeException:
            wanted = "a list of names" if is_list else TYPE_NAMES[type(default)]
            raise InputError(f"expected {wanted}", place=f"parameter {name!r}") from None
    value = node.get_parameter(name).value
    return tuple(filter(None, value)) if is_list else value


def _required(value: str, name: str) -> Path:
    if not value:
        raise InputError(f"parameter {name!r} is not set")
    return Path(value).expanduser()
