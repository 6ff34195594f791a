"""One peer's copy of every order: merged with the others' copies, indexed, and compacted some time after its end."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Collection
from random import Random

from agv_comms.mesh import Mesh
from agv_comms.replica import Record, Replica, Shelf
from agv_comms.store import Store
from agv_comms.wire import WireError
from agv_swarm.orders.archive import Archive, number_of
from agv_swarm.orders.changes import Change, News
from agv_swarm.orders.entry import PREFIX, Entry, Harm, Kind, Stage
from agv_swarm.orders.merging import merge

SHELF = Shelf()
NEWS_TOPIC = 24
KEPT = 1000  # orders that end before one that has ended is compacted
BATCH = 50


class Ledger:
    """A subclass learns of each change through `_replace`."""

    def __init__(self, mesh: Mesh, store: Store, rng: Random) -> None:
        self.entries: dict[str, Entry] = {}  # all but those that have been compacted
        self.unfinished: dict[str, Entry] = {}
        self.open: dict[str, Entry] = {}  # to bids
        self.awarded: dict[str, Entry] = {}
        self.attention: dict[str, Entry] = {}
        self.conflicts: dict[str, Entry] = {}
        self.latest_serial = 0
        self.watchers: list[Callable[[Entry], None]] = []
        self._mesh = mesh
        self._store = store
        self._replica = Replica(mesh, store, rng, self._absorb, SHELF)
        self._archive = Archive(self._replica)
        self._final: dict[str, Entry] = {}
        self._numbers: list[tuple[int, str]] = []  # of the entries in the archive's terms, rising
        self._latest_end = self._compacted_to = 0
        for record in self._replica.records(PREFIX):
            entry = Entry.of(record)
            self._replace(entry.order.id, None, entry)
        mesh.subscribe(SHELF.news, Record, lambda now, origin, record: self._absorb(record))
        mesh.subscribe(NEWS_TOPIC, News, self._hear_news)

    @property
    def ended(self) -> Counter[Stage]:
        recent = Counter(entry.stage for entry in self._final.values())
        return recent + Counter({Stage.ATTENTION: len(self.attention), **self._archive.sizes})

    def stage_of(self, order: str) -> Stage | None:
        """Also of one that has been compacted."""
        entry = self.entries.get(order)
        return entry.stage if entry else self._archive.stage_of(order)

    def _apply(self, entry: Entry, change: Change) -> None:
        """Make a change here, and tell the fleet."""
        if change.kind in (Kind.DELIVERED, Kind.CANCELLED):
            change = change._replace(ended=self._latest_end + 1)
        if self._merge(change.applied_to(entry)):
            self._tell(NEWS_TOPIC, News(entry.order.id, entry.term, entry.stage, change))

    def _publish(self, entry: Entry) -> None:
        if self._merge(entry):
            self._tell(SHELF.news, self.entries[entry.order.id].record())

    def _tell(self, topic: int, content: object) -> None:
        if not self._store.fault:
            self._mesh.flood(topic, content, insist=True)

    def _hear_news(self, now: float, origin: int, news: News) -> None:
        entry = self.entries.get(news.order)
        if entry and (entry.term, entry.stage) == (news.term, news.stage):
            changed = news.change.applied_to(entry)
            changed.check()
            self._merge(changed)
        elif entry is None or (entry.stage < news.stage or entry.term != news.term):
            self._replica.disagree(now)

    def _absorb(self, record: Record) -> None:
        if not record.key.startswith(PREFIX):
            self._drop_archived(self._archive.absorb(record))
            return
        entry = Entry.of(record)
        entry.check()
        if entry.record() != record:
            raise WireError("an order's record contradicts itself")
        if entry.order.id in self.entries or (stage := self._archive.stage_of(entry.order.id)) is None:
            self._merge(entry)
        else:
            self._archive.add([entry])
            self._archive.offer(entry.order.id, stage)

    def _merge(self, entry: Entry) -> bool:
        """Whether it was news."""
        held = self.entries.get(entry.order.id)
        if entry == held:
            return False
        merged = (merge(held, entry) if held else entry).fitted()
        if merged == held:
            return False
        self._replica.put(merged.record())
        self._replace(entry.order.id, held, merged)
        if held and merged.twin and merged.harm > max(held.harm, entry.harm):
            self._report_conflict(merged, merged.twin.text)
        return True

    def _report_conflict(self, entry: Entry, text: str) -> None:
        if entry.harm is Harm.AWARDED_TWICE and not entry.stage.is_final:
            tenths = max((event.tenths for event in entry.history), default=0)
            self._merge(Change(Kind.ATTENTION, text, tenths=tenths).applied_to(entry))
        self._tell(SHELF.news, self.entries[entry.order.id].record())

    def _compact(self) -> None:
        """Every peer does the same as it hears of the same ends, so compaction takes no messages."""
        if (horizon := (self._latest_end - KEPT) // BATCH * BATCH) > self._compacted_to:
            self._compacted_to = horizon
            self._drop([entry for entry in self._final.values() if entry.ended <= horizon and not entry.is_in_conflict])

    def _drop_archived(self, span: range) -> None:
        first, last = (bisect_left(self._numbers, (number, "")) for number in (span.start, span.stop))
        self._drop([self.entries[order] for _, order in self._numbers[first:last] if self._archive.stage_of(order)])

    def _drop(self, entries: Collection[Entry]) -> None:
        self._archive.add(entries)
        for entry in entries:
            self._replica.drop(PREFIX + entry.order.id)
            self._replace(entry.order.id, entry, None)

    def _replace(self, order: str, old: Entry | None, new: Entry | None) -> None:
        if old is None:
            insort(self._numbers, (number_of(order), order))
        if new is None:
            del self._numbers[bisect_left(self._numbers, (number_of(order), order))]
        stage = new and new.stage
        for index, belongs in (
            (self.entries, True),
            (self.unfinished, new and not new.stage.has_ended),
            (self.open, new and stage is Stage.OPEN and not new.recall),
            (self.awarded, stage is Stage.AWARDED),
            (self.attention, stage is Stage.ATTENTION),
            (self._final, new and new.stage.is_final),
            (self.conflicts, new and new.is_in_conflict),
        ):
            if new and belongs:
                index[order] = new
            else:
                index.pop(order, None)
        if new:
            self.latest_serial = max(self.latest_serial, new.serial)
            self._latest_end = max(self._latest_end, new.ended)
            if new.stage.is_final and new.ended <= self._compacted_to:  # it has come late
                self._compacted_to = 0
            for watcher in self.watchers:
                watcher(new)
