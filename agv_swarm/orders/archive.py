"""All that is kept of an order long after its end: that its id was delivered, or cancelled.

Each id stands for a number: a hash of the id without its last digits, plus those digits. So ids that count up make one
range however many there are, and any other id takes ten bytes.
"""

import re
from collections.abc import Collection
from hashlib import blake2b

from agv_comms.ranges import BITS, RangeSet
from agv_comms.replica import Record, Replica
from agv_comms.wire import WireError, pack
from agv_swarm.orders.entry import Entry, Stage

LAST_DIGITS = re.compile(r"([0-9]{1,15})[^0-9]*\Z")


def number_of(order: str) -> int:
    start, stop = found.span(1) if (found := LAST_DIGITS.search(order)) else (0, 0)
    stem = blake2b(pack((order[:start], stop - start, order[stop:])), digest_size=8).digest()
    return (int.from_bytes(stem) + int(order[start:stop] or 0)) % 2**BITS


class Archive:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._ids = {stage: RangeSet(replica, f"{stage.name.lower()}/") for stage in (Stage.DELIVERED, Stage.CANCELLED)}

    @property
    def sizes(self) -> dict[Stage, int]:
        return {stage: ids.size for stage, ids in self._ids.items()}

    def stage_of(self, order: str) -> Stage | None:
        number = number_of(order)
        return next((stage for stage, ids in self._ids.items() if number in ids), None)

    def add(self, entries: Collection[Entry]) -> None:
        """Those of them that are final."""
        for stage, ids in self._ids.items():
            ids.add(number_of(entry.order.id) for entry in entries if entry.stage is stage)

    def absorb(self, page: Record) -> range:
        """Returns the span in which the page's numbers lie."""
        for ids in self._ids.values():
            if page.key.startswith(ids.prefix):
                return ids.absorb(page)
        raise WireError("not a record of orders")

    def offer(self, order: str, stage: Stage) -> None:
        """To a neighbour who does not know of the order's end."""
        self._replica.offer(self._ids[stage].key_of(number_of(order)))
