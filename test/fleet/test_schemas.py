"""Each demand that a reader makes of a file is looked up in that file's published schema."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
import yaml

from agv_core.files.document import Value
from agv_core.files.vehicles import read_vehicle
from agv_core.order import Order
from agv_core.site import Station, StationKind
from agv_core.vehicle import Battery, Vehicle
from agv_sim.scenario import CallButton, Fault, PresenceSensor, Publication, RadioModel
from agv_sim.scenario_files import read_scenario, write_scenario

from support.sites import make_scenario, make_site

SCHEMAS = Path(__file__).parents[2] / "schemas"


def load(name):
    """With every reference filled in."""

    def fill(part):
        if not isinstance(part, dict):
            return part
        filled = {key: fill(value) for key, value in part.items() if key not in ("$ref", "$defs")}
        if "$ref" not in part:
            return filled
        file, _, pointer = part["$ref"].partition("#/$defs/")
        return load_part(file or name, pointer) | filled

    def load_part(file, pointer):
        if not pointer:
            return load(file)
        return fill(json.loads((SCHEMAS / file).read_text())["$defs"][pointer])

    return fill(json.loads((SCHEMAS / name).read_text()))


def parts(schema, trail=""):
    """Each part of a schema, by a trail such as lanes.*.from."""
    yield trail, schema
    each = schema.get("items") or schema.get("additionalProperties")
    inner = {"*": each} if each else schema.get("properties", {})
    for key, part in inner.items():
        yield from parts(part, f"{trail}.{key}".lstrip("."))


@pytest.fixture
def files(tmp_path):
    """A site, a scenario and a vehicle that use every key."""
    vehicle = Vehicle(payload=100, capabilities=("cold",), battery=Battery(1000, 250, 25, 1500))
    site = make_site({"A": (0, 0), "B": (5, 0), "C": (10, 0)}, two_way=["AB", "BC"], loads="AB")
    lane = site.lanes[0]._replace(one_way=True, max_speed=1.0, zone="door", needs=("cold",))
    site = replace(site, lanes=(*site.lanes, lane), keepout=site.grid, largest_vehicle=vehicle.size)
    site.stations["C"] = Station("C", StationKind.CHARGER, heading=0.0)
    faults = Fault(1, 2, ("A",), ("A",), (3, 1, 0.2)), Fault(5, remove=("A",))
    extras = {"relays": {"R": (0, 1)}, "charges": {"A": 0.5}, "vehicles": {"A": replace(vehicle, max_speed=1)}}
    extras["sensors"] = {"S": PresenceSensor((5, 0))}
    extras["buttons"] = {"P": CallButton((0, 1), Order("P", "A", "B", needs=("cold",)), (4,))}
    extras["publish"] = (Publication(9, site),)
    file = write_scenario(
        make_scenario(site, "A", ["AB"], vehicle=vehicle, faults=faults, radio=RadioModel(30), **extras), tmp_path
    )
    (tmp_path / "vehicle.yaml").write_text(yaml.safe_dump(yaml.safe_load(file.read_text())["vehicle"]))
    return {name: tmp_path / f"{name}.yaml" for name in ("site", "scenario", "vehicle")}


@pytest.fixture
def demands(files, monkeypatch):
    """For each file and trail, what the readers asked of the value there, in a schema's words."""
    asked = {file: {} for file in files.values()}

    def watch(method, describe):
        original = getattr(Value, method)

        def watched(value, *arguments, **named):
            trail = re.sub(r"\[\d+]|\.[A-Z]\b", ".*", value.trail)  # the sample's own names are capital letters
            asked.get(value.file, {}).setdefault(trail, {}).update(describe(*arguments, **named))
            return original(value, *arguments, **named)

        monkeypatch.setattr(Value, method, watched)

    watch("fields", lambda required, optional=(): {"properties": {*required, *optional}, "required": set(required)})
    watch("number", lambda least=-1e7, most=1e7: {"minimum": least, "maximum": most})
    watch("keyword", lambda known, kind: {} if kind in ("key", "truth value") else {"enum": set(known)})
    watch("items", lambda most: {"maxItems": most})
    watch("entries", lambda most: {"maxProperties": most})
    read_scenario(files["scenario"])
    read_vehicle(files["vehicle"])
    return asked


@pytest.mark.parametrize("name", ["site", "scenario", "vehicle"])
def test_a_schema_has_the_readers_keys_and_limits(files, demands, name):
    schema, asked = dict(parts(load(f"{name}.schema.json"))), demands[files[name]]
    asked.pop("format", None)  # any later one is read, so that the message can say to upgrade
    assert len(asked) > 10
    for trail, demand in asked.items():
        stated = {"required": (), "maximum": math.inf} | schema[trail]
        for key, wanted in demand.items():
            assert (set(stated[key]) if isinstance(wanted, set) else stated[key]) == wanted, f"{trail}: {key}"


@pytest.mark.parametrize("name", ["site", "scenario", "vehicle"])
def test_a_schema_takes_a_written_file_and_refuses_an_unknown_key(files, name):
    schema, document = load(f"{name}.schema.json"), yaml.safe_load(files[name].read_text())
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError, match="colour"):
        jsonschema.validate(document | {"colour": "red"}, schema)
