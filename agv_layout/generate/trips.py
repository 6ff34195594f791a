"""Trips between every two of the given stations, as a measure of what a change to the lanes is worth.

Costs are in metres, with turns counted. So the search goes from edge to edge, and not from node to node.
"""

import math
from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from agv_core.geometry import Floats, Ints, Point
from agv_swarm.roadmap.lanes import SLIGHT_BEND

MOST_STATIONS = 30  # whose trips stand for all
MOST_EFFORT = 100_000  # stations times nodes
LEAST_GAIN = 0.0015  # of the cost of all trips, for which a change is made
TURN = 2.0  # m that a robot could have driven in the time that it loses at a corner


class Trips:
    def __init__(self, lanes: nx.Graph, stations: Sequence[Point]) -> None:
        """For the lanes as they are now, and at least two different stations."""
        numbers = {point: number for number, point in enumerate(lanes)}
        sample = np.clip(MOST_EFFORT // len(numbers), 4, MOST_STATIONS)
        self.points = np.array(lanes)
        self.ends = np.array([numbers[station] for station in stations[:: math.ceil(len(stations) / sample)]])

        tails, heads = np.array([(numbers[start], numbers[end]) for start in lanes for end in lanes[start]]).T
        steps = (self.points[heads] - self.points[tails]) @ (1, 1j)
        # A trip starts on an edge of its own, which has no heading and ends at the station.
        heads, starts = np.concatenate([heads, self.ends]), len(steps) + np.arange(len(self.ends))
        self._headings = np.concatenate([np.angle(steps), np.full(len(starts), np.nan)])
        self._entrances = _grouped(heads, len(numbers))
        before = self._entrances[tails]
        costs = abs(steps)[:, None] + _turns(self._headings[before], np.angle(steps)[:, None])
        after, slots = np.nonzero(before >= 0)
        links = sparse.csr_matrix((costs[after, slots], (before[after, slots], after)), (len(heads) + 1,) * 2)
        self._costs = csgraph.dijkstra(links, indices=starts)  # the last column, which -1 picks, is never reached
        self.between = self.to(self.ends)

    def to(self, nodes: Ints, headings: Floats | float = math.nan) -> Floats:
        """From each of `ends` to each of the nodes, and to face that way there if a heading is given."""
        entrances = self._entrances[nodes]
        return (self._costs[:, entrances] + _turns(self._headings[entrances], np.c_[headings])).min(axis=2)


def _turns(before: Floats, after: Floats) -> Floats:
    return np.where(np.cos(after - before) < math.cos(SLIGHT_BEND), TURN, 0.0)


def _grouped(keys: Ints, count: int) -> Ints:
    """For each key from 0, a row of the places at which it stands, padded with -1."""
    order = np.argsort(keys, kind="stable")
    slots = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    table = np.full((count, slots.max() + 1), -1)
    table[keys[order], slots] = order
    return table
