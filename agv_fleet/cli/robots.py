"""`agv robot`, `agv lane` and `agv alarm`: watching and commanding the fleet, through a console."""

import time
from typing import Any

import click

from agv_fleet.cli.client import Client, client_options

COLUMNS = ("name", "state", "mode", "order", "charge", "localisation", "level", "age", "waits_for", "trouble")
WAIT = click.option(
    "--wait",
    default=5.0,
    show_default=True,
    help="Seconds for the robots to acknowledge it. Exits with 3 if any has not.",
)
POLL_PERIOD = 0.2  # s
MODES = {
    "pause": ("paused", "Brake and stand, until resumed."),
    "drain": ("draining", "Deliver what is aboard, park, and take no more orders."),
    "resume": ("working", "Go back to work."),
    "retire": ("retired", "Say that a robot is off the floor. Its place is freed, and its load needs attention."),
}


@click.group()
def robot() -> None:
    """List robots, and pause, drain, resume or retire them."""


@robot.command("list")
@client_options
def list_robots(client: Client) -> None:
    """List the robots."""
    robots = client.ask("GET", "robots")
    client.show(robots, COLUMNS, ([it[column] for column in COLUMNS] for it in robots))


@robot.command()
@click.argument("name")
@client_options
def show(client: Client, name: str) -> None:
    """Show one robot."""
    found = client.ask("GET", "robots", name)
    client.show(found, ["", ""], (found | {"pose": list(found["pose"].values())}).items())


def _add_mode_command(verb: str, mode: str, description: str) -> None:
    @robot.command(verb, help=description)
    @click.argument("name", required=False)
    @click.option("--all", "everyone", is_flag=True, help="Every robot.")
    @click.option("--unheard", is_flag=True, help="The name is right, though the console has not heard it.")
    @WAIT
    @client_options
    def set_mode(client: Client, name: str | None, everyone: bool, unheard: bool, wait: float) -> None:
        if everyone == (name is not None):
            raise click.UsageError("name one robot, or give --all")
        if name is None:
            _command(client, wait, {"mode": mode}, "mode")
        else:
            _command(client, wait, {"mode": mode, "unheard": unheard}, "robots", name, "mode")


for _verb, _meaning in MODES.items():
    _add_mode_command(_verb, *_meaning)


@robot.command(context_settings={"ignore_unknown_options": True})  # so that -1.5 is a number
@click.argument("name")
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.argument("yaw", type=float)
@WAIT
@client_options
def pose(client: Client, name: str, wait: float, **pose: float) -> None:
    """Tell a robot that is lost, stuck or paused where it stands."""
    _command(client, wait, pose, "robots", name, "pose")


@click.command()
@click.argument("action", type=click.Choice(["close", "reopen", "list"]))
@click.argument("nodes", nargs=-1)
@WAIT
@client_options
def lane(client: Client, action: str, nodes: tuple[str, ...], wait: float) -> None:
    """Close or reopen the lane between two nodes, or list the lanes."""
    if len(nodes) != (0 if action == "list" else 2):
        raise click.UsageError("`list` takes no nodes, and `close` and `reopen` take two")
    if action == "list":
        lanes, columns = client.ask("GET", "lanes"), ("start", "end", "path", "one_way", "zone", "closed")
        client.show(lanes, columns, ([it[column] or None for column in columns] for it in lanes))
    else:
        _command(client, wait, {"closed": action == "close"}, "lanes", *nodes)


@click.command()
@click.argument("action", type=click.Choice(["raise", "clear"]))
@WAIT
@client_options
def alarm(client: Client, action: str, wait: float) -> None:
    """Send every robot to parking for a fire alarm, or give the all-clear."""
    _command(client, wait, {"raised": action == "raise"}, "alarm")


def _command(client: Client, wait: float, body: dict[str, Any], *path: str) -> None:
    command, until = client.ask("PUT", *path, body=body), time.monotonic() + wait
    while command["waiting_for"] and time.monotonic() < until:
        time.sleep(POLL_PERIOD)
        command = client.ask("GET", "commands", command["id"])
    columns = ("verb", "acknowledged", "waiting_for", "refusal")
    client.show(command, columns, [[command[column] for column in columns]])
    if command["waiting_for"] or command["refusal"] or not command["acknowledged"]:
        raise SystemExit(3)
