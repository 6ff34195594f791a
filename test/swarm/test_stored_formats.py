"""Stores as each release wrote them. Add a file for a new format, and never change an old one."""

import json
from pathlib import Path

import pytest

from agv_comms.agreement import Vote
from agv_comms.wire import unpack
from agv_core.order import Order
from agv_swarm.orders.carrier import Carrier, Phase
from agv_swarm.orders.entry import Harm, Kind, Stage

from support.network import Network


def started_on(file):
    stored = json.loads((Path(__file__).with_name("stores") / file).read_text())
    network = Network("a")
    network.disks["a"] = {key: bytes.fromhex(value) for key, value in stored.items()}
    network.start("a")
    return network


@pytest.mark.parametrize("restarts", [0, 1])
def test_a_store_of_format_1_opens_whole(restarts):
    network = started_on("format_1.json")
    for _ in range(restarts):
        network.tick()
        network.start("a")
    peer, entries = network["a"], network["a"].orders.entries
    assert peer.identity.boot == 2 + restarts
    assert {name: entry.stage for name, entry in entries.items()} == {
        stage.name.lower(): stage for stage in Stage if stage is not Stage.AWARDED
    }
    assert entries["open"].order == Order("open", "rack", "dock", 2, 5, 600, 40, ("fork",))
    assert entries["attention"].note == "the load could not be lifted"
    assert (entries["carried"].robot, entries["carried"].reason) == (peer.identity.id, "it was nearest")
    assert Carrier(peer.identity.id, peer.orders, peer.store).job[:2] == (entries["carried"].order, Phase.CARRYING)
    assert unpack(Vote, peer.store.get(f"vote/{entries['open'].question}")).promised.proposer == peer.identity.id
    network.tick()
    assert peer.orders.ages.of("open") > 0


def test_a_store_of_format_2_opens_whole():
    peer = started_on("format_2.json")["a"]
    book, entries = peer.orders, peer.orders.entries
    assert [book.stage_of(order) for order in ("old_2", "dropped", "old_3")] == [Stage.DELIVERED, Stage.CANCELLED, None]
    assert entries.keys() == {"open", "twin", "carried", "delivered"}
    assert (entries["open"].order.priority, entries["open"].given.priority) == (7, 2)
    assert entries["twin"].harm is Harm.OTHER_TERMS
    assert [event.kind for event in entries["carried"].timeline] == [
        Kind.GIVEN,
        Kind.AWARDED,
        Kind.LIFTED,
        Kind.RECALLED,
    ]
    job = Carrier(peer.identity.id, book, peer.store).job
    assert job == (Order("carried", "rack", "bench"), Phase.CARRYING, entries["carried"].term, True, 0)
    assert peer.store.get(f"vote/{entries['open'].question}")
