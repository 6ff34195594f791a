import pytest

from agv_core.order import Order
from agv_swarm.orders.entry import Stage

from support.network import Network

ORDER = Order("o1", "rack", "dock", earliest=60)


def accepted(names):
    network = Network(names)
    network.run(4)
    submitted_at = network.now
    assert network.accept("a", ORDER)
    return network, submitted_at


def test_a_peer_that_comes_late_learns_an_orders_age_and_none_overstates_it():
    network, submitted_at = accepted("abcd")
    network.crash("d")
    network.run(20)
    network.start("d")
    network.run(30)
    for peer in network.peers.values():
        assert -2 < peer.orders.ages.of(ORDER.id) - (network.now - submitted_at) < 1e-6


def test_most_of_an_age_outlasts_a_power_cut_to_the_whole_fleet():
    network, _ = accepted("abc")
    network.run(60)
    for name in "abc":
        network.start(name)
    assert 30 < network["b"].orders.ages.of(ORDER.id) <= 61


@pytest.mark.parametrize("jump", [0, 10_000])
def test_an_order_is_not_awarded_before_its_earliest_start_even_if_the_clock_jumps(jump):
    network, _ = accepted("a")
    book = network["a"].orders
    network.now += jump
    network.run(55, lambda: book.bid(book.entries[ORDER.id]))
    assert book.entries[ORDER.id].stage is Stage.OPEN
    network.run(7, lambda: book.bid(book.entries[ORDER.id]))
    assert book.entries[ORDER.id].stage is Stage.AWARDED
