"""What a peer drops and counts, and that nothing which it is sent makes its tables grow without end."""

from collections import OrderedDict

import pytest

from agv_comms import census, frames, peer_sets, relay
from agv_comms.frames import MAX_FRAME_BYTES, Frame, Message, Reason, batches, seal
from agv_comms.mesh import Mesh
from agv_comms.store import Identity
from agv_comms.wire import pack

KEY = b"k" * 32
GREETING, COMMAND = 99, 98
FRAME = Frame(5, 1, (Message(GREETING, pack("hello")),))


@pytest.fixture
def mesh():
    return Mesh(Identity("a", 1, 1), KEY)


@pytest.fixture
def heard(mesh):
    texts = []
    for topic in (GREETING, COMMAND):
        mesh.subscribe(topic, str, lambda now, origin, text: texts.append(text))
    return texts


def flood(origin, number, topic=GREETING):
    return Message(topic, pack(f"{origin}/{number}"), origin, number, 3)


def hand_over(mesh, now, messages, sender=5):
    for batch in batches(messages):
        mesh.receive(now, seal(Frame(sender, mesh.census.serials.get(sender, 0) + 1, batch), KEY))


def of_protocol(version):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frames, "PROTOCOL", version)
        return seal(FRAME, KEY)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (seal(FRAME, KEY).replace(b"hello", b"hullo"), Reason.FORGED),
        (seal(FRAME, b"another fleet"), Reason.FORGED),
        (seal(FRAME, KEY)[:-3], Reason.FORGED),
        (seal(FRAME, KEY)[:20], Reason.SIZE),
        (b"", Reason.SIZE),
        (seal(Frame(5, 1, (Message(GREETING, pack("x" * MAX_FRAME_BYTES)),)), KEY), Reason.SIZE),
        (of_protocol(frames.PROTOCOL - 1), Reason.PROTOCOL),
        (of_protocol(frames.PROTOCOL + 1), Reason.PROTOCOL),
        (seal(Frame(5, 1, ("no message",)), KEY), Reason.MALFORMED),
    ],
    ids=["forged", "stranger", "truncated", "stub", "empty", "oversized", "older", "newer", "malformed"],
)
def test_a_bad_frame_is_dropped_and_counted_and_leaves_no_trace(mesh, heard, data, reason):
    mesh.receive(0.0, data)
    assert (heard, mesh.dropped, mesh.heard_at) == ([], {reason: 1}, {})
    mesh.receive(0.0, seal(FRAME, KEY))
    assert heard == ["hello"]


def test_an_old_flood_is_dropped_even_from_a_relay_that_was_never_heard_before(mesh, heard):
    hand_over(mesh, 0.0, [flood(7, 2)])
    for now in range(100):
        mesh.flush(now)
    hand_over(mesh, 100.0, [flood(7, 1), flood(7, 2), flood(7, 3)], sender=6)
    assert (heard, mesh.dropped) == (["7/2", "7/3"], {Reason.REPLAYED: 2})


def test_a_babbler_is_cut_off_on_that_topic_alone_and_only_for_a_while(mesh, heard):
    limit = round(relay.FLOODS_A_SECOND * relay.WINDOW)
    mesh.flush(0.0)
    hand_over(mesh, 0.0, [flood(7, number) for number in range(1, limit + 101)])
    assert (len(heard), mesh.dropped) == (limit, {Reason.EXCESSIVE: 100})
    hand_over(mesh, 0.0, [flood(7, limit + 101, COMMAND), flood(8, 1)])
    mesh.flush(relay.WINDOW)
    hand_over(mesh, relay.WINDOW, [flood(7, limit + 102)])
    assert len(heard) == limit + 3


def test_many_babblers_together_are_limited_too(mesh, heard, monkeypatch):
    monkeypatch.setattr(relay, "ALL_FLOODS_A_SECOND", 100)
    hand_over(mesh, 0.0, [flood(origin, number) for origin in range(10, 110) for number in range(1, 11)])
    assert len(heard) == mesh.dropped[Reason.EXCESSIVE] == 500


def test_endless_new_peers_fill_no_table_and_push_out_nobody_who_is_speaking(mesh, heard, monkeypatch):
    monkeypatch.setattr(census, "MAX_PEERS", 50)
    for now in range(300):
        hand_over(mesh, now, [flood(7, now + 1), flood(1000 + now, 1)])
        hand_over(mesh, now, FRAME.messages, sender=2000 + now)
        mesh.flush(now)
    tables = mesh.census.serials, mesh.census.heard_at, mesh.census.hops, mesh.census.outdated
    assert max(map(len, tables)) <= 50
    assert sum(text.startswith("7/") for text in heard) == 300
    assert len(heard) > 300 + 100  # newcomers went on getting in


def test_sets_of_peers_reuse_the_bits_of_those_long_gone(monkeypatch):
    monkeypatch.setattr(peer_sets, "MAX_PEERS", 8)
    monkeypatch.setattr(peer_sets, "_bits", OrderedDict())
    ours = peer_sets.only(1)
    for peer in range(2, 100):
        assert ours == peer_sets.only(1) != peer_sets.only(peer) < 2**8


def test_what_is_forgotten_is_not_told_again(mesh):
    mesh.flood(GREETING, "a vote", insist=True)
    mesh.flush(0.0)
    mesh.forget_unsent()
    assert not any(b"a vote" in frame for now in (0.1, 0.2) for frame in mesh.flush(now))
