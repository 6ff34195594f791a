"""Serving the page and the API."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from agv_core.errors import InputError
from agv_fleet.console.access import Access
from agv_fleet.console.api import commands, events, orders, simulation, watching
from agv_fleet.console.api.call import Call, Console
from agv_fleet.console.api.contract import Operation, operations_of, read_document
from agv_fleet.console.api.problems import ApiError

STATIC = Path(__file__).with_name("static")
HANDLERS = {
    name: it for module in (commands, events, orders, simulation, watching) for name, it in vars(module).items()
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@asynccontextmanager
async def serve(console: Console, access: Access) -> AsyncIterator[str]:
    """Yields the page's address."""
    application = _application(console, access)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5, keepalive_timeout=75)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, access.address, access.port, ssl_context=access.tls, backlog=1024).start()
        except OSError as error:
            cause = f"cannot serve on port {access.port}; choose another with --port ({error.strerror})"
            raise InputError(cause) from None
        host = f"[{access.address}]" if ":" in access.address else access.address
        yield f"{'https' if access.tls else 'http'}://{host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


def _application(console: Console, access: Access) -> web.Application:
    document = read_document(needs_token=access.tokens is not None)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            _check_origin(request, access)
            return await handler(request)
        except ApiError as error:
            return error.response()
        except web.HTTPClientError as error:
            response = ApiError(error.status, f"{request.method} {request.raw_path}: {error.reason.lower()}").response()
            response.headers.update({"Allow": error.headers["Allow"]} if "Allow" in error.headers else {})
            return response

    async def page(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def openapi(request: web.Request) -> web.StreamResponse:
        return web.json_response(document)

    application = web.Application(middlewares=[guard])
    application.on_response_prepare.append(_add_headers)
    application.add_routes([web.get("/", page), web.get("/api/openapi.json", openapi), web.static("/static", STATIC)])
    for operation in operations_of(document):
        application.router.add_route(operation.method, operation.route, _handler(operation, console, access))
    return application


def _handler(operation: Operation, console: Console, access: Access) -> Handler:
    function = HANDLERS[operation.name]

    async def answer(request: web.Request) -> web.StreamResponse:
        holder = access.holder(request.headers.get("Authorization", ""))
        if operation.right and holder is None:
            raise ApiError(401, "send a token of this console's, as `Authorization: Bearer TOKEN`")
        if operation.right and holder and not holder.may(operation.right):
            raise ApiError(403, f"the token of {holder.name!r} may only view")
        query, body = operation.read_query(request), await operation.read_body(request)
        result = await function(Call(console, request, holder, query, body))
        return result if isinstance(result, web.StreamResponse) else web.json_response(result)

    async def counted(request: web.Request) -> web.StreamResponse:
        started = time.monotonic()
        try:
            response = await answer(request)
        except ApiError as error:
            response = error.response()
        console.metrics.note_request(operation.name, response.status, time.monotonic() - started)
        return response

    return counted


def _check_origin(request: web.Request, access: Access) -> None:
    if not access.answers_to(request.host):
        raise ApiError(403, "this console does not answer to that host name; see --allow-host")
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2].lower() != request.host.lower():
        raise ApiError(403, "pages from another origin may not use this console")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
