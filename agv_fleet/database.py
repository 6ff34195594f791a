"""A peer's disk: keys and bytes in SQLite. What `commit` has returned from survives a power cut."""

import sqlite3
import zlib
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from pathlib import Path

from agv_comms.store import IDENTITY, Writes
from agv_core.errors import InputError
from agv_swarm.orders.book import OrderBook

SCHEMA = 2
MIGRATIONS = (
    "CREATE TABLE IF NOT EXISTS store (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;",
    "ALTER TABLE store ADD COLUMN checksum INTEGER; UPDATE store SET checksum = checksum(key, value);",
)
RETRY_EVERY = 10  # steps, while commits fail
REMEDY = "move it away, and this peer starts as a new one and fetches the orders from the others"


class Disk(ABC):
    def __init__(self) -> None:
        self._unsaved: Writes = {}
        self._failed_steps = 0

    @abstractmethod
    def commit(self, writes: Writes) -> None:
        """All of them, or none and `sqlite3.Error`."""

    def save(self, book: OrderBook, writes: Writes) -> bool:
        """Commit a step's writes, and say whether its frames may be sent and its commands given.

        If that fails, the book is told, and the later steps rely on no write. All are kept until they can be made.
        """
        self._unsaved |= writes
        is_unaware = book.fault is None
        if self._failed_steps % RETRY_EVERY == 0:
            try:
                self.commit(self._unsaved)
            except sqlite3.Error as error:
                book.set_fault(f"its disk has failed: {error}")
            else:
                self._unsaved, self._failed_steps = {}, 0
                book.set_fault(None)
                return True
        self._failed_steps += 1
        return not is_unaware and IDENTITY not in self._unsaved  # or its next start would repeat this one's serials


class Database(Disk):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file = file
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with ExitStack() as unless_ready:
                self._connection = unless_ready.enter_context(closing(sqlite3.connect(file, timeout=0)))
                self._prepare()
                unless_ready.pop_all()
        except sqlite3.Error as error:
            in_use = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise InputError("in use by another process" if in_use else f"not a usable store: {error}", file) from None

    def read(self) -> dict[str, bytes]:
        """A damaged store is refused whole: one changed byte could be a vote taken back, or spread to every peer."""
        try:
            (verdict,) = self._connection.execute("PRAGMA integrity_check(1)").fetchone()
            rows = self._connection.execute("SELECT key, value, checksum FROM store").fetchall()
            is_whole = verdict == "ok" and all(_checksum(key, value) == checksum for key, value, checksum in rows)
        except (sqlite3.Error, TypeError, UnicodeError):
            is_whole = False
        if not is_whole:
            raise InputError(f"the store is damaged; {REMEDY}", self._file)
        return {key: value for key, value, _ in rows}

    def commit(self, writes: Writes) -> None:
        with self._connection:
            for key, value in writes.items():
                if value is None:
                    self._connection.execute("DELETE FROM store WHERE key = ?", (key,))
                else:
                    self._connection.execute("REPLACE INTO store VALUES (?, ?, ?)", (key, value, _checksum(key, value)))

    def close(self) -> None:
        self._connection.close()

    def _prepare(self) -> None:
        # The lock is held until `close`: two processes on one store would be one peer that votes twice.
        self._connection.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        )
        (schema,) = self._connection.execute("PRAGMA user_version").fetchone()
        if schema > SCHEMA:
            raise InputError(f"written by a newer release, in schema {schema}; upgrade agv_fleet", self._file)
        self._connection.create_function("checksum", 2, _checksum)
        version = f"PRAGMA user_version = {SCHEMA};" if schema < SCHEMA else ""
        self._connection.executescript(f"BEGIN EXCLUSIVE; {' '.join(MIGRATIONS[schema:])} {version} COMMIT;")


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(str.encode(key)))
