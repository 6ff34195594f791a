"""A transport order, as a client gives it."""

from typing import NamedTuple

from agv_core.errors import InputError, unknown
from agv_core.site import Site, StationKind

MAX_NAME_BYTES = 120  # an order, with its three names, has to fit one frame


class Order(NamedTuple):
    id: str
    pickup: str
    dropoff: str

    def check(self, site: Site) -> None:
        """Raise `InputError` unless this order can be served at the site."""
        if not 0 < len(self.id.encode()) <= MAX_NAME_BYTES:
            raise InputError(f"an order's id takes 1 to {MAX_NAME_BYTES} bytes")
        for name in (self.pickup, self.dropoff):
            if name not in site.stations:
                raise InputError(unknown("station", name, site.stations))
            if (kind := site.stations[name].kind) is not StationKind.LOAD:
                raise InputError(f"{name!r} is a {kind} station, where no loads are handled")
        if self.pickup == self.dropoff:
            raise InputError(f"pickup and dropoff are both {self.pickup!r}")
