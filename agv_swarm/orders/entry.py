"""An order and how far it has got, as every peer stores it."""

import zlib
from enum import IntEnum
from typing import NamedTuple

from agv_comms.records import Record
from agv_comms.wire import WireError, pack, unpack
from agv_core.errors import InputError
from agv_core.order import Order

PREFIX = "order/"


class Stage(IntEnum):
    """An order only ever moves down this list."""

    OPEN = 0
    AWARDED = 1
    CARRIED = 2
    ATTENTION = 3  # nobody knows where the load is, and a person has to look. Its robot may yet turn up and deliver.
    CANCELLED = 4
    DELIVERED = 5

    @property
    def has_ended(self) -> bool:
        return self >= Stage.ATTENTION


class Entry(NamedTuple):
    order: Order
    serial: int  # Lamport time of its arrival among the orders
    witnesses: tuple[int, ...]
    epoch: int = 0  # rises each time that the witnesses are replaced
    stage: Stage = Stage.OPEN
    robot: int | None = None
    robot_name: str | None = None
    note: str | None = None  # why it needs attention
    reason: str | None = None  # why it went to that robot

    @property
    def question(self) -> str:
        """What its witnesses decide, once."""
        return f"{self.epoch}/{self.order.id}"

    def record(self) -> Record:
        # Stage outranks epoch: where a split fleet has two copies of an order, the one that got further must win.
        return Record(PREFIX + self.order.id, self.stage << 32 | self.epoch, pack(self))

    @classmethod
    def of(cls, record: Record) -> "Entry":
        entry = unpack(cls, record.body)
        if entry.record() != record or not entry.witnesses:
            raise WireError("an order's record contradicts itself")
        try:
            entry.order.check_terms()
        except InputError as error:
            raise WireError(str(error)) from None
        return entry


def tag(order: str) -> int:
    """A short name for an order in plans, where a mix-up costs only time."""
    return zlib.crc32(order.encode())
