"""A vehicle's description, in a scenario or in a file of its own."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agv_core.errors import InputError
from agv_core.files.document import Value, read_document
from agv_core.order import MAX_CAPABILITIES, check_capabilities, split_capabilities
from agv_core.vehicle import Battery, Size, Vehicle

LIMITS = {
    "length": (0.05, 10),
    "width": (0.05, 10),
    "max_speed": (0.05, 5),
    "max_accel": (0.05, 20),
    "max_decel": (0.05, 20),
    "max_turn_rate": (0.05, 10),
    "max_turn_accel": (0.05, 50),
    "handling_time": (0, 3600),
    "payload": (0, 1e6),
}
BATTERY_LIMITS = {"capacity": (1, 1e6), "working_power": (1, 1e6), "idle_power": (0, 1e6), "charging_power": (1, 1e6)}
KEYS = (*LIMITS, "capabilities", "battery")
OPTIONAL = ("max_turn_accel", "payload", "capabilities", "battery")


def read_vehicle(file: Path) -> Vehicle:
    return parse_vehicle(read_document(file))


def parse_vehicle(value: Value) -> Vehicle:
    fields = value.fields([key for key in KEYS if key not in OPTIONAL], OPTIONAL)
    return Vehicle(**{key: _parse(key, field) for key, field in fields.items()})


def parse_variant(value: Value, usual: Vehicle) -> Vehicle:
    """A vehicle that is described by how it differs from the usual one."""
    fields = value.fields((), KEYS)
    return replace(usual, **{key: _parse(key, field) for key, field in fields.items()})


def parse_size(value: Value) -> Size:
    return Size(**{key: _parse(key, field) for key, field in value.fields(Size._fields).items()})


def describe_vehicle(vehicle: Vehicle, usual: Vehicle | None = None) -> dict[str, Any]:
    """What `parse_vehicle` reads back, or with the usual vehicle, `parse_variant`."""
    implied = asdict(usual) if usual else {"payload": None, "capabilities": (), "battery": None}
    return {key: value for key, value in asdict(vehicle).items() if key not in implied or value != implied[key]}


def _parse(key: str, value: Value) -> Any:
    if key == "battery":
        return _battery(value)
    return _capabilities(value) if key == "capabilities" else value.number(*LIMITS[key])


def _battery(value: Value) -> Battery:
    fields = value.fields(BATTERY_LIMITS)
    battery = Battery(**{key: field.number(*BATTERY_LIMITS[key]) for key, field in fields.items()})
    if battery.idle_power > battery.working_power:
        raise fields["idle_power"].error("is more than working_power")
    return battery


def _capabilities(value: Value) -> tuple[str, ...]:
    items = [value] if value.is_single else value.items(MAX_CAPABILITIES)
    names = split_capabilities(" ".join(item.text() for item in items))
    try:
        check_capabilities(names)
    except InputError as error:
        raise value.error(str(error)) from None
    return names
