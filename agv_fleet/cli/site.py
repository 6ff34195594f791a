"""`agv site`: laying out a site, and checking it."""

from __future__ import annotations

import gc
import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agv_core.errors import InputError
from agv_core.vehicle import Vehicle
from agv_fleet.cli.options import INPUT, OUTPUT, VEHICLE, chosen_vehicle

if TYPE_CHECKING:
    from agv_core.grid import OccupancyGrid
    from agv_core.site import Site
    from agv_layout.check import Verdict

MOST_FINDINGS = 40
MOST_CUTS = 5
COLLECT_AFTER = 200_000  # new objects. A large site is millions, and Python would look them over again and again.

SITE = click.argument("site_file", metavar="SITE", type=INPUT)
KEEPOUT = click.option("--keepout", type=INPUT, help="A Nav2 keepout mask's YAML file.")
SPEED = click.option("--speed", type=INPUT, help="A Nav2 speed mask's YAML file.")
STATIONS = click.option("--stations", type=INPUT, help="A table of name, x and y, and optionally kind and heading.")
OUT = click.option("--out", required=True, type=OUTPUT, metavar="SITE", help="Its map and picture go beside it.")


@click.group()
def site() -> None:
    """Generate, import, export, check and publish a site's lanes."""
    gc.set_threshold(COLLECT_AFTER)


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
    from agv_core.files.sites import read_site

    layout = read_site(site_file, as_draft=True)
    layout = replace(layout, keepout=_mask(keepout) or layout.keepout)
    verdict = _check(layout, chosen_vehicle(vehicle_file), robots)
    _report(site_file, verdict, lists_all)
    if picture:
        from agv_fleet.site_pictures import draw_site

        draw_site(layout, picture, verdict)
    if not verdict.passes:
        raise SystemExit(1)


@site.command()
@click.argument("map_file", metavar="MAP", type=INPUT)
@OUT
@STATIONS
@VEHICLE
@KEEPOUT
@SPEED
@click.option(
    "--robots", type=click.IntRange(1, 5000), help="How many need a bay.  [default: 8, more on a large floor]"
)
@click.option("--keep-one-way", is_flag=True, help="Even where it lengthens trips between the given stations.")
def generate(
    map_file: Path,
    out: Path,
    stations: Path | None,
    vehicle_file: Path | None,
    keepout: Path | None,
    speed: Path | None,
    robots: int | None,
    keep_one_way: bool,
) -> None:
    """Lay out lanes, parking and chargers on a ROS map, and check them.

    Exits with 1 if the site does not pass.
    """
    from agv_core.files.maps import read_map
    from agv_core.files.station_lists import read_stations
    from agv_layout.generate import generate_site

    _check_spares(out, [map_file, stations, vehicle_file, keepout, speed])
    grid, spots, vehicle = read_map(map_file), read_stations(stations) if stations else {}, chosen_vehicle(vehicle_file)
    keepout_mask, speed_mask = _mask(keepout), _mask(speed)
    try:
        layout = generate_site(grid, vehicle, spots, robots, keepout_mask, keep_one_way)
    except InputError as error:
        raise InputError(error.cause, stations if error.place else map_file, error.place) from None
    if not _write(layout, vehicle, speed_mask, out, robots):
        raise SystemExit(1)


@site.command("import")
@click.argument("file", type=INPUT)
@OUT
@click.option("--map", "map_file", type=INPUT, help="A ROS map's YAML file.  [default: the layout's walls, if any]")
@STATIONS
@VEHICLE
@KEEPOUT
@SPEED
@click.option("--level", help="The RMF level or LIF layout.  [default: the first]")
@click.option("--fleet", help="The RMF graph's number, or the LIF vehicle type.")
def import_command(
    file: Path,
    out: Path,
    map_file: Path | None,
    stations: Path | None,
    vehicle_file: Path | None,
    keepout: Path | None,
    speed: Path | None,
    level: str | None,
    fleet: str | None,
) -> None:
    """Make a site of a Nav2 route graph, an Open-RMF nav graph or building, a LIF file or an openTCS model."""
    from agv_core.files.maps import read_map
    from agv_core.files.station_lists import read_stations
    from agv_layout.formats import Choices, read_layout

    _check_spares(out, [file, map_file, stations, vehicle_file, keepout, speed])
    vehicle = chosen_vehicle(vehicle_file)
    draft = read_layout(file, Choices(level, fleet, vehicle.max_speed))
    draft.add_spots(read_stations(stations) if stations else {})
    layout = replace(draft.site(read_map(map_file) if map_file else None), keepout=_mask(keepout))
    if losses := draft.losses():
        click.echo("\n  ".join(["Not carried over:", *losses]))
    if not map_file and not draft.plan.walls:
        click.echo("The map is an empty floor, which suits only `sensing: ideal`. Give the real one with --map.")
    if not layout.stations:
        click.echo("The file names no stations. Give a list with --stations, or add them to the site.")
    _write(layout, vehicle, _mask(speed), out)


