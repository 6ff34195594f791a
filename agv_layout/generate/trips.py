"""Trips between every two of the given stations, as a measure of what a change to the lanes is worth."""

import math
from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from agv_core.geometry import Point
from agv_swarm.roadmap.lanes import SLIGHT_BEND

MOST_STATIONS = 30  # whose trips stand for all
MOST_EFFORT = 50_000  # stations times nodes
TURN = 2.0  # m that a robot could have driven in the time that it loses at a corner


def cost_of_trips(lanes: nx.DiGraph, stations: Sequence[Point]) -> float:
    """In metres, with turns counted. So the search goes from edge to edge, and not from node to node."""
    numbers = {point: number for number, point in enumerate(lanes)}
    sample = np.clip(MOST_EFFORT // len(numbers), 4, MOST_STATIONS)
    ends = [numbers[station] for station in stations[:: math.ceil(len(stations) / sample)]]
    tails, heads = np.array([(numbers[start], numbers[end]) for start, end in lanes.edges]).T
    points = np.array(lanes) @ (1, 1j)
    steps, edges = points[heads] - points[tails], np.arange(len(tails))

    arrives, leaves = (sparse.csr_matrix((np.ones(len(edges)), (edges, nodes))) for nodes in (heads, tails))
    before, after = (arrives @ leaves.T).nonzero()
    costs = abs(steps[after]) + TURN * (abs(np.angle(steps[after] / steps[before])) > SLIGHT_BEND)
    links = sparse.csr_matrix((costs, (before, after)), (len(edges),) * 2)
    # A robot may have come to its station by any lane, and starts facing that way.
    reached = (csgraph.dijkstra(links, indices=edges[heads == start], min_only=True) for start in ends)
    return float(sum(totals[heads == end].min() for totals in reached for end in ends))
