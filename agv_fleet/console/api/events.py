"""The event stream."""

import asyncio
import json
from contextlib import suppress

from aiohttp import web

from agv_fleet.console.api.call import Call
from agv_fleet.console.api.problems import ApiError

STREAM = "text/event-stream"
PAGE = 500  # events
MOST_STREAMS = 100
HEARTBEAT = 15.0  # s
STALLED_AFTER = 30.0  # s for which a client has read nothing


async def get_events(call: Call) -> web.StreamResponse:
    log, headers = call.source.events, call.request.headers
    cursor = headers.get("Last-Event-ID") or call.query.get("after") or log.latest
    if STREAM not in headers.get("Accept", ""):
        events = log.after(cursor, call.source.time, PAGE)
        listed, following = ",".join(event.text for event in events), json.dumps(events[-1].id if events else cursor)
        return web.json_response(text=f'{{"events":[{listed}],"next":{following}}}')
    if call.console.streams >= MOST_STREAMS:
        raise ApiError(429, f"this console has {MOST_STREAMS} event streams open already")
    call.console.streams += 1
    response = web.StreamResponse(headers={"Content-Type": STREAM})
    try:
        await _follow(call, response, cursor)
    except (ConnectionError, TimeoutError):
        if call.request.transport:
            call.request.transport.abort()
    finally:
        call.console.streams -= 1
    return response


async def _follow(call: Call, response: web.StreamResponse, cursor: str) -> None:
    """A slow client only falls behind in the log, and so holds up nobody."""
    log = call.source.events
    await response.prepare(call.request)
    text = f"id: {cursor}\n\n" if cursor == log.latest else ""  # so that even a quiet stream can be resumed
    while True:
        events = log.after(cursor, call.source.time, PAGE)
        if not events and not text:
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT):
                    await log.wait()
                continue
        text += "".join(f"id: {event.id}\nevent: {event.type}\ndata: {event.text}\n\n" for event in events)
        await asyncio.wait_for(response.write((text or ":\n\n").encode()), STALLED_AFTER)
        text, cursor = "", events[-1].id if events else cursor
