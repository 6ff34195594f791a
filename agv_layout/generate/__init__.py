"""From an occupancy map to lanes, stations and bays."""

from agv_layout.generate.generator import generate_site

__all__ = ["generate_site"]
