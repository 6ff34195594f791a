"""Recorded runs: reading them, and writing what is made of them."""

from pathlib import Path

from agv_core.errors import InputError
from agv_fleet.logs.carmen import read_carmen
from agv_fleet.logs.log import Log, Topics

__all__ = ["Log", "Topics", "read_log"]

BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def read_log(path: Path, topics: Topics | None = None) -> Log:
    """A ROS 1 or ROS 2 bag, or else a CARMEN log."""
    if path.name == "metadata.yaml":
        path = path.parent
    if not (path.is_dir() or path.suffix in BAG_SUFFIXES):
        return read_carmen(path).checked()
    try:
        from agv_fleet.logs.bags import read_bag
    except ModuleNotFoundError as error:
        raise InputError(f"reading a bag needs `pip install rosbags` ({error})", path) from None
    return read_bag(path, topics or Topics()).checked()
