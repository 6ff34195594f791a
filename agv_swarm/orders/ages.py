"""How long ago the fleet was given each order, with no shared clock.

A peer counts from when it first heard of an order, and takes any greater age that its history shows. Witnesses also
store and tell the ages of those that have a due time or an earliest start. So an age is never too great, and no load
is picked early. Time in which every peer was switched off does not count.
"""

import math
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from agv_comms.mesh import Mesh
from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_swarm.orders.entry import Entry, Stage, tag
from agv_swarm.topics import Topic

LONGEST_STEP = 1.0  # s. More than this between two steps may be a clock that jumped.
TELLING_PERIOD = 5.0  # s
TOLD_AT_A_TIME = 100
SAVING_PERIOD = 30.0  # s


class Report(NamedTuple):
    order: int  # its tag
    age: int  # tenths of a second


class Ages:
    def __init__(self, mesh: Mesh, store: Store) -> None:
        self._mesh = mesh
        self._store = store
        self._clock = 0.0
        self._stepped_at = math.inf
        self._tell_at, self._save_at = TELLING_PERIOD, SAVING_PERIOD
        self._born_at: dict[str, float] = {}
        self._tagged: dict[int, list[str]] = {}
        self._witnessed: dict[str, None] = {}  # in the order in which they are next told of
        mesh.subscribe(Topic.AGES, tuple[Report, ...], self._hear)

    def of(self, order: str) -> float:
        return self._clock - self._born_at.get(order, self._clock)

    def all(self) -> dict[str, float]:
        """Of the open orders that have a due time or an earliest start."""
        return {order: self.of(order) for orders in self._tagged.values() for order in orders}

    def note(self, order: str, entry: Entry | None) -> None:
        """The order's latest entry, or none once it is compacted."""
        if entry is None:
            del self._born_at[order]
        else:
            saved = self._store.get(f"age/{order}")
            known = [unpack(int, saved) if saved else 0, *(event.at for event in entry.timeline)]
            self._born_at[order] = self._clock - max(self.of(order), *known)
        if entry and entry.stage is Stage.OPEN and entry.order.is_timed:
            self._follow(order, entry.witnesses)
        else:
            self._forget(order)

    def _follow(self, order: str, witnesses: Collection[int]) -> None:
        if order not in (tagged := self._tagged.setdefault(tag(order), [])):
            tagged.append(order)
        if self._mesh.identity.id in witnesses:
            self._witnessed[order] = None

    def _forget(self, order: str) -> None:
        if order in (tagged := self._tagged.get(tag(order), [])):
            tagged.remove(order)
            if not tagged:
                del self._tagged[tag(order)]
            self._witnessed.pop(order, None)
            self._store.delete(f"age/{order}")

    def step(self, now: float) -> None:
        self._clock += min(max(now - self._stepped_at, 0.0), LONGEST_STEP)
        self._stepped_at = now
        if self._clock >= self._tell_at and (orders := list(islice(self._witnessed, TOLD_AT_A_TIME))):
            self._tell_at = self._clock + TELLING_PERIOD
            self._mesh.flood(Topic.AGES, [Report(tag(order), int(10 * self.of(order))) for order in orders])
            for order in orders:
                self._witnessed[order] = self._witnessed.pop(order)
        if self._clock >= self._save_at:
            self._save_at = self._clock + SAVING_PERIOD
            for order in self._witnessed:
                self._store.put(f"age/{order}", pack(int(self.of(order))))

    def _hear(self, now: float, origin: int, reports: tuple[Report, ...]) -> None:
        for report in reports:
            if len(orders := self._tagged.get(report.order, [])) == 1:
                # Our clock still shows the last step. Without the allowance, ages would creep up as they go round.
                born_at = self._clock + LONGEST_STEP - min(report.age, 2**40) / 10
                self._born_at[orders[0]] = min(self._born_at[orders[0]], born_at)
