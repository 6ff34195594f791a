"""A vehicle's description, in a scenario or in a file of its own."""

from pathlib import Path

from agv_core.files.document import Value, read_document
from agv_core.vehicle import Vehicle

LIMITS = {
    "length": (0.05, 10),
    "width": (0.05, 10),
    "max_speed": (0.05, 5),
    "max_accel": (0.05, 20),
    "max_decel": (0.05, 20),
    "max_turn_rate": (0.05, 10),
    "max_turn_accel": (0.05, 50),
    "handling_time": (0, 3600),
}
OPTIONAL = ("max_turn_accel",)


def read_vehicle(file: Path) -> Vehicle:
    return parse_vehicle(read_document(file))


def parse_vehicle(value: Value) -> Vehicle:
    fields = value.fields([key for key in LIMITS if key not in OPTIONAL], OPTIONAL)
    return Vehicle(**{key: field.number(*LIMITS[key]) for key, field in fields.items()})
