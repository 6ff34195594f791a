"""Chooses a working robot's localiser."""

from collections.abc import Iterable

import numpy as np

from agv_core.blob import Blob
from agv_core.geometry import Pose
from agv_core.grid import OccupancyGrid
from agv_core.vehicle import Vehicle
from agv_nav.atlas import Explorer
from agv_nav.company import Company
from agv_nav.localiser import MapKeeper
from agv_nav.mcl.upkeep import Upkeep


def map_keeper(
    grid: OccupancyGrid | None,
    vehicle: Vehicle,
    start: Pose | None,
    rng: np.random.Generator,
    known: Iterable[Blob] = (),
    *,
    doubtful: bool = False,
) -> MapKeeper:
    """It keeps the given map current, or builds one. `known` is from its disk, as is a start that is `doubtful`."""
    if grid is None:
        return Explorer(start, rng, Company(vehicle), known)
    return Upkeep(grid, start, rng, Company(vehicle), known, doubtful=doubtful)
