"""`agv console` and `agv token`."""

import functools
import os
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agv_fleet.cli.options import INPUT, OUTPUT, VEHICLE, chosen_vehicle

if TYPE_CHECKING:
    from agv_fleet.console.access import Access


def access_options(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command one `access`."""

    @click.option(
        "--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free one."
    )
    @click.option("--listen", default="127.0.0.1", show_default=True, help="Any other address needs --tokens.")
    @click.option("--tokens", type=INPUT, help="A file from `agv token`. Every client then needs a token.")
    @click.option("--allow-host", multiple=True, metavar="NAME", help="A host name that clients use. May be repeated.")
    @click.option("--tls", type=INPUT, help="Serve HTTPS, with the certificate and private key in this PEM file.")
    @functools.wraps(command)
    def with_access(
        port: int, listen: str, tokens: Path | None, allow_host: tuple[str, ...], tls: Path | None, **rest: object
    ) -> None:
        from agv_fleet.console.access import Access, read_certificate
        from agv_fleet.console.tokens import read_tokens

        holders, context = read_tokens(tokens) if tokens else None, read_certificate(tls) if tls else None
        command(Access(port, listen, holders, allow_host, context), **rest)

    return with_access


def until_stopped(service: Coroutine[Any, Any, None]) -> None:
    import asyncio
    import signal

    async def run() -> None:
        task = asyncio.ensure_future(service)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await task

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())


@click.command()
@click.argument("file", metavar="SITE", type=INPUT)
@VEHICLE
@click.option("--key", type=INPUT, help="The fleet key's file.")
@click.option("--mesh-domain", default=77, show_default=True, help="The ROS domain of the fleet's mesh.")
@click.option("--this-host", is_flag=True, help="For a fleet whose mesh is not on the network.")
@click.option("--store", type=OUTPUT, help="Its SQLite file.  [default: in ~/.local/state/agv_fleet]")
@click.option("--trace", type=INPUT, help="Replay this trace instead. Give its scenario in place of SITE.")
@access_options
def console(
    access: "Access",
    file: Path,
    vehicle_file: Path | None,
    key: Path | None,
    mesh_domain: int,
    this_host: bool,
    store: Path | None,
    trace: Path | None,
) -> None:
    """Join a fleet's mesh, and serve the operators' page and the API. Any number of consoles may run."""
    if trace and (key or vehicle_file or store):
        raise click.UsageError("--key, --vehicle and --store are for a running fleet, and do not go with --trace")
    if trace:
        until_stopped(_replay(file, trace, access))
        return
    if not key:
        raise click.UsageError("give --key to join a fleet, or --trace to replay a run")

    from agv_fleet.processes.process import ON_THIS_HOST, require_ros

    require_ros()
    os.environ.update(ON_THIS_HOST)  # only the radio is on the network

    from agv_core.files.sites import read_site
    from agv_fleet.ros.console import run_console
    from agv_fleet.ros.parameters import SwarmParameters
    from agv_swarm.roadmap import compile_roadmap

    name = f"console-{os.uname().nodename[:64]}-{access.port}"
    peer = SwarmParameters(name, str(store or ""), key=str(key), mesh_domain=mesh_domain, mesh_on_network=not this_host)
    until_stopped(run_console(peer, compile_roadmap(read_site(file), chosen_vehicle(vehicle_file)), access))


@click.command()
@click.argument("file", type=OUTPUT)
@click.argument("name")
@click.option("--right", default="view", show_default=True, type=click.Choice(["view", "operate"]))
def token(file: Path, name: str, right: str) -> None:
    """Make a console token for a person or a program, and print it. FILE keeps only its hash."""
    from agv_fleet.console.tokens import Holder, add_token

    click.echo(add_token(file, Holder(name, right)))


async def _replay(scenario: Path, trace: Path, access: "Access") -> None:
    import asyncio

    from agv_fleet.console.api.call import Console
    from agv_fleet.console.recording import Recording
    from agv_fleet.console.replay import Replay
    from agv_fleet.console.server import serve
    from agv_sim.scenario_files import read_scenario

    async with serve(Console(Replay(read_scenario(scenario), Recording(trace))), access) as address:
        click.echo(f"The replay is at {address}. Stop it with Ctrl-C.")
        await asyncio.Event().wait()
