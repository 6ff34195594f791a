from collections import Counter
from random import Random

import pytest

from agv_comms import blobs
from agv_comms.blobs import Blobs, Label, Piece, Request, Topic
from agv_core.blob import Blob
from agv_core.errors import InputError
from agv_swarm.peer import Peer

from support.network import Network


class Holder(Peer):
    def __init__(self, name, key, disk, rng):
        super().__init__(name, key, disk, rng)
        self.blobs, self.arrivals = Blobs(self.mesh, self.store, Random(name)), []
        self.blobs.on_arrival = self.arrivals.append

    def step(self, now):
        self.blobs.step(now)
        return super().step(now)


def blob(name="map", version=1, size=5000, seed=0):
    return Blob(name, version, Random(seed).randbytes(size))


def all_hold(network, *wanted):
    return all(peer.blobs.held == {it.name: it for it in wanted} for peer in network.peers.values())


def traffic(network, seconds):
    """Bytes a second from each peer."""
    network.sent.clear()
    network.run(seconds)
    return sum((Counter({name: len(frame) / seconds}) for name, frame in network.sent), Counter())


@pytest.mark.parametrize("size", [0, 1000, 5001])
def test_a_blob_crosses_a_line_of_lossy_links_and_arrives_once(size):
    network = Network("abcd", loss=0.3, make=Holder)
    network.line_up()
    network["a"].blobs.publish(blob(size=size))
    network.run(120)
    assert all_hold(network, blob(size=size))
    assert network["d"].arrivals == [blob(size=size)]


def test_both_sides_of_a_split_catch_up_and_choose_alike():
    network = Network("abcd", loss=0.1, make=Holder)
    network.split("ab", "cd")
    many, rivals = [blob(f"tile/{at}", size=300) for at in range(40)], [blob(version=2, seed=at) for at in (1, 2)]
    for name, published in (("a", [*many[:20], blob(), rivals[0]]), ("d", [*many[20:], rivals[1], blob()])):
        for it in published:
            network[name].blobs.publish(it)
    network.run(40)
    network.heal()
    network.run(80)
    assert all_hold(network, *many, rivals[rivals[1].replaces(rivals[0])])


def test_a_blob_outlives_its_author_and_a_restart():
    network = Network("abc", make=Holder)
    network.split("ab")
    network["a"].blobs.publish(blob())
    network.run(15)
    network.crash("a")
    network.start("b")
    network.heal()
    network.run(20)
    assert all_hold(network, blob())


def test_the_rate_is_limited_and_links_stay_live():
    idle, network = (Network("abc", make=make) for make in (Peer, Holder))
    usual = traffic(idle, 30)["a"]
    assert traffic(network, 30)["a"] == pytest.approx(usual, rel=0.05)
    network["a"].blobs.publish(blob(size=100_000))
    assert 0.7 * blobs.RATE < traffic(network, 30)["a"] - usual < 1.1 * blobs.RATE
    assert network["b"].mesh.neighbours.is_live(network["a"].identity.id)


def test_peers_that_agree_fall_all_but_silent():
    idle, network = (Network("abc", make=make) for make in (Peer, Holder))
    network["a"].blobs.publish(blob())
    network.run(40)
    assert max(traffic(network, 40).values()) < max(traffic(idle, 40).values()) + 20


def test_pieces_that_do_not_match_their_label_are_thrown_away():
    network = Network("ab", make=Holder)
    network["a"].mesh.send(Topic.LISTING, (label := Label.of(blob(size=3)),))
    network["a"].mesh.send(Topic.PIECE, Piece(label.digest, 0, b"bad"))
    network.run(1)
    assert not network["b"].blobs.held
    assert network["b"].mesh.dropped["malformed"] == 1


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [(blob("n" * 65), "1 to 64 bytes"), (blob(version=-1), "version"), (blob(size=2_000_001), "2,000,000 bytes")],
)
def test_what_is_past_the_limits_is_neither_published_nor_fetched(wrong, cause):
    network = Network("ab", make=Holder)
    with pytest.raises(InputError, match=cause):
        network["a"].blobs.publish(wrong)
    network["a"].mesh.send(Topic.LISTING, (Label.of(wrong),))
    asked = []
    network["a"].mesh.subscribe(Topic.REQUESTS, tuple[Request, ...], lambda *request: asked.append(request))
    network.run(5)
    assert not asked


def test_a_full_peer_takes_new_versions_but_no_new_names():
    full = Network("a", make=Holder)["a"].blobs
    for at in range(16):
        full.publish(Blob(str(at), 1, bytes(blobs.MAX_BYTES)))
    full.publish(Blob("0", 2, bytes(blobs.MAX_BYTES)))
    with pytest.raises(InputError, match="32,000,000 bytes at most"):
        full.publish(blob())
