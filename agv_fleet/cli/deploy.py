"""`agv keygen`, `agv key` and `agv doctor`: getting a real vehicle ready."""

from pathlib import Path

import click

from agv_fleet.cli.options import INPUT


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="fleet.key")
def keygen(file: Path) -> None:
    """Make a fleet key, in a file that only you can read."""
    from agv_fleet.keys import write_key

    write_key(file)
    click.echo(f"Wrote {file}. Copy it to every peer of the fleet, and keep it secret.")


@click.group()
def key() -> None:
    """Change the key of a running fleet: add the next, copy the file to every peer, and switch."""


@key.command()
@click.argument("file", type=INPUT)
def add(file: Path) -> None:
    """Add a next key to the fleet's key file."""
    from agv_fleet.keys import add_next_key

    add_next_key(file)
    click.echo(f"Added a next key to {file}. Copy that to every peer, and then run `agv key switch {file}`.")


@key.command()
@click.argument("file", type=INPUT)
@click.option("--force", is_flag=True, help="Leave behind the peers that lack the next key, such as a stolen one.")
@click.option("--mesh-domain", default=77, show_default=True, help="The ROS domain of the fleet's mesh.")
@click.option("--this-host", is_flag=True, help="For a fleet whose mesh is not on the network.")
@click.option("--listen", type=click.FloatRange(1), help="Seconds to find out who is there.  [default: 25]")
@click.option("--wait", default=600.0, show_default=True, type=click.FloatRange(1), help="Seconds, for the fleet.")
def switch(file: Path, force: bool, mesh_domain: int, this_host: bool, listen: float | None, wait: float) -> None:
    """Make the fleet use the file's next key, once every peer that is heard has it, and refuse the old one.

    Exits with 3 if that has not been confirmed in time.
    """
    from agv_core.errors import InputError
    from agv_fleet.keys import read_keys
    from agv_fleet.processes import runner, vehicle

    if not read_keys(file).next:
        raise InputError("has no next key; run `agv key add`, and copy the file to every peer", file)
    mesh = {"key": file, "mesh_domain": mesh_domain, "mesh_on_network": not this_host}
    raise SystemExit(runner.run([vehicle.rekeying(force=force, listen=listen, wait=wait, **mesh)]))


@click.command()
@click.argument("params", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--namespace", default="", help="Of the vehicle's topics.")
@click.option("--listen", default=5.0, show_default=True, type=click.FloatRange(1, 600), help="Seconds to listen for.")
def doctor(params: Path, namespace: str, listen: float) -> None:
    """Check a vehicle, with its drivers running, against the parameter file of robot.launch.py. Moves nothing."""
    from agv_fleet.processes import runner, vehicle

    raise SystemExit(runner.run([vehicle.doctor(namespace, params, listen)]))
