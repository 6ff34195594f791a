"""Links that are poor or go one way, and the survey that shows them."""

import math
from itertools import count, pairwise
from random import Random

import pytest

from agv_comms.frames import Care, unseal
from agv_comms.mesh import Topic
from agv_comms.neighbours import Role
from agv_comms.survey import Post

from support.network import KEY, Network

GREETING = 99


def lose(network, name, sender, share):
    """Make one peer miss a share of another's beacons, evenly spread."""
    receive, source, beacons = network[name].receive, network[sender].identity.id, count()

    def lossy(now, frame):
        sender, _, messages = unseal(frame, KEY)
        if sender != source or messages[0].topic != Topic.BEACON or next(beacons) * share % 1 < 0.999 - share:
            receive(now, frame)

    network[name].receive = lossy


def hearers(network):
    heard = []
    for name, peer in network.peers.items():
        peer.mesh.subscribe(GREETING, str, lambda now, origin, text, name=name: heard.append(name))
    return heard


def test_any_peer_can_see_the_quality_of_every_link_in_each_direction():
    network = Network("abcd")
    network.line_up()
    lose(network, "d", "c", 0.4)
    samples = []

    def ask():
        network["a"].survey.ask(network.now)
        samples.append({link[:2]: link.quality for link in network["a"].survey.links(network.now)})

    network.run(30, ask)
    poor = [sample["c", "d"] for sample in samples[200:] if ("c", "d") in sample]
    assert sum(poor) / len(poor) == pytest.approx(0.6, abs=0.03)
    good = {ends for pair in pairwise("abcd") for ends in (pair, pair[::-1])} - {("c", "d")}
    assert {ends for ends, quality in samples[-1].items() if quality == 1.0} == good


def test_only_fixed_nodes_describe_themselves_once_nobody_asks():
    network = Network("abc")
    network["c"].survey.post = Post("relay", 1000, 2000)
    network.run(5, lambda: network["a"].survey.ask(network.now))
    network.run(30)
    network.sent.clear()
    network.run(25)
    topics = {(name, message.topic) for name, frame in network.sent for message in unseal(frame, KEY).messages}
    assert {name for name, topic in topics if topic == Topic.PORTRAIT} == {"c"}
    assert network["b"].survey.posts(network.now) == {"c": Post("relay", 1000, 2000)}


@pytest.mark.parametrize("poor", ["b", "c"])
def test_of_two_relays_the_one_with_the_better_link_is_vital(poor):
    network = Network("abcd")
    network.split("ab", "ac", "bd", "cd")
    lose(network, "a", poor, 0.5)
    network.run(10)
    needed = [
        name for name in "bc" if network[name].mesh.neighbours.table[network["a"].identity.id].our_role is Role.VITAL
    ]
    assert needed == sorted({"b", "c"} - {poor})


def test_a_flood_goes_round_a_link_that_works_one_way():
    network = Network("abc")
    network.links.remove(("a", "c"))
    heard = hearers(network)
    network.run(8)
    network["a"].mesh.flood(GREETING, "hello")
    network.run(1)
    assert sorted(heard) == ["b", "c"]


def test_a_thrifty_flood_takes_fewer_relays_and_still_crosses_a_thin_neck():
    names = [f"peer_{number}" for number in range(48)]
    network = Network(names)
    network.split(*(names[first : first + 18] for first in (0, 9, 18)), names[36:], names[35:37])
    heard, repeats = hearers(network), {}
    network.run(6)
    for care in (Care.USUAL, Care.THRIFTY):
        heard.clear()
        network["peer_0"].mesh.flood(GREETING, care.name, care=care)
        network.run(1.5)
        assert sorted(heard) == sorted(names[1:])
        repeats[care] = sum(care.name.encode() in frame for _, frame in network.sent)
    assert repeats[Care.THRIFTY] < repeats[Care.USUAL]


def test_peers_that_a_moving_crowd_leaves_behind_never_go_without_its_floods_for_long():
    rng = Random(1)
    crowd = {f"robot_{number}": (rng.uniform(0, 8), rng.uniform(0, 10)) for number in range(36)}
    posts = {f"post_{x}": (x, 5) for x in (-10, 2, 14, 26)}
    network = Network(crowd | posts)
    heard_at = [3.0]
    network["post_-10"].mesh.subscribe(GREETING, str, lambda now, origin, text: heard_at.append(now))

    def move_and_flood():
        places = {name: (x + 1.5 * max(network.now - 3, 0), y) for name, (x, y) in crowd.items()} | posts
        network.links = {(a, b) for a in places for b in places if math.dist(places[a], places[b]) < 14}
        if network.now > 3:
            network[rng.choice(list(crowd))].mesh.flood(GREETING, "hello", care=Care.THRIFTY)

    network.run(17, move_and_flood)
    assert max(later - time for time, later in pairwise([*heard_at, network.now])) < 2.0
