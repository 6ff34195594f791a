"""The file that mapping resumes from: a NumPy archive of the map's views, and where the robot ended."""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agv_core.errors import InputError
from agv_core.geometry import Floats, Pose
from agv_nav.slam import View
from agv_nav.slam.survey import MAX_SPAN

VERSION = 1
FILE_NAME = "state.npz"
MAX_BYTES = 1_000_000_000  # unpacked
MAX_REACH = 100.0  # m from the robot to anything in a view


class State(NamedTuple):
    views: list[View]
    end: Pose


def write_state(state: State, file: Path) -> None:
    poses, outlines = zip(*state.views, strict=True)
    # A run may resume from the very file that it writes, which must survive if that run is stopped.
    draft = file.with_suffix(".partial.npz")
    points, sizes = np.vstack(outlines).astype(np.float32), [len(outline) for outline in outlines]
    np.savez(draft, version=VERSION, end=state.end, poses=poses, sizes=sizes, points=points)
    draft.replace(file)


def read_state(path: Path) -> State:
    """From the file, or from the folder that holds it."""
    file = path / FILE_NAME if path.is_dir() else path
    try:
        return _unpack(file)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"not a state saved by `agv map`, or a damaged one ({error})", file) from None


def _unpack(file: Path) -> State:
    with zipfile.ZipFile(file) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES // 1_000_000} MB", file)
    with np.load(file) as archive:
        if (version := int(archive["version"])) != VERSION:
            raise InputError(f"a state of version {version}; this release reads version {VERSION}", file)
        poses, points = archive["poses"].astype(float), archive["points"].astype(float)
        sizes, end = archive["sizes"], archive["end"].astype(float)
    if poses.shape != (len(sizes), 3) or points.shape != (sizes.sum(), 2) or end.shape != (3,) or sizes.min() < 1:
        raise ValueError("its arrays do not fit together")
    if not _within_limits(np.vstack([poses, end]), points):
        raise ValueError("its numbers are out of range")
    outlines = np.split(np.ascontiguousarray(points), np.cumsum(sizes)[:-1])
    views = [View(Pose(*pose), outline) for pose, outline in zip(poses.tolist(), outlines, strict=True)]
    return State(views, Pose(*end.tolist()))


def _within_limits(poses: Floats, points: Floats) -> bool:
    return bool(np.isfinite(poses).all() and np.ptp(poses, axis=0).max() <= MAX_SPAN and abs(points).max() <= MAX_REACH)
