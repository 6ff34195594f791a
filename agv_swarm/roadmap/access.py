"""The places that are open to one kind of vehicle, where a fleet's vehicles differ in size or capabilities."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from agv_core.ports import LANE_MARGIN
from agv_core.site import Site
from agv_core.vehicle import Size
from agv_swarm.roadmap.footprints import Piece, outlines
from agv_swarm.roadmap.search import Network

Mask = NDArray[np.bool_]  # by place


class Access:
    def __init__(
        self,
        site: Site,
        network: Network,
        stations: Collection[int],
        areas: Sequence[Sequence[Piece]],
        needs: Sequence[frozenset[str]],
    ) -> None:
        """`areas` and `needs` go by place."""
        self._network = network
        self._stations = list(stations)
        self._needs = {place: wanted for place, wanted in enumerate(needs) if wanted}
        self._tight: list[tuple[int, Piece]] = []  # all that is too narrow for the largest vehicle
        self._walls = np.empty(0, object)  # beside those
        if site.largest_vehicle:
            pieces = [(place, piece) for place, area in enumerate(areas) for piece in area]
            walls = shapely.points(site.grid.walls)
            near, hit = _too_near(walls, [piece for _, piece in pieces], site.largest_vehicle)
            self._tight, self._walls = [pieces[i] for i in np.unique(hit)], walls[np.unique(near)]
        self.open_to = lru_cache(64)(self._open_to)
        """Those that it fits, and can both get to and leave."""

    def _open_to(self, size: Size, capabilities: tuple[str, ...]) -> Mask:
        network, stops = self._network, len(self._network.rounded)
        is_open = np.ones(len(network.ends), bool)
        is_open[[place for place, wanted in self._needs.items() if not wanted.issubset(capabilities)]] = False
        if self._tight:
            _, hit = _too_near(self._walls, [piece for _, piece in self._tight], size)
            is_open[[self._tight[i][0] for i in hit]] = False
        usable = is_open & ~network.wrong_way
        links = sparse.csr_array((usable[usable], (network.starts[usable], network.ends[usable])), (stops, stops))
        _, parts = csgraph.connected_components(links, connection="strong")
        served = parts == np.bincount(parts[self._stations], weights=is_open[self._stations]).argmax()
        return is_open & served[network.starts] & served[network.ends]


def _too_near(walls: np.ndarray, pieces: Sequence[Piece], size: Size) -> np.ndarray:
    """Pairs of a wall and a piece, as two rows."""
    return shapely.STRtree(outlines(pieces, size)).query(walls, "dwithin", LANE_MARGIN)
