import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agv_core.errors import InputError
from agv_fleet.database import SCHEMA, Database


def test_writes_and_deletions_are_there_after_reopening(tmp_path):
    with closing(Database(tmp_path / "new" / "robot.db")) as database:
        database.commit({"kept": b"\x00\xff", "changed": b"1", "deleted": b"2"})
        database.commit({"changed": b"3", "deleted": None, "never there": None})
    with closing(Database(tmp_path / "new" / "robot.db")) as database:
        assert database.read() == {"kept": b"\x00\xff", "changed": b"3"}


def test_a_commit_survives_the_death_of_its_process(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from agv_fleet.database import Database
        database = Database(pathlib.Path(sys.argv[1]))
        database.commit({"vote": b"yes"})
        os.kill(os.getpid(), 9)"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "robot.db"], timeout=60).returncode == -9
    with closing(Database(tmp_path / "robot.db")) as database:
        assert database.read() == {"vote": b"yes"}


def test_a_commit_that_fails_writes_nothing(tmp_path):
    with closing(Database(tmp_path / "robot.db")) as database:
        with pytest.raises(TypeError):
            database.commit({"good": b"1", "bad": object()})
        assert database.read() == {}


def test_a_store_has_one_user_at_a_time(tmp_path):
    with closing(Database(tmp_path / "robot.db")), pytest.raises(InputError, match="in use by another process"):
        Database(tmp_path / "robot.db")


def test_a_newer_schema_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "robot.db")) as connection:
        connection.execute(f"PRAGMA user_version = {SCHEMA + 1}")
    with pytest.raises(InputError, match="newer release"):
        Database(tmp_path / "robot.db")


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    (file := tmp_path / "site.yaml").write_text(text := "map: warehouse.yaml\n" * 20)
    with pytest.raises(InputError, match=r"site\.yaml: not a usable store"):
        Database(file)
    assert file.read_text() == text


def test_a_file_of_schema_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "robot.db")) as connection:
        connection.executescript("""
            CREATE TABLE store (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
            INSERT INTO store VALUES ('format', x'01'), ('vote/0/é', x'00ff');
            PRAGMA user_version = 1;""")
    for _ in range(2):
        with closing(Database(tmp_path / "robot.db")) as database:
            assert database.read() == {"format": b"\x01", "vote/0/é": b"\x00\xff"}


def test_a_store_with_any_byte_changed_is_read_as_it_was_written_or_refused(tmp_path):
    file, written = tmp_path / "robot.db", {f"record/{number}": bytes([number]) * 200 for number in range(60)}
    with closing(Database(file)) as database:
        database.commit(written)
    whole, refusals = file.read_bytes(), set()
    for place in [*range(4096, 4116), *range(8192, 8212), *range(0, len(whole), 211)]:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            with closing(Database(file)) as database:
                assert database.read() == written
        except InputError as error:
            refusals.add(error.cause.partition(";")[0].partition(":")[0])
    assert refusals == {"the store is damaged", "not a usable store"}
