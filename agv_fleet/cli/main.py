"""The entry point: gathers the subcommands, and turns bad input into a message."""

import click

from agv_fleet.cli import console, deploy, gazebo, mapping, orders, robots, rules, simulate, site
from agv_fleet.cli.errors import explained


@click.group()
@click.version_option(package_name="agv_fleet")
def agv() -> None:
    """Run a warehouse's AGVs with no master controller."""


agv.add_command(console.console)
agv.add_command(console.token)
agv.add_command(deploy.doctor)
agv.add_command(deploy.key)
agv.add_command(deploy.keygen)
agv.add_command(gazebo.gazebo)
agv.add_command(mapping.map_command)
agv.add_command(mapping.localize)
agv.add_command(orders.order)
agv.add_command(robots.alarm)
agv.add_command(robots.lane)
agv.add_command(robots.robot)
agv.add_command(rules.rules)
agv.add_command(simulate.demo)
agv.add_command(simulate.example)
agv.add_command(simulate.sim)
agv.add_command(site.site)


def main() -> None:
    with explained():
        agv()
