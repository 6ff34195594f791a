"""Operations that only look."""

import asyncio
import json
import time

from aiohttp import web

from agv_core.errors import unknown
from agv_fleet.console.api.call import Call
from agv_fleet.console.api.problems import ApiError
from agv_fleet.console.views import Json
from agv_fleet.console.views.site import lane_views, map_picture, site_view, station_views

SCENE_LASTS = 0.1  # s, so that many pages cost little more than one


async def get_session(call: Call) -> Json:
    kind = "simulation" if call.console.sandbox else "fleet" if call.live else "replay"
    return {"kind": kind, "right": call.holder.right if call.holder else None}


async def list_robots(call: Call) -> list[Json]:
    return call.source.robots()


async def get_robot(call: Call) -> Json:
    name, robots = call.request.match_info["name"], {robot["name"]: robot for robot in call.source.robots()}
    if name not in robots:
        raise ApiError(404, unknown("robot", name, robots))
    return robots[name]


async def list_stations(call: Call) -> list[Json]:
    return station_views(call.source.roadmap.site)


async def list_lanes(call: Call) -> list[Json]:
    return lane_views(call.source.roadmap.site, _closed_lanes(call))


async def get_site(call: Call) -> Json:
    return site_view(call.source.roadmap, _closed_lanes(call))


async def get_map(call: Call) -> web.Response:
    picture = await asyncio.to_thread(map_picture, call.source.roadmap.site.grid)
    return web.Response(body=picture, content_type="image/png")


async def get_fleet(call: Call) -> web.Response:
    if time.monotonic() > call.console.scene[0] + SCENE_LASTS:
        text = json.dumps(call.source.scene(), separators=(",", ":"))
        call.console.scene = time.monotonic(), text
    return web.json_response(text=call.console.scene[1])


async def get_links(call: Call) -> list[Json]:
    return call.live.links() if call.live else []


async def get_pheromone(call: Call) -> Json:
    return call.live.trails.pheromone() if call.live else {"slow_lanes": [], "demand": []}


async def get_congestion(call: Call) -> list[Json]:
    return call.live.trails.congestion() if call.live else []


async def list_alerts(call: Call) -> list[Json]:
    return list(call.live.alerts.values()) if call.live else []


async def get_statistics(call: Call) -> list[Json]:
    return call.source.statistics.series(call.source.time, call.query["window"])


async def get_metrics(call: Call) -> web.Response:
    headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    return web.Response(body=call.console.metrics.text(), headers=headers)


def _closed_lanes(call: Call) -> frozenset[tuple[str, ...]]:
    return call.live.peer.commands.closed_lanes if call.live else frozenset()
