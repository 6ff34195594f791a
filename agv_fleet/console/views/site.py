"""The site."""

import io
from collections.abc import Collection

import numpy as np
from PIL import Image

from agv_core.grid import FREE, OCCUPIED, OccupancyGrid
from agv_core.site import Site
from agv_fleet.console.views import Json
from agv_swarm.roadmap import Roadmap

LARGEST_PICTURE = 4096  # pixels a side, which a tablet can still draw
PALETTE = (255, 255, 255, 226, 232, 240, 148, 163, 184)  # free, unknown, occupied


def site_view(roadmap: Roadmap, closed: Collection[tuple[str, ...]]) -> Json:
    site, vehicle = roadmap.site, roadmap.vehicle
    return {
        "digest": roadmap.digest,
        "map": {"size": site.grid.size, "origin": site.grid.origin._asdict()},
        "vehicle": {"length": vehicle.length, "width": vehicle.width},
        "lanes": lane_views(site, closed),
        "stations": station_views(site),
    }


def station_views(site: Site) -> list[Json]:
    return [{"name": name, "kind": it.kind, "position": site.nodes[it.node]} for name, it in site.stations.items()]


def lane_views(site: Site, closed: Collection[tuple[str, ...]]) -> list[Json]:
    return [
        {
            "start": lane.start,
            "end": lane.end,
            "path": [site.nodes[lane.start], site.nodes[lane.end]],
            "one_way": lane.one_way,
            "zone": lane.zone,
            "closed": tuple(sorted(lane[:2])) in closed,
        }
        for lane in site.lanes
    ]


def map_picture(grid: OccupancyGrid) -> bytes:
    cells = grid.cells[::-1]
    picture = Image.fromarray((cells != FREE).astype(np.uint8) + (cells == OCCUPIED))
    picture.putpalette(PALETTE)
    picture.thumbnail((LARGEST_PICTURE, LARGEST_PICTURE))
    picture.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()
