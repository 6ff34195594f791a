"""A scenario file's `sensors` and `buttons`."""

from collections.abc import Collection
from typing import Any

from agv_core.errors import InputError
from agv_core.files.document import Value
from agv_core.geometry import Point
from agv_core.order import LIMITS, MAX_CAPABILITIES, Order
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_sim.order_lists import MAX_TIME
from agv_sim.scenario import CallButton, PresenceSensor
from agv_swarm.fleet import Abilities
from agv_swarm.sensing.button import check_name
from agv_swarm.sensing.sensor import MAX_RADIUS, RADIUS

MAX_PRESSES = 100_000
TERMS = "priority", "weight"


def parse_sensor(value: Value, site: Site) -> PresenceSensor:
    fields = value.fields(("at",), ("radius",))
    radius = fields["radius"].number(0.1, MAX_RADIUS) if "radius" in fields else RADIUS
    return PresenceSensor(_place(fields["at"], site), radius)


def parse_button(name: str, value: Value, site: Site, fleet: Collection[Vehicle]) -> CallButton:
    fields = value.fields(("pickup", "dropoff"), ("at", "presses", "needs", *TERMS))
    pickup, dropoff = (fields[end].one_of(site.stations, "station") for end in ("pickup", "dropoff"))
    needs = fields["needs"].items(MAX_CAPABILITIES) if "needs" in fields else []
    terms: dict[str, Any] = {term: fields[term].count(LIMITS[term]) for term in TERMS if term in fields}
    order = Order(name, pickup, dropoff, needs=tuple(sorted({need.name() for need in needs})), **terms)
    try:
        check_name(name)
        order.check(site)
    except InputError as error:
        raise value.error(str(error)) from None
    if not any(Abilities.of(vehicle).suit(order) for vehicle in fleet):
        raise value.error(f"no robot has {order.wants}")
    presses = fields["presses"].items(MAX_PRESSES) if "presses" in fields else []
    at = _place(fields["at"], site) if "at" in fields else site.point_of(pickup)
    return CallButton(at, order, tuple(sorted(press.number(0, MAX_TIME) for press in presses)))


def describe_sensor(sensor: PresenceSensor) -> dict[str, object]:
    return {"at": list(sensor.at), "radius": sensor.radius}


def describe_button(button: CallButton) -> dict[str, object]:
    at, order, presses = button
    terms = {term: getattr(order, term) for term in ("pickup", "dropoff", *TERMS)}
    return {"at": list(at), **terms, "needs": list(order.needs), "presses": list(presses)}


def _place(value: Value, site: Site) -> Point:
    return site.point_of(value.one_of(site.stations, "station")) if value.is_single else value.point()
