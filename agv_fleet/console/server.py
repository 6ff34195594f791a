"""Serving the live map, to this machine only."""

import io
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from agv_core.errors import InputError
from agv_core.files.maps import map_image
from agv_fleet.console.views import fleet_view, site_view
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap

LOOPBACK = "127.0.0.1"
STATIC = Path(__file__).with_name("static")


@asynccontextmanager
async def serve(peer: BasePeer, roadmap: Roadmap, clock: Callable[[], float], port: int) -> AsyncIterator[str]:
    """Yields the page's address."""
    runner = web.AppRunner(_application(peer, roadmap, clock), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, LOOPBACK, port).start()
        except OSError as error:
            raise InputError(f"cannot serve on port {port}; choose another with --port ({error.strerror})") from None
        yield f"http://{LOOPBACK}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


def _application(peer: BasePeer, roadmap: Roadmap, clock: Callable[[], float]) -> web.Application:
    picture = io.BytesIO()
    map_image(roadmap.site.grid).save(picture, "PNG")
    pages: dict[str, Callable[[], web.StreamResponse]] = {
        "/": lambda: web.FileResponse(STATIC / "index.html"),
        "/map.png": lambda: web.Response(body=picture.getvalue(), content_type="image/png"),
        "/api/site": lambda: web.json_response(site_view(roadmap)),
        "/api/fleet": lambda: web.json_response(fleet_view(peer, roadmap, clock())),
    }

    async def page(request: web.Request) -> web.StreamResponse:
        return pages[request.path]()

    application = web.Application(middlewares=[_guard])
    application.add_routes([*(web.get(path, page) for path in pages), web.static("/static", STATIC)])
    return application


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Another site's page could reach us through a name of its own that resolves to loopback."""
    if request.host.partition(":")[0] not in (LOOPBACK, "localhost"):
        raise web.HTTPForbidden(text=f"open this page as {LOOPBACK} or localhost")
    response = await handler(request)
    response.headers["Content-Security-Policy"] = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
    return response
