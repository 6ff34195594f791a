"""The entry point: gathers the subcommands, and turns bad input into a message."""

import sys

import click

from agv_core.errors import InputError
from agv_fleet.cli import mapping


@click.group()
@click.version_option(package_name="agv_fleet")
def agv() -> None:
    """Run a warehouse's AGVs with no master controller."""


agv.add_command(mapping.map_command)


def main() -> None:
    try:
        agv()
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