@site.command()
@SITE
@click.option("--out", required=True, type=OUTPUT, help="NAME.geojson for Nav2; NAME.json or NAME.lif for LIF.")
@VEHICLE
def export(site_file: Path, out: Path, vehicle_file: Path | None) -> None:
    """Write a site's lanes and stations as a Nav2 route graph, or as LIF."""
    from agv_core.files.sites import read_site
    from agv_layout.formats.geojson import describe_geojson
    from agv_layout.formats.lif import describe_lif

    if out.suffix.lower() not in (".geojson", ".json", ".lif"):
        raise InputError("end the name with .geojson for Nav2, or .json or .lif for LIF", out)
    layout, vehicle = read_site(site_file, as_draft=True), chosen_vehicle(vehicle_file)
    if out.suffix.lower() == ".geojson":
        document = describe_geojson(layout, vehicle, site_file.stem)
    else:
        document = describe_lif(layout, vehicle, site_file.stem, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}.00Z")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    if any(lane.zone or lane.needs for lane in layout.lanes):
        click.echo("The format has no field for a lane's zone or needs. Only `agv site import` reads them back.")
    click.echo(f"Wrote {out}")


@site.command()
@SITE
@VEHICLE
@click.option("--key", required=True, type=INPUT, help="The fleet key's file.")
@click.option("--mesh-domain", default=77, show_default=True, help="The ROS domain of the fleet's mesh.")
@click.option("--this-host", is_flag=True, help="For a fleet whose mesh is not on the network.")
@click.option("--wait", default=600.0, show_default=True, type=click.FloatRange(1), help="Seconds, for the fleet.")
def publish(
    site_file: Path, vehicle_file: Path | None, key: Path, mesh_domain: int, this_host: bool, wait: float
) -> None:
    """Check a site, and hand it to a running fleet, which changes over once every robot has it ready.

    Exits with 1 if the site does not pass, and with 3 if the fleet has not changed over in time.
    """
    from agv_core.files.sites import read_site
    from agv_fleet.processes import runner, vehicle
    from agv_swarm.editions.packing import check_size

    layout = read_site(site_file)
    check_size(layout)
    verdict = _check(layout, chosen_vehicle(vehicle_file))
    _report(site_file, verdict)
    if not verdict.passes:
        raise SystemExit(1)
    mesh = {"key": key, "mesh_domain": mesh_domain, "mesh_on_network": not this_host}
    raise SystemExit(runner.run([vehicle.publisher(site=site_file, wait=wait, **mesh)]))


def _check_spares(out: Path, inputs: list[Path | None]) -> None:
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("a site's name ends with .yaml", out)
    if out.resolve() in [file.resolve() for file in inputs if file]:
        raise InputError("is also an input, and would be overwritten", out)


def _write(
    layout: Site, vehicle: Vehicle, speed_mask: OccupancyGrid | None, out: Path, robots: int | None = None
) -> bool:
    """Write the site and its picture, and say whether it passes."""
    from agv_core.files.sites import read_site, write_site
    from agv_fleet.site_pictures import draw_site
    from agv_layout.speeds import limit_speeds

    out.parent.mkdir(parents=True, exist_ok=True)
    write_site(limit_speeds(layout, speed_mask, vehicle.max_speed) if speed_mask else layout, out)
    layout, picture = read_site(out, as_draft=True), out.with_name(f"{out.stem}_lanes.png")
    verdict = _check(layout, vehicle, robots)
    draw_site(layout, picture, verdict)
    counts = f"{len(layout.nodes)} nodes, {len(layout.lanes)} lanes and {len(layout.stations)} stations"
    click.echo(f"Wrote {out}, with {counts}, and {picture}")
    _report(out, verdict)
    return verdict.passes


def _check(layout: Site, vehicle: Vehicle, robots: int | None = None) -> Verdict:
    from agv_layout.check import check_site  # half a second, which a file that is refused need not wait for

    return check_site(layout, vehicle, robots)


def _mask(file: Path | None) -> OccupancyGrid | None:
    from agv_core.files.maps import read_map

    return read_map(file, is_mask=True) if file else None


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
