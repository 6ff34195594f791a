"""Travel times to the stations that have been asked about, as one table for the kernels."""

from functools import lru_cache

import numpy as np

from agv_core.site import StationKind
from agv_swarm.roadmap import Roadmap
from agv_swarm.roadmap.search import times_to

LONGEST = 10**7  # tenths of a second
MOST_TIMES = 100_000_000  # in the table, give or take one round's


class Travel:
    """In whole tenths of a second, on an empty floor. Where our vehicle has no way, those of one that has."""

    def __init__(self, roadmap: Roadmap) -> None:
        self.table = np.empty((16, len(roadmap.stops)), np.int32)  # [row of a goal, stop]
        self.edition = 0
        self.longest: dict[int, int] = {}  # from any station to each goal
        stations = roadmap.site.stations.items()
        chargers = {roadmap.stations[name] for name, station in stations if station.kind is StationKind.CHARGER}
        self.chargers = sorted(stop for stop in chargers if roadmap.open_places[stop])
        self._roadmap = roadmap
        self._stations = np.array(list(roadmap.stations.values()))
        self._rows: dict[int, int] = {}

    def make_room(self) -> None:
        """Start a table that is full afresh. Rows from an earlier `edition` then mean nothing."""
        if len(self._rows) * self.table.shape[1] > MOST_TIMES:
            self._rows, self.edition = {}, self.edition + 1

    def row(self, goal: int) -> int:
        """This may replace `table` with a larger one."""
        if goal not in self._rows:
            row = self._rows[goal] = len(self._rows)
            if row == len(self.table):
                self.table = np.concatenate([self.table, np.empty_like(self.table[: row // 2])])
            times = times_to(self._roadmap.network, goal)
            if np.isinf(times).any():
                times = np.where(np.isinf(times), times_to(self._roadmap.all_lanes, goal), times)
            self.table[row] = np.rint(np.minimum(10 * times, LONGEST))
            self.longest[goal] = int(self.table[row, self._stations].max())
        return self._rows[goal]

    def between(self, start: int, goal: int) -> int:
        row = self.row(goal)
        return int(self.table[row, start])

    def work(self, pickup: int, dropoff: int) -> int:
        """From getting to the one to leaving the other."""
        return self.between(pickup, dropoff) + round(20 * self._roadmap.visit_time)

    def to_charger(self, start: int) -> int:
        return min((self.between(start, charger) for charger in self.chargers), default=0)


travel_on = lru_cache(maxsize=8)(Travel)
"""The table depends on the roadmap alone, so whatever shares one may share the other."""
