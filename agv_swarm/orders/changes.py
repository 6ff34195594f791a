"""What can happen to an order. Peers who hold the same entry and apply the same change get the same entry."""

import zlib
from typing import NamedTuple

from agv_comms.wire import WireError, pack
from agv_swarm.orders.entry import Entry, Event, Kind, Lineage, Stage

EVENTS_KEPT = 12

LEADS_TO = {
    Kind.AWARDED: Stage.AWARDED,
    Kind.LIFTED: Stage.CARRIED,
    Kind.DELIVERED: Stage.DELIVERED,
    Kind.CANCELLED: Stage.CANCELLED,
    Kind.ATTENTION: Stage.ATTENTION,
    Kind.SILENT: Stage.ATTENTION,
    Kind.HANDED_BACK: Stage.OPEN,
    Kind.TRIED_AGAIN: Stage.OPEN,
    Kind.FORCED: Stage.OPEN,
    Kind.REWITNESSED: Stage.OPEN,
}


class Change(NamedTuple):
    kind: Kind
    text: str = ""  # why
    robot: int | None = None  # whose the order is from now on
    robot_name: str | None = None
    witnesses: tuple[int, ...] = ()  # from now on
    tenths: int = 0
    ended: int = 0

    def applied_to(self, entry: Entry) -> Entry:
        if (stage := LEADS_TO.get(self.kind)) is None:
            raise WireError("not a change of an order's stage")
        if entry.stage is Stage.OPEN and self.kind in (Kind.FORCED, Kind.ATTENTION):
            entry = entry._replace(lineage=self._fork(entry))
        event = Event(self.kind, self.tenths, (self.robot_name or "") if stage is Stage.AWARDED else self.text)
        history = (*entry.history, event)[-EVENTS_KEPT:]
        entry = entry._replace(stage=stage, ended=self.ended, changes=entry.changes + 1, history=history)
        if stage is Stage.OPEN:
            return self._reopen(entry)
        if self.robot is not None:
            entry = entry._replace(robot=self.robot, robot_name=self.robot_name, was_awarded=True)
        return (
            entry._replace(reason=self.text or None)
            if stage is Stage.AWARDED
            else entry._replace(note=self.text or None)
        )

    def _reopen(self, entry: Entry) -> Entry:
        """Handing back and trying again keep the witnesses, so that two who do it at once raise the same question."""
        entry = entry._replace(robot=None, robot_name=None, note=None, reason=None)
        return entry._replace(epoch=entry.epoch + 1, witnesses=self.witnesses or entry.witnesses)

    def _fork(self, entry: Entry) -> Lineage:
        """Its witnesses, who were not asked, may still decide otherwise."""
        copy, branch, forked_at = entry.lineage
        return Lineage(copy, zlib.crc32(pack((entry.term, self.witnesses))), forked_at if branch else entry.epoch)


class News(NamedTuple):
    """A change in a few bytes, for the peers who hold the entry that it follows on."""

    order: str
    term: int
    stage: Stage
    change: Change
