"""How fast a console accepts orders, and how smoothly its page draws a large fleet.

.envs/kilted/bin/python -m bench.console orders
python -m bench.console page
"""

import os
from pathlib import Path

import click


@click.group()
def main():
    print(f"Load average at the start: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


@main.command()
@click.option("--rate", default=200, show_default=True, help="Orders a second.")
@click.option("--seconds", default=8, show_default=True, help="With no slow clients, and then with them.")
def orders(rate, seconds):
    """Needs ROS 2."""
    from bench.console_orders import measure

    measure(rate, seconds)


@main.command()
@click.option("--robots", default=200, show_default=True)
@click.option("--seconds", default=4, show_default=True, help="For each view.")
@click.option("--pictures", type=click.Path(exists=True, path_type=Path), help="A folder for a screenshot of each.")
def page(robots, seconds, pictures):
    """Needs Chromium."""
    from bench.console_page import measure

    measure(robots, seconds, pictures)


if __name__ == "__main__":
    main()
