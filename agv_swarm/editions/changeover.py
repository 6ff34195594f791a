"""One robot's part in changing over to a published site.

Robots work on until all have the new site ready. Each then drives, under the old site's claims, to a stop that both
have, and when all stand, they switch. None of that is needed for safety: a robot halts while one in earshot has another
roadmap. It keeps the pause short, and leaves nobody stranded off the new lanes.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from agv_comms.blobs import Blobs
from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.site import Site
from agv_core.vehicle import Vehicle
from agv_swarm.editions.packing import LANES, MAPS, MapMissingError, fingerprint, unpack_site
from agv_swarm.editions.progress import Progress, Step
from agv_swarm.roadmap import Roadmap, compile_roadmap

KEY = "edition"
SETTLING_LIMIT = 90.0  # s, after which a robot that cannot get to such a stop switches where it stands
MAX_REASON_BYTES = 160


class Edition(NamedTuple):
    version: int
    digest: int
    lanes: bytes
    maps: bytes


class Adopted(NamedTuple):
    """On disk. It holds until the robot is started with another site file, which then counts as the later."""

    edition: Edition
    file: bytes  # the `fingerprint` of the site that the robot was started with


class Prepared(NamedTuple):
    edition: Edition
    roadmap: Roadmap | None
    refusal: str | None = None


def prepare(edition: Edition, known: Site, vehicle: Vehicle) -> Prepared:
    try:
        return Prepared(edition, compile_roadmap(unpack_site(edition.lanes, edition.maps, known), vehicle))
    except MapMissingError:
        return Prepared(edition, None, "the site's map has not arrived")
    except InputError as error:
        return Prepared(edition, None, str(error))


class Changeover:
    def __init__(self, roadmap: Roadmap, blobs: Blobs, store: Store) -> None:
        self.progress: Progress | None = None
        self.is_restoring = False  # after a start, until the site that it ran before has been compiled again
        self.common_stops: frozenset[int] | None = None  # while it settles: those of the old site's that it may use
        self._original = self._roadmap = roadmap
        self._blobs = blobs
        self._store = store
        self._seen: tuple[object, ...] = (None, None)
        self._job: Edition | None = None
        self._prepared: Prepared | None = None
        self._gives_up_at = math.inf
        self._told: object = None
        self._is_final = False  # nothing more will come of the edition in `progress`
        if stored := store.get(KEY):
            edition, file = unpack(Adopted, stored)
            if file == fingerprint(roadmap.site):
                self._job, self.is_restoring = edition, True
            else:
                self._tell(edition, Step.WAITING, "it has been started with another site file since", is_final=True)

    def take_job(self) -> Callable[[], Prepared] | None:
        """Work that may take many seconds, and touches nothing else. The shell runs it, and passes it to `finish`."""
        lanes, maps = held = self._blobs.held.get(LANES), self._blobs.held.get(MAPS)
        if lanes and not self.is_restoring and (lanes is not self._seen[0] or maps is not self._seen[1]):
            self._seen, is_same = held, self.progress is not None and self.progress.digest == lanes.digest
            if not is_same or not (self._is_final or (self._prepared and self._prepared.roadmap)):
                self._job = Edition(lanes.version, lanes.digest, lanes.body, maps.body if maps else b"")
                self._prepared = self.common_stops = None
                self._tell(self._job, Step.WAITING, "it is compiling the site")
        job, self._job = self._job, None
        return job and partial(prepare, job, self._original.site, self._original.vehicle)

    def finish(self, prepared: Prepared) -> None:
        if self.is_restoring or (self.progress and self.progress.digest == prepared.edition.digest):
            self._prepared = prepared
            self.is_restoring &= prepared.roadmap is not None
            if prepared.refusal:
                self._tell(prepared.edition, Step.WAITING, prepared.refusal)

    def take_news(self) -> bool:
        """Whether the robot has gone on a step, or back, since the last call."""
        told, self._told = self._told, self.progress and self.progress[:3]
        return told != self._told

    @property
    def is_pending(self) -> bool:
        return self._prepared is not None and self._prepared.roadmap is not None

    def step(
        self, now: float, others: Iterable[Progress | None], orders: Iterable[Order], stop: int | None, is_held: bool
    ) -> Roadmap | None:
        """The roadmap to switch to at once, if any.

        `stop` is where the robot stands with nothing under way, if it does. `is_held` says that it can go no further,
        as it hears another roadmap or is off the lanes.
        """
        if not self._prepared or not (roadmap := self._prepared.roadmap):
            return None
        edition = self._prepared.edition
        if self.is_restoring:
            return self._switch(edition, roadmap)
        steps = [other.step if other and other.digest == edition.digest else Step.WAITING for other in others]
        has_begun = Step.RUNNING in steps
        if not has_begun and (hindrance := _hindrance(orders, self._roadmap, roadmap)):
            self.common_stops = None
            self._tell(edition, Step.WAITING, hindrance)
        elif not has_begun and Step.WAITING in steps:
            self.common_stops = None
            self._tell(edition, Step.READY)
        else:
            if self.common_stops is None:
                self.common_stops, self._gives_up_at = _common_stops(self._roadmap, roadmap), now + SETTLING_LIMIT
            is_settled = stop in self.common_stops or (stop is not None and (is_held or now >= self._gives_up_at))
            if is_settled and (has_begun or Step.READY not in steps):
                return self._switch(edition, roadmap)
            self._tell(edition, Step.SETTLED if is_settled else Step.READY)
        return None

    def _switch(self, edition: Edition, roadmap: Roadmap) -> Roadmap:
        self._store.put(KEY, pack(Adopted(edition, fingerprint(self._original.site))))
        self._roadmap, self._prepared, self.common_stops, self.is_restoring = roadmap, None, None, False
        self._tell(edition, Step.RUNNING, is_final=True)
        return roadmap

    def _tell(self, edition: Edition, step: Step, reason: str | None = None, is_final: bool = False) -> None:
        reason = reason and reason.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
        self.progress, self._is_final = Progress(edition.version, edition.digest, step, reason), is_final


def _hindrance(orders: Iterable[Order], old: Roadmap, new: Roadmap) -> str | None:
    for order in orders:
        for station in (order.pickup, order.dropoff):
            if station in old.stations and station not in new.stations:
                return f"order {order.id!r} needs {station!r}, which the new site lacks"
    return None


def _common_stops(old: Roadmap, new: Roadmap) -> frozenset[int]:
    """To the centimetre. Not in a zone, nor where a robot may stand askew and then have no room to turn."""

    def fit(roadmap: Roadmap) -> dict[tuple[int, int], int]:
        return {
            (round(100 * x), round(100 * y)): stop
            for stop, (x, y) in enumerate(roadmap.stops)
            if roadmap.open_places[stop] and stop not in roadmap.exclusive
        }

    before, after = fit(old), fit(new)
    return frozenset(
        stop
        for point, stop in before.items()
        if point in after and (old.stops[stop] in old.no_turning or new.stops[after[point]] not in new.no_turning)
    )
