"""Talking to a console from the command line."""

import functools
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

import click

from agv_core.errors import InputError

TIMEOUT = 60.0  # s
TRY_ELSEWHERE = (429, 503)


@dataclass(frozen=True)
class Client:
    consoles: Sequence[str]
    wants_json: bool

    def ask(self, method: str, *path: str, body: object = None, query: Mapping[str, object] | None = None) -> Any:
        """At the first console that answers. JSON is decoded, and a body of bytes is a table."""
        import http.client
        import urllib.error
        import urllib.request

        address = "/".join(["api", *(quote(part, safe="") for part in path)])
        address += f"?{urlencode(query, doseq=True)}" if query else ""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "text/csv" if isinstance(body, bytes) else "application/json"}
        failures = []
        for console in self.consoles:
            try:
                request = urllib.request.Request(f"{console.rstrip('/')}/{address}", data, headers, method=method)
                if token := os.environ.get("AGV_TOKEN", "").strip():
                    request.add_unredirected_header("Authorization", f"Bearer {token}")
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    request, timeout=TIMEOUT
                ) as reply:
                    return reply.read() if reply.headers.get_content_type() == "text/csv" else json.load(reply)
            except urllib.error.HTTPError as error:
                is_ours = error.headers.get_content_type() == "application/problem+json"
                cause = json.load(error)["detail"] if is_ours else f"{console} is not a console: {error}"
                if error.code not in TRY_ELSEWHERE:
                    raise InputError("set AGV_TOKEN to one of its tokens" if error.code == 401 else cause) from None
                failures.append(f"{console}: {cause}")
            except (OSError, ValueError, http.client.HTTPException) as error:
                failures.append(f"no console answers at {console} ({getattr(error, 'reason', error)})")
        raise InputError("; ".join(failures))

    def show(self, answer: object, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """The answer as JSON, or else the table."""
        if self.wants_json:
            click.echo(json.dumps(answer, indent=2))
            return
        from rich.console import Console
        from rich.table import Column, Table

        table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
        table.show_header = any(columns)
        for row in rows:
            table.add_row(*map(_cell, row))
        screen = Console(markup=False, emoji=False, highlight=False)
        screen.width = screen.width if screen.is_terminal else 10_000
        screen.print(table)


def client_options(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command a `Client`."""

    @click.option(
        "--console",
        "consoles",
        multiple=True,
        default=["http://127.0.0.1:8765"],
        show_default=True,
        envvar="AGV_CONSOLE",
        show_envvar=True,
        metavar="URL",
        help="If repeated, each is tried in turn. A token is taken from AGV_TOKEN.",
    )
    @click.option("--json", "wants_json", is_flag=True, help="Print the API's answer.")
    @functools.wraps(command)
    def with_client(consoles: Sequence[str], wants_json: bool, **rest: object) -> None:
        command(Client([url if "://" in url else f"http://{url}" for url in consoles], wants_json), **rest)

    return with_client


def _cell(value: object) -> str:
    """A name must not be able to steer the terminal."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
