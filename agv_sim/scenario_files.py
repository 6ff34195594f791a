"""Scenario files."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from scipy.spatial import cKDTree

from agv_core.errors import unknown
from agv_core.files.document import Value, read_document
from agv_core.files.sites import read_site, write_site
from agv_core.files.vehicles import describe_vehicle, parse_variant, parse_vehicle
from agv_core.geometry import Point
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_sim.device_files import describe_button, describe_sensor, parse_button, parse_sensor
from agv_sim.order_lists import MAX_TIME, read_orders, write_orders
from agv_sim.scenario import Fault, Publication, RadioModel, Scenario, Sensing

FORMAT = 1
MAX_PEERS = 5000
MAX_PEOPLE = 1000
MAX_FAULTS = 10_000
MAX_PUBLICATIONS = 20
RADIO_LIMITS = {"range": (0.1, math.inf), "loss": (0, 1), "delay": (0, 1)}
FIXED_NODES = "relays", "sensors", "buttons"
FAULT_KINDS = ("power_off", "partition", "obstacle", "remove")


def read_scenario(file: Path) -> Scenario:
    fields = read_document(file).fields(
        ("site", "orders", "duration", "vehicle", "robots"),
        ("format", "sensing", "radio", *FIXED_NODES, "people", "faults", "vehicles", "charges", "publish"),
    )
    if "format" in fields:
        fields["format"].check_format(FORMAT)
    site, vehicle = read_site(fields["site"].path()), parse_vehicle(fields["vehicle"])
    robots = _robots(fields["robots"], site)
    relays, sensors, buttons = nodes = [fields[key].entries(MAX_PEERS) if key in fields else {} for key in FIXED_NODES]
    kinds = dict.fromkeys(robots, "robot")
    for key, entries in zip(FIXED_NODES, nodes, strict=True):
        for name in sorted(entries.keys() & kinds.keys()):
            raise entries[name].error(f"{name!r} is also a {kinds[name]}'s name")
        kinds |= dict.fromkeys(entries, key.removesuffix("s"))
    radio = fields["radio"].fields((), RADIO_LIMITS) if "radio" in fields else {}
    faults = fields["faults"].items(MAX_FAULTS) if "faults" in fields else []
    vehicles = {name: parse_variant(value, vehicle) for name, value in _by_robot(fields, "vehicles", robots).items()}
    fleet = {name: vehicles.get(name, vehicle) for name in robots}
    later = fields["publish"].items(MAX_PUBLICATIONS) if "publish" in fields else []
    publish = sorted(map(_publication, later), key=lambda publication: publication.at)
    stations = {
        name: one for version in (*(one.site for one in publish), site) for name, one in version.stations.items()
    }
    _check_apart(fields["robots"], [site.point_of(station) for station in robots.values()], fleet.values())
    scenario = Scenario(
        site=site,
        vehicle=vehicle,
        robots=robots,
        orders=read_orders(fields["orders"].path(), replace(site, stations=stations), fleet.values()),
        duration=fields["duration"].number(0.1, MAX_TIME),
        sensing=Sensing(fields["sensing"].keyword(list(map(str, Sensing)), "sensing"))
        if "sensing" in fields
        else Sensing.LIDAR,
        radio=RadioModel(**{key: value.number(*RADIO_LIMITS[key]) for key, value in radio.items()}),
        relays={name: value.point() for name, value in relays.items()},
        people=fields["people"].count(MAX_PEOPLE) if "people" in fields else 0,
        faults=tuple(_fault(value, kinds) for value in faults),
        vehicles=vehicles,
        charges={name: _charge(value, fleet[name]) for name, value in _by_robot(fields, "charges", robots).items()},
        publish=tuple(publish),
        sensors={name: parse_sensor(value, site) for name, value in sensors.items()},
        buttons={name: parse_button(name, value, site, fleet.values()) for name, value in buttons.items()},
    )
    _ = scenario.roadmap  # refuses a vehicle that does not fit the site
    return scenario


def write_scenario(scenario: Scenario, folder: Path) -> Path:
    """Write the scenario, its site, map and orders into a folder, and return the scenario's file."""
    write_site(scenario.site, folder / "site.yaml")
    write_orders(scenario.orders, folder / "orders.csv")
    description: dict[str, Any] = {
        "format": FORMAT,
        "site": "site.yaml",
        "orders": "orders.csv",
        "duration": scenario.duration,
        "sensing": scenario.sensing.value,
        "vehicle": describe_vehicle(scenario.vehicle),
        "robots": scenario.robots,
        "radio": {key: value for key, value in scenario.radio._asdict().items() if value < math.inf},
        "relays": {name: list(point) for name, point in scenario.relays.items()},
        "people": scenario.people,
        "faults": [_describe_fault(fault) for fault in scenario.faults],
    }
    if scenario.vehicles:
        description["vehicles"] = {name: describe_vehicle(v, scenario.vehicle) for name, v in scenario.vehicles.items()}
    if scenario.sensors:
        description["sensors"] = {name: describe_sensor(sensor) for name, sensor in scenario.sensors.items()}
    if scenario.buttons:
        description["buttons"] = {name: describe_button(button) for name, button in scenario.buttons.items()}
    if scenario.charges:
        description["charges"] = scenario.charges
    for number, (at, site) in enumerate(scenario.publish, start=2):
        write_site(site, folder / f"site_{number}.yaml")
        description.setdefault("publish", []).append({"at": at, "site": f"site_{number}.yaml"})
    file = folder / "scenario.yaml"
    file.write_text(yaml.safe_dump(description, sort_keys=False, default_flow_style=None, allow_unicode=True), "utf-8")
    return file


