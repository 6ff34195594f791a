"""`agv keygen` and `agv doctor`: getting a real vehicle ready."""

from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="fleet.key")
def keygen(file: Path) -> None:
    """Make a fleet key, in a file that only you can read."""
    from agv_fleet.keys import write_key

    write_key(file)
    click.echo(f"Wrote {file}. Copy it to every peer of the fleet, and keep it secret.")


@click.command()
@click.argument("params", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--namespace", default="", help="Of the vehicle's topics.")
@click.option("--listen", default=5.0, show_default=True, type=click.FloatRange(1, 600), help="Seconds to listen for.")
def doctor(params: Path, namespace: str, listen: float) -> None:
    """Check a vehicle, with its drivers running, against the parameter file of robot.launch.py. Moves nothing."""
    from agv_fleet.processes import runner, vehicle

    raise SystemExit(runner.run([vehicle.doctor(namespace, params, listen)]))
