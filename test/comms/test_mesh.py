from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agv_comms.census import ANNOUNCEMENTS_A_SECOND
from agv_comms.frames import Frame, Message, Reason, seal
from agv_comms.peer_sets import only
from agv_comms.relay import COVERAGE, choose_relays
from agv_comms.store import FORMAT, Store
from agv_comms.wire import pack
from agv_core.errors import InputError

from support.network import KEY, Network

GREETING = 99


def listen(network):
    heard = {name: [] for name in network.peers}
    for name, peer in network.peers.items():
        peer.mesh.subscribe(GREETING, str, lambda now, origin, text, inbox=heard[name]: inbox.append(text))
    return heard


def is_live(network, name, other):
    return network[name].mesh.neighbours.is_live(network[other].identity.id)


def test_a_flood_crosses_many_hops_once_and_a_plain_message_only_one():
    network = Network("abcdef")
    network.line_up()
    heard = listen(network)
    network.run(2)
    network["a"].mesh.flood(GREETING, "far")
    network["a"].mesh.send(GREETING, "near")
    network.run(2)
    assert heard == {"a": [], "b": ["near", "far"], "c": ["far"], "d": ["far"], "e": ["far"], "f": ["far"]}


def test_nobody_repeats_what_everyone_has_heard():
    network = Network("abcdef")
    network.run(2)
    network["a"].mesh.flood(GREETING, "only once")
    network.run(2)
    assert [sender for sender, frame in network.sent if b"only once" in frame] == ["a"]


def test_a_link_is_live_only_while_it_works_both_ways():
    network = Network("ab")
    network.run(2)
    assert (is_live(network, "a", "b"), is_live(network, "b", "a")) == (True, True)
    network.links.remove(("a", "b"))
    network.run(4)
    assert (is_live(network, "a", "b"), is_live(network, "b", "a")) == (False, False)


def test_a_recording_is_dropped_and_a_restarted_peer_is_not():
    network = Network("ab")
    heard = listen(network)
    network["a"].mesh.send(GREETING, "first")
    network.run(1)
    recording = [frame for sender, frame in network.sent if sender == "a"]
    network.start("a")
    network["a"].mesh.send(GREETING, "second")
    network.run(1)
    for frame in recording:
        network["b"].receive(network.now, frame)
    assert heard["b"] == ["first", "second"]
    assert network["b"].mesh.dropped == {Reason.REPLAYED: len(recording)}


def test_a_restart_keeps_a_peers_identity_and_a_wiped_disk_does_not():
    network = Network("a")
    network.tick()
    first = network["a"].identity
    network.start("a")
    assert network["a"].identity == first._replace(boot=2)
    network.disks["a"] = {}
    network.start("a")
    assert network["a"].identity.id != first.id


def test_a_store_from_a_newer_release_is_refused():
    with pytest.raises(InputError, match="newer release"):
        Store({"format": pack(FORMAT + 1)})


values = st.recursive(
    st.none() | st.integers(-5, 2**62) | st.text(max_size=8) | st.binary(max_size=8), st.lists, max_leaves=12
)


@given(st.lists(st.tuples(st.integers(0, 20), values), max_size=4))
def test_nonsense_behind_a_valid_key_changes_no_order_and_raises_nothing(messages):
    network = Network("a")
    for serial, (topic, value) in enumerate(messages, start=1):
        network["a"].receive(0.0, seal(Frame(5, serial, (Message(topic, pack(value)),)), KEY))
    network.run(1)
    assert not network["a"].orders.entries


def test_a_few_relays_cover_everyone_two_hops_away_several_times_over():
    reach = {neighbour: only(100) | only(101) for neighbour in range(10)} | {10: only(102)}
    relays = choose_relays(reach, dict.fromkeys(reach, 0.9) | {4: 1.0})
    assert relays.vital == [4, 10]
    assert len(relays.spare) == COVERAGE - 1


def test_a_flood_that_is_insisted_on_gets_through_loss_and_arrives_once():
    network = Network("abcdef", loss=0.2)
    heard = listen(network)
    network.run(2)
    for number in range(50):
        network["a"].mesh.flood(GREETING, str(number), insist=True)
        network.run(0.5)
    assert all(48 <= len(inbox) == len(set(inbox)) for name, inbox in heard.items() if name != "a")


def test_a_large_fleet_shares_one_rate_of_announcements_and_still_knows_everyone():
    names = [f"peer_{number}" for number in range(60)]
    network = Network(names)
    network.split(*(names[first : first + 8] for first in range(0, 56, 4)))
    heard = listen(network)

    def announce():
        if round(10 * network.now) % 10 == 0:
            for name, peer in network.peers.items():
                peer.mesh.announce(network.now, GREETING, name)

    network.run(8, announce)
    heard["peer_0"].clear()
    network.run(12, announce)
    counts = Counter(heard["peer_0"])
    assert counts["peer_1"] == 12
    assert set(counts) == set(names[1:])
    assert sum(counts[name] for name in names[8:]) <= 12 * ANNOUNCEMENTS_A_SECOND


@pytest.mark.parametrize(
    "message", [Message(99, b"", 5, 1, 2**64 - 1), Message(99, bytes(1240), 5, 1, 3), Message(2**60, b"", 5, 1, 3)]
)
def test_a_flood_that_could_not_be_passed_on_is_dropped(message):
    network = Network("ab")
    network.run(2)
    network["a"].receive(network.now, seal(Frame(5, 1, (message,)), KEY))
    network.run(1)
    assert network["a"].mesh.dropped == {Reason.MALFORMED: 1}
