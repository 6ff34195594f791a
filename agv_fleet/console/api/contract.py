"""The OpenAPI document, and requests read by it."""

import asyncio
import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from aiohttp import web

from agv_core.errors import unknown
from agv_fleet.console.api.problems import ApiError
from agv_fleet.console.views import Json

METHODS = ("get", "post", "put", "patch")
JSON, CSV = "application/json", "text/csv"
MOST_BYTES = {JSON: 16_000, CSV: 1_000_000}
BODY_TIME = 10.0  # s


def read_document(needs_token: bool) -> Json:
    """With the refusals that operations have in common."""
    text = Path(__file__).with_name("openapi.yaml").read_text(encoding="utf-8")
    document: Json = json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader)))  # so that no two parts are one object
    if needs_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, method, operation in _operations(document):
        statuses = [400, 403]
        statuses += [404] * ("{" in path or "simulation" in operation["tags"])
        statuses += [409, 503] * (method != "get")
        statuses += [408, 413, 415] * ("requestBody" in operation)
        if needs_token and operation.setdefault("security", [{"token": [_right_for(method)]}]):
            statuses.append(401)
        shared = {str(status): {"$ref": f"#/components/responses/{status}"} for status in statuses}
        operation["responses"] = dict(sorted((operation["responses"] | shared).items()))
    return document


def operations_of(document: Json) -> list["Operation"]:
    return [Operation(document, *found) for found in _operations(document)]


def _operations(document: Json) -> Iterator[tuple[str, str, Json]]:
    paths = document["paths"].items()
    return ((path, method, item[method]) for path, item in paths for method in METHODS if method in item)


def _right_for(method: str) -> str:
    return "view" if method == "get" else "operate"


class Operation:
    def __init__(self, document: Json, path: str, method: str, operation: Json) -> None:
        self.name: str = operation["operationId"]
        self.method = method.upper()
        self.route = re.sub(r"{(\w+)}", r"{\1:[^/]+}", path)  # aiohttp's own pattern refuses names with braces
        self.right = None if operation.get("security") == [] else _right_for(method)
        self._components = document["components"]
        self._body: Json | None = operation.get("requestBody")
        self._query = {it["name"]: it["schema"] for it in operation.get("parameters", ()) if it["in"] == "query"}

    def read_query(self, request: web.Request) -> Json:
        query = {name: schema["default"] for name, schema in self._query.items() if "default" in schema}
        for name in request.query:
            if name not in self._query:
                raise ApiError(400, unknown("parameter", name, self._query))
            query[name] = _typed(name, request.query.getall(name), self._query[name].get("type"))
        if request.query:
            _check(self._query_validator, query)
        return query

    async def read_body(self, request: web.Request) -> Any:
        """Checked JSON, or a table's bytes."""
        if self._body is None or not (request.body_exists or self._body.get("required")):
            return {}
        (wanted,) = self._body["content"]
        if request.content_type != wanted:
            raise ApiError(415, f"send the body as {wanted}, and say so in Content-Type")
        data = await _read_bytes(request, MOST_BYTES[wanted])
        if wanted == CSV:
            return data
        try:
            body = json.loads(data)
            json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # Python reads more than JSON allows
        except (ValueError, RecursionError) as error:
            raise ApiError(400, f"the body is not JSON: {error}") from None
        _check(self._body_validator, body)
        return body

    @cached_property
    def _query_validator(self) -> Any:
        return self._validator({"properties": self._query})

    @cached_property
    def _body_validator(self) -> Any:
        assert self._body
        return self._validator(self._body["content"][JSON]["schema"])

    def _validator(self, schema: Json) -> Any:
        from jsonschema import Draft202012Validator  # late, as the demo has to start quickly

        return Draft202012Validator(schema | {"components": self._components})


async def _read_bytes(request: web.Request, most: int) -> bytes:
    too_large = ApiError(413, f"the body is over the limit of {most // 1000} kB")
    if (request.content_length or 0) > most:
        raise too_large
    try:
        return await asyncio.wait_for(request.clone(client_max_size=most + 1).read(), BODY_TIME)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (web.RequestPayloadError, ConnectionError):
        raise ApiError(400, "the body is cut short, or not encoded as its headers say") from None
    except TimeoutError:
        raise ApiError(408, f"the body took more than {BODY_TIME:g} s to arrive") from None


def _typed(name: str, values: list[str], kind: str | None) -> object:
    """What does not convert stays text, for the schema to refuse."""
    if kind == "array":
        return values
    if len(values) > 1:
        raise ApiError(400, f"parameter {name!r} is given twice")
    if kind == "integer" and re.fullmatch(r"-?[0-9]{1,18}", values[0]):
        return int(values[0])
    return {"true": True, "false": False}.get(values[0], values[0]) if kind == "boolean" else values[0]


def _check(validator: Any, value: object) -> None:
    if error := next(validator.iter_errors(value), None):
        raise ApiError(400, ": ".join(filter(None, (".".join(map(str, error.absolute_path)), error.message))))
