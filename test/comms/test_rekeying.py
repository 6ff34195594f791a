"""Changing the fleet's key while it runs."""

from random import Random

import pytest

from agv_comms.frames import Reason, is_sealed_with
from agv_comms.keyring import Keys
from agv_comms.rekeying import Rekeying
from agv_core.order import Order

from support.network import KEY, Network

NEW = b"n" * 32
BOTH = Keys(KEY, NEW)


class Command:
    """`agv key switch`, as the scripted network takes a peer."""

    def __init__(self, network, force=False):
        self.rekeying = Rekeying(BOTH, Random(1), listen=3.0, force=force)
        self.receive = self.rekeying.mesh.receive
        network.peers["command"], network.disks["command"] = self, {}
        network.links |= {("command", "a"), ("a", "command")}

    def step(self, now):
        return self.rekeying.step(now), {}


def fleet(names, given, loss=0.0):
    network = Network(names, loss)
    for name in given:
        network[name].mesh.keys.install(BOTH)
    return network


def changed(names="abc", given="abc", off=""):
    network = fleet(names, given)
    network.run(2)
    for name in off:
        network.crash(name)
    Command(network, force=True)
    network.run(10)
    network.crash("command")
    return network


def keys_in_use(network, names):
    return {network[name].mesh.keys.current for name in names}


def test_it_spreads_over_many_hops_under_loss_while_orders_come_and_the_key_is_never_on_the_air():
    network = fleet("abcde", "abcde", loss=0.2)
    network.line_up()
    command = Command(network).rekeying
    orders = []
    while not command.is_done and network.now < 60:
        orders.append(Order(f"order_{len(orders)}", "here", "there"))
        assert network.accept("e", orders[-1])
    assert command.report() == dict.fromkeys("abcde", "uses the new key")
    assert keys_in_use(network, "abcde") == {NEW}
    assert not any(NEW in frame for _, frame in network.sent)


def test_it_waits_for_a_peer_that_lacks_the_new_key():
    network = fleet("abc", "ab")
    command = Command(network).rekeying
    network.run(20)
    assert command.report() == {"a": "has the new key", "b": "has the new key", "c": "lacks the new key"}
    assert keys_in_use(network, "abc") == {KEY}
    network["c"].mesh.keys.install(BOTH)
    network.run(15)
    assert command.is_done


def test_the_old_key_no_longer_gives_orders_and_is_used_only_to_say_so():
    network = changed(given="ab")
    network.sent.clear()
    assert not network.accept("c", Order("stolen", "here", "there"), within=140)
    assert "stolen" not in network["a"].orders.entries
    assert network["a"].mesh.dropped[Reason.RETIRED_KEY] > 100
    assert max(len(frame) for name, frame in network.sent if name != "c" and is_sealed_with(frame, KEY)) < 60
    assert (network["a"].mesh.keys.trouble, network["b"].mesh.keys.trouble) == (None, None)


def test_a_restart_does_not_bring_the_old_key_back():
    network = changed()
    network.start("a")
    network["a"].mesh.keys.install(BOTH)
    assert keys_in_use(network, "a") == {NEW}


def test_nor_does_an_old_file():
    network = changed(given="ab")
    network.start("a")
    network.sent.clear()
    network.run(2)
    assert "changed its key" in network["a"].mesh.keys.trouble
    assert not network["a"].mesh.heard_at
    assert "a" not in dict(network.sent)


@pytest.mark.parametrize("file", [BOTH, BOTH.changed_over(), Keys(NEW)])
def test_a_peer_that_was_off_is_told_and_rejoins_once_it_has_the_file(file):
    network = changed(given="ab", off="c")
    network.start("c")
    network.run(1)
    assert "changed its key" in network["c"].mesh.keys.trouble
    network["c"].mesh.keys.install(file)
    network.run(2)
    assert network["c"].mesh.keys.trouble is None
    assert network["a"].mesh.neighbours.is_live(network["c"].identity.id)


def test_telling_a_laggard_does_not_go_back_and_forth():
    network = changed(given="ab")
    network.crash("c")
    network.run(2)
    network.sent.clear()
    network.run(2)
    assert all(is_sealed_with(frame, NEW) for _, frame in network.sent)
