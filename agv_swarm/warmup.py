"""Compile the swarm's kernels before a robot needs them: a first call can take seconds."""

import numpy as np

from agv_swarm.allocation.colony import Colony
from agv_swarm.allocation.plans import Problem
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic import routing


def compile_kernels(roadmap: Roadmap) -> None:
    routing.compile_kernels(roadmap)
    problem = Problem(np.ones((3, 2), np.int64), np.ones(2, np.int64))
    Colony(np.random.default_rng(0)).search(problem, robots=[0], orders=[0, 1], heard=())
