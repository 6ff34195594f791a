"""A few views from one stretch of a drive, taken as rigid, and the compact form in which robots trade them."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agv_core.blob import MAP_PREFIX, Blob
from agv_core.errors import InputError
from agv_core.geometry import Floats, Pose
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.surfels import Surfels
from agv_nav.slam.views import View

PREFIX = f"{MAP_PREFIX}submap/1/"  # with the number of the format
MOST_VIEWS = 8
MOST_RETURNS = 720  # in a view
MAX_SPAN = 100.0  # m from the first view to any other
UNITS = np.array([0.01, math.tau / 2**16])  # of a return's range and bearing
HEAD = np.dtype([("pose", "<f8", 3), ("scanner", "<f4", 2), ("returns", "<u2")])


@dataclass(frozen=True, eq=False)
class Submap:
    author: int  # tells one run of one robot from the others
    claimed: Pose  # where its author took its frame to lie on the map
    views: list[View]  # in that frame

    @cached_property
    def surfels(self) -> Surfels:
        return SurfelMaps.of_views(self.views).surfels()

    @cached_property
    def middle(self) -> Floats:
        return self.claimed.transform(np.array([pose.point for pose, _ in self.views])).mean(axis=0)

    def views_at(self, origin: Pose) -> list[View]:
        return [View(origin.compose(pose), outline) for pose, outline in self.views]


def encode(author: int, views: Sequence[View]) -> Blob:
    """The views are in the map's frame. Neighbouring returns differ little, so their differences compress well."""
    returns = [(outline[1:] - outline[0])[:: len(outline) // (MOST_RETURNS + 2) + 1] for _, outline in views]
    heads = np.array([(pose, outline[0], len(it)) for (pose, outline), it in zip(views, returns, strict=True)], HEAD)
    x, y = np.vstack(returns).T
    steps = np.diff(np.rint(np.array([np.hypot(x, y), np.arctan2(y, x)]) / UNITS[:, None]).astype(int), prepend=0)
    planes = steps.astype("<i2").reshape(-1, 1).view(np.uint8).T
    body = zlib.compress(author.to_bytes(4) + bytes([len(views)]) + heads.tobytes() + planes.tobytes())
    return Blob(f"{PREFIX}{Blob('', 0, body).digest:016x}", 1, body)


def decode(blob: Blob) -> Submap:
    try:
        return _unpack(zlib.decompressobj().decompress(blob.body, 5 + MOST_VIEWS * (HEAD.itemsize + 8 * MOST_RETURNS)))
    except (ValueError, IndexError, zlib.error) as error:
        raise InputError(f"{blob.name} is not a submap: {error}") from None


def _unpack(data: bytes) -> Submap:
    heads = np.frombuffer(data, HEAD, data[4], 5)
    planes = np.frombuffer(data, np.uint8, offset=5 + heads.nbytes).reshape(2, 2 * int(heads["returns"].sum()))
    steps = planes.T.copy().view("<u2").reshape(2, -1)
    ranges, bearings = np.cumsum(steps, axis=1, dtype=np.uint16) * UNITS[:, None]
    points = np.column_stack([ranges * np.cos(bearings), ranges * np.sin(bearings)])
    if not np.abs([*(heads["pose"] - heads["pose"][0]).ravel(), *heads["scanner"].ravel(), *ranges]).max() <= MAX_SPAN:
        raise ValueError("its numbers are out of range")
    poses, parts = [Pose(*pose) for pose in heads["pose"].tolist()], np.split(points, np.cumsum(heads["returns"])[:-1])
    outlines = (np.vstack([(0, 0), part]) + scanner for part, scanner in zip(parts, heads["scanner"], strict=True))
    views = [View(poses[0].relative(pose), outline) for pose, outline in zip(poses, outlines, strict=True)]
    return Submap(int.from_bytes(data[:4]), poses[0], views)
