"""Reads a bag's file from its first byte for as far as it goes. A recorder writes the index last, so a cut loses it."""

import mmap
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from rosbags.rosbag1.reader import RecordType, decompressors
from rosbags.rosbag2.storage_mcap import decompress
from rosbags.typesys.msg import normalize_msgtype

ROS1_MAGIC, MCAP_MAGIC, SQLITE_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n", b"SQLite format 3\0"
MCAP_FOOTER, MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = range(2, 7)

Topics = dict[int, tuple[str, str]]  # each connection's topic and type


class Recorded(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    data: bytes


class Cursor:
    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise EOFError("it ends in the middle of a record")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def counted(self) -> bytes:
        return bytes(self.take(*self.numbers("I")))


def salvage(file: Path) -> Iterator[Recorded]:
    with file.open("rb") as stream:
        data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    if data[: len(ROS1_MAGIC)] == ROS1_MAGIC:
        return _ros1(Cursor(data[len(ROS1_MAGIC) :]), {})
    if data[: len(MCAP_MAGIC)] == MCAP_MAGIC:
        return _mcap(Cursor(data[len(MCAP_MAGIC) :]), {}, {})
    if data[: len(SQLITE_MAGIC)] == SQLITE_MAGIC:
        return _sqlite(file)
    raise ValueError(f"{file.name} is not a ROS 1, MCAP or SQLite file")


def _ros1(cursor: Cursor, topics: Topics) -> Iterator[Recorded]:
    while cursor.rest:
        header, (size,) = _fields(cursor.counted()), cursor.numbers("I")
        operation, connection = header["op"][0], int.from_bytes(header.get("conn", b""), "little")
        if operation == RecordType.CHUNK and header["compression"] == b"none":
            continue  # into its records, so that those of a chunk that is cut short are kept
        data = bytes(cursor.take(size))
        if operation == RecordType.CHUNK:
            yield from _ros1(Cursor(decompressors[header["compression"].decode()](data)), topics)
        elif operation == RecordType.CONNECTION:
            topics[connection] = header["topic"].decode(), normalize_msgtype(_fields(data)["type"].decode())
        elif operation == RecordType.MSGDATA:
            seconds, nanoseconds = struct.unpack("<II", header["time"])
            yield Recorded(*topics[connection], seconds * 10**9 + nanoseconds, data)


def _fields(data: bytes) -> dict[str, bytes]:
    cursor, fields = Cursor(data), {}
    while cursor.rest:
        name, _, value = cursor.counted().partition(b"=")
        fields[name.decode()] = value
    return fields


def _mcap(cursor: Cursor, schemas: dict[int, str], topics: Topics) -> Iterator[Recorded]:
    while cursor.rest and cursor.rest[0] != MCAP_FOOTER:
        operation, size = cursor.numbers("BQ")
        if operation == MCAP_CHUNK:
            (_, _, full_size, checksum), compression = cursor.numbers("QQQI"), cursor.counted().decode()
            (size,) = cursor.numbers("Q")
            if compression:  # or else its records come next
                records = decompress(bytes(cursor.take(size)), compression, full_size, checksum)
                yield from _mcap(Cursor(records), schemas, topics)
            continue
        record = Cursor(cursor.take(size))
        if operation == MCAP_SCHEMA:
            (schema,) = record.numbers("H")
            schemas[schema] = record.counted().decode()
        elif operation == MCAP_CHANNEL:
            channel, schema = record.numbers("HH")
            topics[channel] = record.counted().decode(), schemas.get(schema, "")
        elif operation == MCAP_MESSAGE:
            channel, _, nanoseconds, _ = record.numbers("HIQQ")
            yield Recorded(*topics[channel], nanoseconds, bytes(record.rest))


def _sqlite(file: Path) -> Iterator[Recorded]:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused outright
        topics = {topic: (name, kind) for topic, name, kind in database.execute("SELECT id, name, type FROM topics")}
        for topic, nanoseconds, data in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield Recorded(*topics[topic], nanoseconds, data)
