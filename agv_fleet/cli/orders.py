"""`agv order`: giving and following orders, through a console."""

import os
import time
from pathlib import Path
from typing import Any

import click

from agv_core.errors import InputError
from agv_fleet.cli.client import Client, client_options
from agv_fleet.cli.options import INPUT, OUTPUT

ENDED = ("delivered", "cancelled", "attention")
STATES = click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice(["open", "awarded", "carried", *ENDED]),
    help="May be repeated.",
)
ID = click.argument("name", metavar="ID")
COLUMNS = ("id", "pickup", "dropoff", "priority", "state", "robot", "why")
POLL_PERIOD = 0.5  # s


@click.group()
def order() -> None:
    """Give, follow and change orders."""


@order.command()
@click.argument("pickup")
@click.argument("dropoff")
@click.option("--id", "name", help="With one, giving the order again is harmless.  [default: random]")
@click.option("--priority", type=int, help="0 to 9.")
@click.option("--earliest", type=int, help="Seconds before which the load is not picked.")
@click.option("--due", type=int, help="Seconds within which it should be dropped.")
@click.option("--weight", type=int, help="kg.")
@click.option("--needs", multiple=True, help="A capability of the vehicle. May be repeated.")
@click.option("--wait", is_flag=True, help="Until it ends, and exit with 3 unless it was delivered.")
@client_options
def add(client: Client, name: str | None, wait: bool, **terms: object) -> None:
    """Give an order. Returns once the fleet has accepted it."""
    name = os.urandom(5).hex() if name is None else name
    given = client.ask("POST", "orders", body={"id": name} | {key: it for key, it in terms.items() if it is not None})
    while wait and given["state"] not in ENDED:
        time.sleep(POLL_PERIOD)
        given = client.ask("GET", "orders", name)
    _show_one(client, given)
    if wait and given["state"] != "delivered":
        raise SystemExit(3)


@order.command()
@click.argument("file", type=INPUT)
@client_options
def upload(client: Client, file: Path) -> None:
    """Give every order of a CSV file, or none."""
    table = file.read_bytes()
    try:
        answer = client.ask("POST", "order-lists", body=table)
    except InputError as error:
        raise InputError(str(error), file) from None
    client.show(answer, [""], [[f"Orders accepted: {len(answer['accepted'])}"]])


@order.command("list")
@STATES
@client_options
def list_orders(client: Client, states: tuple[str, ...]) -> None:
    """List the orders, oldest first."""
    orders: list[dict[str, Any]] = []
    cursor = ""
    while cursor is not None:
        page = client.ask("GET", "orders", query={"state": states, "limit": 200, "cursor": cursor})
        orders, cursor = orders + page["orders"], page["next"]
    client.show(orders, COLUMNS, ([it.get(column) for column in COLUMNS] for it in orders))


@order.command()
@ID
@client_options
def show(client: Client, name: str) -> None:
    """Show an order's terms, why it waits, and its history."""
    found = client.ask("GET", "orders", name)
    terms = [(key, value) for key, value in found.items() if value and key != "history"]
    history = [(f"at {it['at']:.0f} s", f"{it['event']} {it['detail']}") for it in found.get("history", ())]
    client.show(found, ["", ""], terms + history)


@order.command()
@ID
@click.option("--finish", is_flag=True, help="If the load is aboard, deliver it after all.")
@click.option("--divert", metavar="STATION", help="If the load is aboard, take it here.")
@client_options
def cancel(client: Client, name: str, finish: bool, divert: str | None) -> None:
    """Cancel an order. A load that is aboard goes back to its pickup."""
    if finish and divert:
        raise click.UsageError("choose one of --finish and --divert")
    body = {"load": "divert", "station": divert} if divert else {"load": "finish" if finish else "return"}
    _show_one(client, client.ask("POST", "orders", name, "cancel", body=body))


@order.command()
@ID
@click.argument("priority", type=int)
@client_options
def priority(client: Client, name: str, priority: int) -> None:
    """Change an order's priority, from 0 to 9."""
    _show_one(client, client.ask("PATCH", "orders", name, body={"priority": priority}))


@order.command()
@ID
@click.argument("resolution", type=click.Choice(["delivered", "cancelled", "again"]))
@client_options
def resolve(client: Client, name: str, resolution: str) -> None:
    """Say what became of an order that needs attention. `again` means that its load is back at the pickup."""
    _show_one(client, client.ask("POST", "orders", name, "resolve", body={"resolution": resolution}))


@order.command()
@ID
@client_options
def force(client: Client, name: str) -> None:
    """Free an order whose witnesses are gone for good. If they are only cut off, it may be served twice."""
    _show_one(client, client.ask("POST", "orders", name, "force"))


@order.command()
@ID
@client_options
def acknowledge(client: Client, name: str) -> None:
    """Clear the alert about an order whose id was taken on both sides of a split mesh."""
    _show_one(client, client.ask("POST", "orders", name, "acknowledge"))


@order.command()
@click.argument("file", type=OUTPUT)
@STATES
@client_options
def export(client: Client, file: Path, states: tuple[str, ...]) -> None:
    """Write the orders to a CSV file."""
    file.write_bytes(client.ask("GET", "orders.csv", query={"state": states}))
    client.show({"file": str(file)}, [""], [[f"Wrote {file}"]])


def _show_one(client: Client, found: dict[str, Any]) -> None:
    row = found | ({"state": f"{found['state']}, being cancelled"} if found.get("cancelling") else {})
    client.show(found, COLUMNS[:-1], [[row.get(column) for column in COLUMNS[:-1]]])
