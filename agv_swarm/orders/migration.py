"""Bringing the orders in a store of format 1 up to date. Every peer makes the same of the same record."""

from typing import NamedTuple

from agv_comms.agreement import Vote
from agv_comms.replica import Record
from agv_comms.store import Store
from agv_comms.wire import pack, unpack
from agv_core.order import MAX_NAME_BYTES, Order
from agv_swarm.orders.entry import PREFIX, Entry, Stage, clip
from agv_swarm.orders.job import KEY, Job, Phase
from agv_swarm.orders.ledger import SHELF


class _Entry(NamedTuple):
    order: Order
    serial: int
    witnesses: tuple[int, ...]
    epoch: int
    stage: Stage
    robot: int | None
    robot_name: str | None
    note: str | None
    reason: str | None


class _Job(NamedTuple):
    order: Order
    phase: Phase


def migrate(store: Store) -> None:
    if store.found_format > 1:
        return
    entries: dict[str, Entry] = {}
    for stored in store.values(SHELF.prefix + PREFIX):
        entry = Entry(*unpack(_Entry, unpack(Record, stored).body))
        entries[entry.order.id] = entry = entry._replace(
            robot_name=entry.robot_name and clip(entry.robot_name, MAX_NAME_BYTES),
            was_awarded=entry.robot is not None,
            ended=entry.serial if entry.stage.is_final else 0,
        ).fitted()
        store.put(SHELF.prefix + PREFIX + entry.order.id, pack(entry.record()))
    for stored in store.values("vote/"):
        vote = unpack(Vote, stored)
        store.delete(f"vote/{vote.question}")
        epoch, _, order = vote.question.partition("/")
        question = Entry(Order(order, "", ""), 0, (), int(epoch)).question
        store.put(f"vote/{question}", pack(vote._replace(question=question)))
    if stored_job := store.get(KEY):
        job = unpack(_Job, stored_job)
        store.put(KEY, pack(Job(*job, term=entries[job.order.id].term)))
