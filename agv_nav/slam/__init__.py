"""Rao-Blackwellized particle-filter SLAM. docs/mapping.md follows a scan through it."""

from agv_nav.slam.filter import ParticleSlam, compile_kernels
from agv_nav.slam.settings import SlamSettings
from agv_nav.slam.views import View

__all__ = ["ParticleSlam", "SlamSettings", "View", "compile_kernels"]
