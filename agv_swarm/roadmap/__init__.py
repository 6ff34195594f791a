"""A site as traffic sees it: stops, moves, and which of them exclude each other."""

from agv_swarm.roadmap.compiler import compile_roadmap
from agv_swarm.roadmap.roadmap import Move, Roadmap

__all__ = ["Move", "Roadmap", "compile_roadmap"]
