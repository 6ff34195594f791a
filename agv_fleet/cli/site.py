"""`agv site`: laying out a site, and checking it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agv_core.vehicle import Vehicle

if TYPE_CHECKING:
    from agv_layout.check import Verdict

MOST_FINDINGS = 40
MOST_CUTS = 5

INPUT = click.Path(path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
SITE = click.argument("site_file", metavar="SITE", type=INPUT)
VEHICLE = click.option("--vehicle", "vehicle_file", type=INPUT, help="A vehicle file.  [default: 0.8 x 0.55 m]")
KEEPOUT = click.option("--keepout", type=INPUT, help="A Nav2 keepout mask's YAML file.")


@click.group()
def site() -> None:
    """Generate, import, export and check a site's lanes."""


@site.command()
@SITE
@VEHICLE
@KEEPOUT
@click.option("--robots", type=click.IntRange(min=1), help="Fail unless the site takes this many.")
@click.option("--picture", type=OUTPUT, help="Mark the findings on the site, as a PNG.")
@click.option("--all", "lists_all", is_flag=True, help="List every finding and blockage, however many.")
def check(
    site_file: Path,
    vehicle_file: Path | None,
    keepout: Path | None,
    robots: int | None,
    picture: Path | None,
    lists_all: bool,
) -> None:
    """Check clearance, reachability, parking and freedom from deadlock.

    Exits with 1 if there is any error.
    """
    from agv_core.files.maps import read_map
    from agv_core.files.sites import read_site
    from agv_layout.check import check_site

    layout = read_site(site_file)
    if keepout:
        layout = replace(layout, keepout=read_map(keepout))
    verdict = check_site(layout, _vehicle(vehicle_file), robots)
    _report(site_file, verdict, lists_all)
    if picture:
        from agv_fleet.site_pictures import draw_site

        draw_site(layout, picture, verdict)
    if not verdict.passes:
        raise SystemExit(1)


def _vehicle(file: Path | None) -> Vehicle:
    from agv_core.files.vehicles import read_vehicle

    return read_vehicle(file) if file else Vehicle()


def _report(file: Path, verdict: Verdict, lists_all: bool = False) -> None:
    def echo(lines: list[str], most: int) -> None:
        for line in lines if lists_all else lines[:most]:
            click.echo(line)
        if len(lines) > most and not lists_all:
            click.echo(f"  and {len(lines) - most} more, which `agv site check --all` lists")

    echo([f"{number}. {finding}" for number, finding in enumerate(verdict.findings, start=1)], MOST_FINDINGS)
    if verdict.most_robots:
        click.echo("A single blockage at" if verdict.cuts else "No single blockage cuts any station off.")
        echo([f"  {cut}" for cut in verdict.cuts], MOST_CUTS)
    robots = f"{verdict.most_robots} robot{'s' * (verdict.most_robots > 1)}"
    capacity = f", and takes up to {robots}" if verdict.most_robots else ""
    click.echo(f"{file} {'passes' if verdict.passes else 'fails'}{capacity}.")
