"""Frames: what goes over the air. A header, some messages, and an HMAC over both."""

import hmac
import struct
from collections.abc import Iterable, Iterator
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from agv_comms.wire import WireError, pack, unpack

PROTOCOL = 3
HEADER = struct.Struct("!BQQ")  # protocol, sender, serial
TAG_BYTES = 16  # of HMAC-SHA256; RFC 2104 allows cutting it to half
MAX_FRAME_BYTES = 1300  # with DDS's, UDP's and IP's headers, one Ethernet packet
MAX_HOPS = 64
MAX_TOPIC = 127
NOTICE = 15  # the topic that says that a key is retired
MESSAGE_OVERHEAD = 34  # at most, whatever numbers a peer sends
FRAME_ROOM = MAX_FRAME_BYTES - HEADER.size - TAG_BYTES - 3
MAX_BODY_BYTES = FRAME_ROOM - MESSAGE_OVERHEAD


class Reason(StrEnum):
    """Why a frame was dropped."""

    SIZE = "size"
    FORGED = "forged"  # or damaged, or another fleet's: the HMAC cannot tell
    PROTOCOL = "protocol"
    MALFORMED = "malformed"
    REPLAYED = "replayed"
    RETIRED_KEY = "retired key"
    EXCESSIVE = "excessive"  # a flood past the rate limit, or one peer too many
    UNSENDABLE = "unsendable"  # a message of our own that what we were told has made too large


class Care(IntEnum):
    """How many relays a flood is worth. With no loss, all three reach every peer."""

    USUAL = 0
    THRIFTY = 1  # about half as many, for what is soon said again
    THOROUGH = 2  # in a crowd, half as many again


class FrameError(WireError):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Message(NamedTuple):
    topic: int
    body: bytes
    origin: int = 0  # the peer that first sent a relayed message; 0 for one that goes one hop
    number: int = 0  # with the origin, tells copies from new messages
    hops_left: int = 0
    target: int = 0  # the one peer that it is for; 0 for all
    care: int = 0  # a `Care`


Messages = tuple[Message, ...]
Label = tuple[int, int]  # a flood's origin and number
Floods = list[tuple[Label, Message]]


class Frame(NamedTuple):
    sender: int
    serial: int  # rises with every frame, across restarts too
    messages: Messages


def seal(frame: Frame, key: bytes) -> bytes:
    content = HEADER.pack(PROTOCOL, frame.sender, frame.serial) + pack(frame.messages)
    return content + tag_of(content, key)


def is_sealed_with(data: bytes, key: bytes) -> bool:
    return hmac.compare_digest(data[-TAG_BYTES:], tag_of(data[:-TAG_BYTES], key))


def is_notice(data: bytes) -> bool:
    """Whether the frame is one message on the topic `NOTICE`. It is not parsed, as its key may be in anyone's hands."""
    return data.startswith(pack((Message(NOTICE, b""),))[:3], HEADER.size)


def unseal(data: bytes, key: bytes) -> Frame:
    """Nothing is parsed until the HMAC has been checked."""
    if not HEADER.size + TAG_BYTES < len(data) <= MAX_FRAME_BYTES:
        raise FrameError(Reason.SIZE)
    if not is_sealed_with(data, key):
        raise FrameError(Reason.FORGED)
    content = data[:-TAG_BYTES]
    protocol, sender, serial = HEADER.unpack_from(content)
    if protocol != PROTOCOL:
        raise FrameError(Reason.PROTOCOL)
    messages = unpack(Messages, content[HEADER.size :])
    for topic, body, origin, _, hops_left, _, care in messages:
        is_in_range = 0 <= topic <= MAX_TOPIC and 0 <= hops_left <= MAX_HOPS and 0 <= care < len(Care)
        if origin and not (is_in_range and len(body) <= MAX_BODY_BYTES):
            raise FrameError(Reason.MALFORMED)
    return Frame(sender, serial, messages)


@lru_cache(maxsize=1)  # a simulated radio hands one frame to many peers in a row
def sort_out(data: bytes, key: bytes) -> tuple[int, int, list[tuple[int, bytes]], Floods]:
    """A frame's sender and serial, the topic and body of each message that goes one hop, and the floods."""
    sender, serial, messages = unseal(data, key)
    direct = [message[:2] for message in messages if not message.origin]
    return sender, serial, direct, [(message[2:4], message) for message in messages if message.origin]


def batches(messages: Iterable[Message]) -> Iterator[Messages]:
    """The messages, in order, in groups that each fit a frame. No body may have more than `MAX_BODY_BYTES`."""
    batch: list[Message] = []
    room = FRAME_ROOM
    for message in messages:
        if (size := len(message.body) + MESSAGE_OVERHEAD) > room:
            yield tuple(batch)
            batch, room = [], FRAME_ROOM
        batch.append(message)
        room -= size
    if batch:
        yield tuple(batch)


def tag_of(content: bytes, key: bytes) -> bytes:
    return hmac.digest(key, content, "sha256")[:TAG_BYTES]
