"""Runs of keyframes, short enough to be taken as rigid. A submap is named by its first keyframe, and in its frame."""

from collections.abc import Sequence

import numpy as np

from agv_core.geometry import Floats, Ints
from agv_nav.slam.filter import Keyframe
from agv_nav.slam.maps import SurfelMaps
from agv_nav.slam.poses import compose, relative
from agv_nav.slam.tracker import SUBMAP_KEYFRAMES


def build(keyframes: Sequence[Keyframe], path: Floats, first: int) -> SurfelMaps:
    submap = SurfelMaps()
    for pose, keyframe in members(keyframes, path, first):
        submap.insert(pose[None], keyframe.surfels)
    return submap


def members(keyframes: Sequence[Keyframe], path: Floats, first: int) -> list[tuple[Floats, Keyframe]]:
    span = slice(first, first + SUBMAP_KEYFRAMES)
    return list(zip(relative(path[first], path[span]), keyframes[span], strict=True))


def holding(keyframes: Ints) -> list[int]:
    """The submaps that these keyframes are in, in the same order and without repeats."""
    return list(dict.fromkeys((keyframes - keyframes % SUBMAP_KEYFRAMES).tolist()))


def mapped(keyframes: Sequence[Keyframe]) -> Ints:
    """The keyframes that are not revisits. Their number is bounded by the area, however long the log."""
    return np.flatnonzero([keyframe.outline is not None for keyframe in keyframes])


def middles(keyframes: Sequence[Keyframe], path: Floats) -> Floats:
    """The middle of what each keyframe sees, as (x, y) on the map."""
    return compose(path, np.array([(*keyframe.surfels[:, :2].mean(axis=0), 0.0) for keyframe in keyframes]))[:, :2]
