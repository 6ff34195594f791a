"""Options that several commands share."""

from pathlib import Path

import click

from agv_core.vehicle import Vehicle

INPUT = click.Path(path_type=Path)  # the readers say what is wrong with it
OUTPUT = click.Path(dir_okay=False, path_type=Path)
VEHICLE = click.option("--vehicle", "vehicle_file", type=INPUT, help="A vehicle file.  [default: 0.8 x 0.55 m]")


def chosen_vehicle(file: Path | None) -> Vehicle:
    from agv_core.files.vehicles import read_vehicle

    return read_vehicle(file) if file else Vehicle()