def _robots(value: Value, site: Site) -> dict[str, str]:
    entries = value.entries(MAX_PEERS)
    if not entries:
        raise value.error("a scenario needs a robot")
    return {name: entry.one_of(site.stations, "station") for name, entry in entries.items()}


def _check_apart(robots: Value, starts: Sequence[Point], fleet: Collection[Vehicle]) -> None:
    entries = list(robots.entries(MAX_PEERS).items())
    for first, second in sorted(cKDTree(starts).query_pairs(2 * max(vehicle.radius for vehicle in fleet))):
        raise entries[second][1].error(f"starts too close to {entries[first][0]!r} for either to turn")


def _by_robot(fields: Mapping[str, Value], key: str, robots: Collection[str]) -> dict[str, Value]:
    entries = fields[key].entries(MAX_PEERS) if key in fields else {}
    for name in sorted(entries.keys() - robots):
        raise entries[name].error(unknown("robot", name, robots))
    return entries


def _charge(value: Value, vehicle: Vehicle) -> float:
    if not vehicle.battery:
        raise value.error("this robot's vehicle has no battery")
    return value.number(0, 1)


def _publication(value: Value) -> Publication:
    fields = value.fields(("at", "site"))
    return Publication(fields["at"].number(0, MAX_TIME), read_site(fields["site"].path()))


def _fault(value: Value, peers: Collection[str]) -> Fault:
    fields = value.fields(("at",), ("for", "radius", *FAULT_KINDS))
    if not fields.keys() & FAULT_KINDS:
        raise value.error(f"a fault needs one of {', '.join(FAULT_KINDS)}")
    if ("obstacle" in fields) != ("radius" in fields):
        raise value.error("'obstacle' and 'radius' go together")
    if "remove" in fields and "for" in fields:
        raise fields["for"].error("'remove' is for good")

    def names(kind: str) -> tuple[str, ...]:
        return tuple(item.one_of(peers, "peer") for item in fields[kind].items(2 * MAX_PEERS)) if kind in fields else ()

    return Fault(
        at=fields["at"].number(0, MAX_TIME),
        lasts=fields["for"].number(0, MAX_TIME) if "for" in fields else math.inf,
        power_off=names("power_off"),
        partition=names("partition"),
        obstacle=(*fields["obstacle"].point(), fields["radius"].number(0.01, 100)) if "obstacle" in fields else None,
        remove=names("remove"),
    )


def _describe_fault(fault: Fault) -> dict[str, object]:
    description: dict[str, object] = {"at": fault.at} | ({"for": fault.lasts} if fault.lasts < math.inf else {})
    description |= {kind: list(getattr(fault, kind)) for kind in FAULT_KINDS if getattr(fault, kind)}
    if fault.obstacle:
        description |= {"obstacle": list(fault.obstacle[:2]), "radius": fault.obstacle[2]}
    return description
