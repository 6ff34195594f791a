"""One process, and the command line that starts a ROS node."""

import json
import os
import re
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from agv_core.errors import InputError

LOOPBACK_PROFILE = str(Path(__file__).with_name("loopback.xml"))
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # up to Jazzy, and after
IS_FAST_DDS = "fastrtps" in (os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp")
ON_THIS_HOST = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT" if IS_FAST_DDS else "LOCALHOST",  # the default is the profile
    **dict.fromkeys(PROFILE_VARIABLES, LOOPBACK_PROFILE),
    "OPENBLAS_NUM_THREADS": "1",  # the matrices are tiny, and idle BLAS threads spin
}
ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


class Process(NamedTuple):
    name: str
    command: list[str]
    environment: Mapping[str, str] = ON_THIS_HOST  # on top of the caller's

    def with_environment(self, more: Mapping[str, str]) -> "Process":
        return self._replace(environment={**self.environment, **more})


def require_ros() -> None:
    if not find_spec("rclpy"):
        raise InputError("this needs ROS 2: source an installation, or `make setup-ros` and use .envs/kilted/bin/agv")


def node(module: str, namespace: str = "", params: Path | None = None, /, **parameters: object) -> Process:
    """One of agv_fleet.ros. Parameters that are not None override those in the file."""
    require_ros()
    command = [sys.executable, "-m", f"agv_fleet.ros.{module}", *ros_arguments(namespace)]
    if params:
        command += ["--params-file", str(params)]
    for name, value in parameters.items():
        if value is not None:  # JSON is YAML in which a name such as 007 stays text
            command += ["--param", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    return Process(f"{namespace}/{module}".strip("/"), command)


def ros_arguments(namespace: str) -> list[str]:
    """Each robot has a TF tree of its own, so all can use the frames' usual names."""
    if (name := namespace.strip("/")) and not ROS_NAME.fullmatch(name):
        raise InputError(f"{namespace!r} cannot be a ROS namespace: use letters, digits and _, with no digit first")
    remaps = f"__ns:=/{name}", "/tf:=tf", "/tf_static:=tf_static"
    quiet = "--log-level", "rmw_fastrtps_shared_cpp:=error"  # or it warns of the profile variable that Jazzy needs
    return ["--ros-args", *quiet, *(word for remap in remaps for word in ("--remap", remap))]
