from random import Random

import pytest

from agv_core.errors import InputError
from agv_core.order import Order
from agv_swarm.orders.book import ATTENTION_AFTER
from agv_swarm.orders.entry import Stage

from support.network import Network

ORDER = Order("o/1", "rack", "dock")


def witnesses(network, name):
    ids = network[name].orders.entries[ORDER.id].witnesses
    return sorted(other for other, peer in network.peers.items() if peer.identity.id in ids)


def bid(network, name):
    if entry := network[name].orders.entries.get(ORDER.id):
        network[name].orders.bid(entry)


def test_an_accepted_order_outlives_the_peer_that_took_it():
    network = Network("abcde", loss=0.3)
    assert network.accept("a", ORDER)
    network.crash("a")
    for name in "bcde":
        network.start(name)
    network.run(20)
    assert {entry.order for entry in network.entries(ORDER).values()} == {ORDER}


def test_a_peer_that_is_cut_off_accepts_nothing_until_it_is_back():
    network = Network("abc")
    network.run(4)
    network.split("a", "bc")
    assert not network.accept("a", ORDER)
    network.heal()
    assert network.accept("a", ORDER)


def test_the_same_order_at_two_peers_is_one_and_another_under_its_id_is_refused():
    network = Network("abcd")
    assert network.accept("a", ORDER)
    assert network.accept("d", ORDER)
    assert len(set(network.entries(ORDER).values())) == 1
    with pytest.raises(InputError, match="exists, from 'rack' to 'dock'"):
        network["b"].submit(network.now, ORDER._replace(dropoff="elsewhere"))


def test_a_peer_that_was_away_catches_up_over_several_hops():
    network = Network("abcde", loss=0.2)
    network.line_up()
    network.crash("e")
    network.run(4)
    orders = [Order(f"o{number}", "rack", "dock") for number in range(150)]
    for order in orders:
        network["a"].submit(network.now, order)
    network.run(15)
    network.start("e")
    network.run(30)
    assert {entry.order for entry in network["e"].orders.entries.values()} == set(orders)


def test_witnesses_are_replaced_as_they_leave():
    network = Network("abcdef")
    assert network.accept("a", ORDER)
    for name in witnesses(network, "a"):
        network.crash(name)
        network.run(25)
    survivor = next(iter(network.peers))
    bid(network, survivor)
    network.run(3)
    assert {entry.robot_name for entry in network.entries(ORDER).values()} == {survivor}


def test_an_order_taken_by_the_first_peer_up_gains_witnesses_as_others_start():
    network = Network("abc")
    network.split("a", "bc")
    assert network.accept("a", ORDER)
    network.heal()
    network.run(15)
    assert witnesses(network, "b") == ["a", "b", "c"]


def test_a_silent_robots_order_needs_attention_and_goes_to_nobody_else():
    network = Network("abcd")
    assert network.accept("a", ORDER)
    bid(network, "a")
    network.run(3)
    network.crash("a")
    network.run(ATTENTION_AFTER + 5, lambda: bid(network, "b"))
    assert {(entry.stage, entry.robot_name) for entry in network.entries(ORDER).values()} == {(Stage.ATTENTION, "a")}


@pytest.mark.parametrize("seed", range(25))
def test_rivals_are_never_told_different_outcomes_whatever_fails(seed):
    network, rng, outcomes = Network("abcde", loss=0.4, seed=seed), Random(seed), set()
    network.run(8)
    assert network.accept("a", ORDER, within=120)

    def contend():
        for name, entry in network.entries(ORDER).items():
            if entry and entry.stage is not Stage.OPEN:
                outcomes.add((entry.stage, entry.robot))
            elif entry and name == "e":
                network[name].orders.cancel(ORDER.id)
            else:
                bid(network, name)

    def misbehave():
        if rng.random() < 0.3:
            network.start(rng.choice("abcde"))
        if rng.random() < 0.3:
            network.split(*(rng.sample("abcde", 3) for _ in range(2)))
        contend()

    network.run(20, misbehave)
    network.heal()
    network.run(40, contend)
    assert len(outcomes) == 1
    assert len(set(network.entries(ORDER).values())) == 1


def test_a_bid_for_an_order_that_has_just_been_decided_is_not_repeated_for_ever():
    network = Network("abc")
    assert network.accept("a", ORDER)
    stale = network["b"].orders.entries[ORDER.id]
    bid(network, "a")
    network.run(3)
    network["b"].orders.bid(stale)
    network.run(30)
    network.sent.clear()
    network.run(5)
    assert not [frame for _, frame in network.sent if stale.question.encode() in frame]


def test_a_peer_that_restarts_while_it_is_cut_off_does_not_take_itself_for_the_only_one():
    network = Network("abc")
    assert network.accept("a", ORDER)
    network.split("a", "bc")
    network.start("a")
    assert not network.accept("a", ORDER._replace(id="next"), within=100)
    assert network.accept("a", ORDER._replace(id="next"), within=30)
