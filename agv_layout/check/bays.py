"""Bays: stations at which robots can all stand at once, and be in nobody's way.

With a robot in each, every load station can still be reached from every other, and each of those robots can come and
go without another moving. The literature on multi-robot planning calls such a site *well formed*.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from agv_core.geometry import Ints
from agv_core.site import StationKind
from agv_swarm.roadmap import Roadmap


def find_bays(roadmap: Roadmap) -> list[str]:
    """As many parking places and chargers as can be bays together. Those at the ends of spurs are tried first."""
    candidates = [name for name, kind in _open_stations(roadmap).items() if kind is not StationKind.LOAD]
    candidates.sort(key=lambda name: len(roadmap.adjacent[roadmap.stations[name]]) > 1)
    floor = _Floor(roadmap)

    def admitted(names: list[str]) -> list[str]:
        """Most sites take them all at the first try. Halving finds the odd one out in few more."""
        if floor.park([roadmap.stations[name] for name in names]):
            return names
        half = len(names) // 2
        return admitted(names[:half]) + admitted(names[half:]) if half else []

    return admitted(candidates) if candidates else []


def can_change_places(roadmap: Roadmap, bays: Sequence[str]) -> bool:
    """Whether robots that fill the bays have somewhere else to let one another by: a loop, or a further dead end."""
    stops = {roadmap.stations[name] for name in bays}
    if any(len(beside) == 1 and stop not in stops for stop, beside in enumerate(roadmap.adjacent)):
        return True
    return sum(map(len, roadmap.adjacent)) // 2 >= len(roadmap.stops)


def _open_stations(roadmap: Roadmap) -> dict[str, StationKind]:
    stations = roadmap.site.stations
    return {name: stations[name].kind for name, stop in roadmap.stations.items() if roadmap.open_places[stop]}


class _Floor:
    """The roadmap, filling up with parked robots."""

    def __init__(self, roadmap: Roadmap) -> None:
        self._roadmap = roadmap
        self._loads = [
            roadmap.stations[name] for name, kind in _open_stations(roadmap).items() if kind is StationKind.LOAD
        ]
        self._parked: list[int] = []
        self._blockers = np.zeros(len(roadmap.places), np.int64)  # for each place, how many parked robots rule it out
        self._is_move = ~roadmap.network.barred
        self._is_move[: len(roadmap.stops)] = False

    def park(self, stops: list[int]) -> bool:
        """Add robots at these stops, unless that would leave any robot in the way."""
        parked, blockers = self._parked + stops, self._blockers.copy()
        np.add.at(blockers, [place for stop in stops for place in self._roadmap.conflicts(stop)], 1)
        if blockers[self._loads].any() or (blockers[parked] > 1).any():
            return False
        open_floor = self._open_floor(self._is_move & (blockers == 0), parked)
        if not open_floor[self._loads].all():
            return False
        # A move to or from a bay that only one robot blocks is blocked by that bay's own.
        starts, ends = self._roadmap.network.starts, self._roadmap.network.ends
        is_own = self._is_move & (blockers == 1)
        next_to_it = np.intersect1d(starts[is_own & open_floor[ends]], ends[is_own & open_floor[starts]])
        if not all(self._is_joined(bay, blockers, open_floor) for bay in np.setdiff1d(parked, next_to_it).tolist()):
            return False
        self._parked, self._blockers = parked, blockers
        return True

    def _open_floor(self, is_free: NDArray[np.bool_], parked: list[int]) -> NDArray[np.bool_]:
        """The stops from which the free moves lead to a load station and back."""
        parts = self._parts(is_free)
        hub = parts[self._loads[0]] if self._loads else np.bincount(np.delete(parts, parked), minlength=1).argmax()
        return parts == hub

    def _is_joined(self, bay: int, blockers: Ints, open_floor: NDArray[np.bool_]) -> bool:
        usable, own = blockers == 0, list(self._roadmap.conflicts(bay))
        usable[own] = blockers[own] == 1
        parts = self._parts(usable & self._is_move)
        return bool(open_floor[parts == parts[bay]].any())

    def _parts(self, chosen: NDArray[np.bool_]) -> Ints:
        """A number for each stop, the same for those that the chosen moves join both ways."""
        network, count = self._roadmap.network, len(self._roadmap.stops)
        links = sparse.csr_array((chosen[chosen], (network.starts[chosen], network.ends[chosen])), (count, count))
        return csgraph.connected_components(links, connection="strong")[1]
