"""Refusals, as RFC 9457 has them."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from aiohttp import web

from agv_core.errors import InputError

LONGEST = 400  # characters, since a message may quote the request
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


class ApiError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status

    def response(self) -> web.Response:
        body = {"status": self.status, "title": HTTPStatus(self.status).phrase, "detail": str(self)[:LONGEST]}
        headers = HEADERS.get(self.status)
        return web.json_response(body, status=self.status, content_type="application/problem+json", headers=headers)


@contextmanager
def refusing_with(status: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ApiError(status, ": ".join(filter(None, (error.place, error.cause)))) from None
