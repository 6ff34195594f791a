"""Where the other robots have lately been, so that they can be left out of the map."""

from collections import deque
from collections.abc import Mapping

import numpy as np
import shapely
from numpy.typing import NDArray

from agv_core.geometry import Floats, Point
from agv_core.ports import LANE_MARGIN
from agv_core.vehicle import Vehicle

NEWS_TAKES = 3.0  # s after a scan, by which the robots in it have told where they were
MEMORY = 2 * NEWS_TAKES


class Company:
    """The others are taken to be of this vehicle's size."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._reach = vehicle.radius + LANE_MARGIN
        self._reports: deque[tuple[float, Mapping[str, Point]]] = deque()

    def note(self, now: float, robots: Mapping[str, Point]) -> None:
        """Call about twice a second."""
        self._reports.append((now, robots))
        while now - self._reports[0][0] > MEMORY:
            self._reports.popleft()

    def covers(self, points: Floats) -> NDArray[np.bool_]:
        """For each point of the map's frame, whether a robot has lately stood or driven there."""
        tracks: dict[str, list[Point]] = {}
        for _, robots in self._reports:
            for name, point in robots.items():
                tracks.setdefault(name, [point]).append(point)
        swept = shapely.union_all(shapely.buffer([*map(shapely.LineString, tracks.values())], self._reach))
        return shapely.contains_xy(swept, *points.T)
