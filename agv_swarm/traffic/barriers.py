"""The lanes that an operator has closed. No robot enters one, though one that is on it drives off."""

from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse import csgraph

from agv_swarm.roadmap import Roadmap

ON_LANE = 0.005  # m to either side
OVERLAP = 0.03  # m along a lane, which is more than a move that only crosses it has


class Barriers:
    def __init__(self, roadmap: Roadmap, lanes: Iterable[tuple[str, ...]] = ()) -> None:
        """Lanes are pairs of nodes. Those that this version of the site lacks are left out."""
        self.lanes = frozenset(lanes)
        self.moves = frozenset(move for ends in self.lanes for move in _moves_along(roadmap, ends))
        self._roadmap = roadmap
        self._parts = _parts(roadmap, self.moves) if self.moves else np.zeros(len(roadmap.stops), int)
        self._beyond = cache(self._stations_beyond)

    def ways_off(self, frontier: int) -> set[int]:
        """The closed moves that a robot may drive from here. One that is at a dead end stays there."""
        roadmap, ways, edge = self._roadmap, set[int](), [frontier]
        while edge and self.moves:
            stop = edge.pop()
            exits = [move for move in roadmap.exits(stop) if roadmap.open_places[move]]
            if self.moves.issuperset(exits) and len(roadmap.adjacent[stop]) > 1:
                edge += [roadmap.moves[move].end for move in exits if move not in ways]
                ways.update(exits)
        return ways

    def stations_cut_off(self, frontier: int) -> frozenset[int]:
        """The stops of the stations that a robot here cannot get to."""
        if not self.moves:
            return frozenset()
        ends = [frontier, *(self._roadmap.moves[move].end for move in self.ways_off(frontier))]
        return self._beyond(frozenset(self._parts[ends].tolist()))

    def _stations_beyond(self, parts: frozenset[int]) -> frozenset[int]:
        return frozenset(stop for stop in self._roadmap.stations.values() if self._parts[stop] not in parts)


def _moves_along(roadmap: Roadmap, ends: tuple[str, ...]) -> list[int]:
    nodes = roadmap.site.nodes
    if not any({lane.start, lane.end} == set(ends) for lane in roadmap.site.lanes):
        return []
    lane = shapely.LineString([nodes[end] for end in ends])
    strip = lane.buffer(ON_LANE, cap_style="flat")
    near = roadmap.moves_near(lane.centroid.coords[0], lane.length / 2)
    least = min(OVERLAP, lane.length / 2)
    return [move for move in near if strip.intersection(shapely.LineString(roadmap.moves[move].path)).length > least]


def _parts(roadmap: Roadmap, closed: Collection[int]) -> np.ndarray:
    """Direction does not count, since one-way lanes are driven both ways where a closure calls for it."""
    network, count = roadmap.network, len(roadmap.stops)
    usable = roadmap.open_places.copy()
    usable[list(closed)] = False
    links = sparse.csr_array((usable[usable], (network.starts[usable], network.ends[usable])), (count, count))
    return csgraph.connected_components(links, directed=False)[1]
