"""An order and how far it has got, as every peer stores it."""

import zlib
from enum import IntEnum
from typing import NamedTuple

from agv_comms.frames import MAX_BODY_BYTES
from agv_comms.replica import Record
from agv_comms.wire import WireError, pack, unpack
from agv_comms.witnesses import WITNESSES
from agv_core.errors import InputError
from agv_core.order import MAX_NAME_BYTES, Order

PREFIX = "order/"
MAX_RECORD_BYTES = MAX_BODY_BYTES - 16
MAX_TEXT_BYTES = 200
MAX_COUNT = 2**48


class Stage(IntEnum):
    """Within an epoch, an order only moves down this list."""

    OPEN = 0
    AWARDED = 1
    CARRIED = 2
    ATTENTION = 3  # nobody knows where the load is, and a person has to look. Its robot may yet turn up and deliver.
    CANCELLED = 4
    DELIVERED = 5

    @property
    def has_ended(self) -> bool:
        return self >= Stage.ATTENTION

    @property
    def is_final(self) -> bool:
        return self >= Stage.CANCELLED


class Kind(IntEnum):
    GIVEN = 0
    AWARDED = 1
    LIFTED = 2
    DELIVERED = 3
    CANCELLED = 4
    ATTENTION = 5
    SILENT = 6  # attention, only because its robot is not heard
    HANDED_BACK = 7
    TRIED_AGAIN = 8
    FORCED = 9
    REWITNESSED = 10
    REPRIORITISED = 11
    RECALLED = 12


class Event(NamedTuple):
    kind: Kind
    tenths: int  # of a second, since the fleet was given the order
    text: str = ""

    @property
    def at(self) -> float:
        return self.tenths / 10


class Load(IntEnum):
    """What becomes of a cancelled order's load, if it is aboard."""

    FINISH = 0
    RETURN = 1
    DIVERT = 2


class Resolution(IntEnum):
    """What a person found, who looked into an order that needed attention."""

    DELIVERED = 0
    CANCELLED = 1
    AGAIN = 2  # the load is at its pickup, and its robot will not take it


class Recall(NamedTuple):
    """A wish that an order be cancelled. The latest counts."""

    revision: int
    load: Load
    station: str  # to divert to
    tenths: int


class Ranking(NamedTuple):
    """A change of priority. The latest counts."""

    revision: int
    priority: int
    tenths: int
    given: int  # the priority that the order came with


class Harm(IntEnum):
    NONE = 0
    OTHER_TERMS = 1  # the copy that lost was not the same order, and is not served
    AWARDED_TWICE = 2


class Twin(NamedTuple):
    """Marks an order of which there were two copies, each with witnesses of its own."""

    harm: Harm
    is_seen: bool = False  # by an operator
    text: str = ""


class Lineage(NamedTuple):
    """Tells apart copies of an order that no one set of witnesses has kept in step."""

    copy: int = 0  # a hash of its terms and its first witnesses
    branch: int = 0  # a hash of the latest step that was taken without its witnesses, such as forcing it
    forked_at: int = 0  # the epoch of the first such step


class Entry(NamedTuple):
    order: Order  # at its present priority
    serial: int  # Lamport time of its arrival among the orders
    witnesses: tuple[int, ...]
    epoch: int = 0  # rises each time that it is opened anew
    stage: Stage = Stage.OPEN
    robot: int | None = None
    robot_name: str | None = None
    note: str | None = None  # why it needs attention, or how it was cancelled
    reason: str | None = None  # why it went to that robot
    lineage: Lineage = Lineage()
    was_awarded: bool = False  # in any epoch
    ended: int = 0  # Lamport time of its end among the orders, once that is final
    changes: int = 0
    history: tuple[Event, ...] = ()  # the latest of those changes
    ranking: Ranking | None = None
    recall: Recall | None = None
    twin: Twin | None = None

    @property
    def given(self) -> Order:
        return self.order._replace(priority=self.ranking.given) if self.ranking else self.order

    @property
    def term(self) -> int:
        """Names this epoch of this copy, and so the one award that it can have."""
        return zlib.crc32(pack((self.epoch, self.lineage)))

    @property
    def question(self) -> str:
        """What its witnesses decide, once."""
        return f"{self.term:x}/{self.order.id}"

    @property
    def harm(self) -> Harm:
        return self.twin.harm if self.twin else Harm.NONE

    @property
    def is_in_conflict(self) -> bool:
        return self.twin is not None and self.twin.harm > Harm.NONE and not self.twin.is_seen

    @property
    def awaits_its_robot(self) -> bool:
        """Whether it needs attention only because its robot was not heard."""
        return self.stage is Stage.ATTENTION and [event.kind for event in self.history[-1:]] == [Kind.SILENT]

    @property
    def timeline(self) -> list[Event]:
        events = [Event(Kind.GIVEN, 0), *self.history]
        if self.ranking:
            events.append(Event(Kind.REPRIORITISED, self.ranking.tenths, str(self.ranking.priority)))
        if recall := self.recall:
            events.append(Event(Kind.RECALLED, recall.tenths, f"{recall.load.name.lower()} {recall.station}".strip()))
        return sorted(events, key=lambda event: (event.tenths, Kind.GIVEN < event.kind < Kind.REPRIORITISED))

    def record(self) -> Record:
        return Record(PREFIX + self.order.id, 0, pack(self._replace(order=self.order._replace(id=""))))

    @classmethod
    def of(cls, record: Record) -> "Entry":
        entry = unpack(cls, record.body)
        return entry._replace(order=entry.order._replace(id=record.key.removeprefix(PREFIX)))

    def fitted(self) -> "Entry":
        """Cut to fit a frame. The oldest events go first, and then what is only there to be read."""
        entry = self
        while len(pack(entry.record())) > MAX_RECORD_BYTES:
            if len(entry.history) > 1:
                entry = entry._replace(history=entry.history[1:])
            elif entry.reason:
                entry = entry._replace(reason=None)
            else:
                history = tuple(event._replace(text="") for event in entry.history)
                twin = entry.twin and entry.twin._replace(text=clip(entry.twin.text, 40))
                return entry._replace(history=history, twin=twin, note=entry.note and clip(entry.note, 40))
        return entry

    def check(self) -> None:
        """Raise `WireError` unless a peer could have made it."""
        order, wishes = self.order, (*(self.ranking or ()), *(self.recall or ()))
        names = order.id, order.pickup, order.dropoff, self.robot_name or "", self.recall.station if self.recall else ""
        counts = self.serial, self.epoch, self.ended, self.changes, *self.lineage, *wishes
        counts += tuple(event.tenths for event in self.history)
        if not (
            0 < len(self.witnesses) == len(set(self.witnesses)) <= WITNESSES
            and all(len(name.encode()) <= MAX_NAME_BYTES for name in names)
            and all(0 <= count < MAX_COUNT for count in counts if type(count) is int)
            and (self.ranking is None or self.ranking.priority == order.priority)
            and (self.robot is not None or self.stage not in (Stage.AWARDED, Stage.CARRIED))
        ):
            raise WireError("an order's record is out of range")
        try:
            order.check_terms()
            self.given.check_terms()
        except InputError as error:
            raise WireError(str(error)) from None


def new_entry(order: Order, serial: int, witnesses: tuple[int, ...]) -> Entry:
    return Entry(order, serial, witnesses, lineage=Lineage(zlib.crc32(pack((order, witnesses)))))


def clip(text: str, size: int = MAX_TEXT_BYTES) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")


def tag(order: str) -> int:
    """A short name for an order in plans, where a mix-up costs only time."""
    return zlib.crc32(order.encode())
