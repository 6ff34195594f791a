"""A peer's disk: keys and bytes in SQLite. What `commit` has returned from survives a power cut."""

import sqlite3
from pathlib import Path

from agv_comms.store import Writes
from agv_core.errors import InputError

SCHEMA = 1


class Database:
    def __init__(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._connection = sqlite3.connect(file, timeout=0)
            self._prepare(file)
        except sqlite3.Error as error:
            in_use = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise InputError("in use by another process" if in_use else f"not a usable store: {error}", file) from None

    def read(self) -> dict[str, bytes]:
        return dict(self._connection.execute("SELECT key, value FROM store"))

    def commit(self, writes: Writes) -> None:
        """All of them, or none."""
        with self._connection:
            for key, value in writes.items():
                if value is None:
                    self._connection.execute("DELETE FROM store WHERE key = ?", (key,))
                else:
                    self._connection.execute("REPLACE INTO store VALUES (?, ?)", (key, value))

    def close(self) -> None:
        self._connection.close()

    def _prepare(self, file: Path) -> None:
        # The lock is held until `close`: two processes on one store would be one peer that votes twice.
        self._connection.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        )
        (schema,) = self._connection.execute("PRAGMA user_version").fetchone()
        if schema > SCHEMA:
            raise InputError(f"written by a newer release, in schema {schema}; upgrade agv_fleet", file)
        self._connection.executescript(f"""
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS store (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
            PRAGMA user_version = {SCHEMA};
            COMMIT;
        """)
