"""A transport order, as a client gives it."""

from collections.abc import Sequence
from typing import NamedTuple

from agv_core.errors import InputError, unknown
from agv_core.site import Site, StationKind

MAX_NAME_BYTES = 120  # an order, with its three names and its needs, has to fit one frame
MAX_CAPABILITIES = 8
LIMITS = {"priority": 9, "earliest": 10**8, "due": 10**8, "weight": 10**6}


class Order(NamedTuple):
    """Times count from when the fleet is first given the order, since no two clocks need agree."""

    id: str
    pickup: str
    dropoff: str
    priority: int = 0  # each step doubles what its waiting costs
    earliest: int = 0  # s before which the load is not picked
    due: int | None = None  # s within which it should be dropped
    weight: int = 0  # kg
    needs: tuple[str, ...] = ()  # capabilities of the vehicle

    @property
    def is_timed(self) -> bool:
        return self.earliest > 0 or self.due is not None

    @property
    def wants(self) -> str:
        """What it takes of a vehicle, in words."""
        return " and ".join([*self.needs, *([f"a payload of {self.weight} kg"] if self.weight else [])])

    def check(self, site: Site) -> None:
        """Raise `InputError` unless this order can be served at the site."""
        if not 0 < len(self.id.encode()) <= MAX_NAME_BYTES:
            raise InputError(f"an order's id takes 1 to {MAX_NAME_BYTES} bytes")
        for name in (self.pickup, self.dropoff):
            check_load_station(site, name)
        if self.pickup == self.dropoff:
            raise InputError(f"pickup and dropoff are both {self.pickup!r}")
        self.check_terms()

    def check_terms(self) -> None:
        for field, most in LIMITS.items():
            if not (isinstance(value := getattr(self, field) or 0, int) and 0 <= value <= most):
                raise InputError(f"{field} takes a whole number from 0 to {most}, not {value}")
        if self.due is not None and self.due < self.earliest:
            raise InputError("it is due before its earliest start")
        check_capabilities(self.needs)


def check_load_station(site: Site, name: str) -> None:
    if name not in site.stations:
        raise InputError(unknown("station", name, site.stations))
    if (kind := site.stations[name].kind) is not StationKind.LOAD:
        raise InputError(f"{name!r} is a {kind} station, where no loads are handled")


def split_capabilities(text: str) -> tuple[str, ...]:
    """Words, between spaces, commas or semicolons."""
    return tuple(sorted(set(text.replace(",", " ").replace(";", " ").split())))


def check_capabilities(names: Sequence[str]) -> None:
    if len(names) > MAX_CAPABILITIES or len("".join(names).encode()) > MAX_NAME_BYTES:
        raise InputError(f"at most {MAX_CAPABILITIES} capabilities, of {MAX_NAME_BYTES} bytes together")
