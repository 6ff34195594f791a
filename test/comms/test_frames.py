from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agv_comms.frames import (
    MAX_BODY_BYTES,
    MAX_FRAME_BYTES,
    MAX_TOPIC,
    Frame,
    FrameError,
    Message,
    Reason,
    batches,
    seal,
    unseal,
)
from agv_comms.wire import WireError, pack, unpack

KEY = b"k" * 32
FRAME = Frame(7, 1, (Message(3, b"body"),))


class Sample(NamedTuple):
    name: str
    numbers: tuple[int, ...]
    more: bytes | None


def test_a_frame_survives_the_trip():
    assert unseal(seal(FRAME, KEY), KEY) == FRAME


def test_changing_any_byte_or_the_key_is_noticed():
    data = seal(FRAME, KEY)
    damaged = [data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :] for i in range(len(data))]
    for attempt in (*damaged, data[:-1], seal(FRAME, b"another fleet")):
        with pytest.raises(FrameError) as caught:
            unseal(attempt, KEY)
        assert caught.value.reason is Reason.FORGED


@given(st.lists(st.integers(0, MAX_BODY_BYTES), max_size=40))
def test_batches_keep_the_order_and_each_fits_a_frame(sizes):
    messages = [Message(MAX_TOPIC, bytes(size), 2**63, 2**63, 64, 2**63, 2) for size in sizes]
    groups = list(batches(messages))
    assert [message for group in groups for message in group] == messages
    assert all(len(seal(Frame(1, 1, group), KEY)) <= MAX_FRAME_BYTES for group in groups)


@pytest.mark.parametrize("value", [("a", (1, "2"), None), (1, (), None), ("a", ()), ("a", (1.0,), None), "abc", None])
def test_a_message_of_the_wrong_shape_is_the_senders_fault(value):
    with pytest.raises(WireError):
        unpack(Sample, pack(value))


@given(st.builds(Sample, st.text(), st.lists(st.integers(-(2**63), 2**63)).map(tuple), st.none() | st.binary()))
def test_a_message_of_the_right_shape_comes_back_as_it_was(sample):
    assert unpack(Sample, pack(sample)) == sample
