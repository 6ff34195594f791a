import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agv_core.errors import InputError
from agv_fleet.database import Database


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
        with pytest.raises(sqlite3.Error):
            database.commit({"good": b"1", "bad": object()})
        assert database.read() == {}


def test_a_store_has_one_user_at_a_time(tmp_path):
    with closing(Database(tmp_path / "robot.db")), pytest.raises(InputError, match="in use by another process"):
        Database(tmp_path / "robot.db")


def test_a_newer_schema_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "robot.db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer release"):
        Database(tmp_path / "robot.db")


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    (file := tmp_path / "site.yaml").write_text(text := "map: warehouse.yaml\n" * 20)
    with pytest.raises(InputError, match=r"site\.yaml: not a usable store"):
        Database(file)
    assert file.read_text() == text
