"""Stores as each release wrote them. Add a file for a new format, and never change an old one."""

import json
from pathlib import Path

from agv_comms.agreement import Vote
from agv_comms.wire import unpack
from agv_core.order import Order
from agv_swarm.orders.carrier import Carrier, Phase
from agv_swarm.orders.entry import Stage

from support.network import Network


def test_a_store_of_format_1_opens_whole():
    stored = json.loads((Path(__file__).with_name("stores") / "format_1.json").read_text())
    network = Network("a")
    network.disks["a"] = {key: bytes.fromhex(value) for key, value in stored.items()}
    network.start("a")
    peer, entries = network["a"], network["a"].orders.entries
    assert peer.identity.boot == 2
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
