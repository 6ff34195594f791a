"""SLAM on a live robot, alone or in a fleet that makes one map together."""

from agv_nav.atlas.explorer import Explorer

__all__ = ["Explorer"]
