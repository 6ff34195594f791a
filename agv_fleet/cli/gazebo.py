"""`agv gazebo`: what gazebo.launch.py runs, for machines with no `ros2 launch`."""

from pathlib import Path

import click


@click.command()
@click.option("--robots", default=4, show_default=True, type=click.IntRange(min=1))
@click.option("--orders", default=100, show_default=True, type=click.IntRange(1, 100_000))
@click.option("--site", type=click.Path(exists=True, path_type=Path), help="Default: the built-in warehouse.")
@click.option("--slam", is_flag=True, help="Each robot builds its own map.")
@click.option("--headless", is_flag=True, help="No window.")
def gazebo(robots: int, orders: int, site: Path | None, slam: bool, headless: bool) -> None:
    """Run a fleet in Gazebo, in real time, until its orders are done or you stop it."""
    from agv_fleet.processes.backends import run_nodes
    from agv_fleet.processes.simulation import Options, shift

    click.echo(run_nodes(shift(robots, orders, site, slam), Options(gazebo=True, window=not headless)))
