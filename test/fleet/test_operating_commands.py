"""`agv order`, `agv robot`, `agv lane` and `agv alarm`, against a console."""

import json
import socket

import pytest
from click.testing import CliRunner

from agv_core.errors import InputError
from agv_fleet.cli.main import agv as command_line


@pytest.fixture
def agv(api):
    def run(*words, status=0):
        result = CliRunner().invoke(command_line, words, env={"AGV_CONSOLE": api.address}, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.output) if "--json" in words else result.output

    return run


def test_orders_are_given_followed_and_changed(agv, tmp_path):
    assert agv("order", "add", "a", "d", "--id", "one", "--wait", "--json")["state"] == "delivered"
    assert "lifted" in agv("order", "show", "one")
    agv("robot", "drain", "--all", "--wait", "60")
    (table := tmp_path / "orders.csv").write_text("id,pickup,dropoff\n[red]two\x1b,a,b\nthree,b,c\n")
    assert agv("order", "upload", str(table)).strip() == "Orders accepted: 2"
    assert agv("order", "priority", "three", "5", "--json")["priority"] == 5
    header, first, _ = agv("order", "list", "--state", "open").splitlines()
    assert header.split()[:3] == ["id", "pickup", "dropoff"]
    assert first.split()[:3] == [r"[red]two\x1b", "a", "b"]
    assert "cancelled" in agv("order", "cancel", "three")
    agv("order", "export", str(table), "--state", "delivered")
    assert len(table.read_text().splitlines()) == 2
    with pytest.raises(InputError, match="unknown station 'z'"):
        agv("order", "add", "a", "z")


def test_a_command_waits_for_its_acknowledgements_and_says_who_is_missing(agv, api):
    assert agv("robot", "pause", "p", "--wait", "60", "--json")["acknowledged"] == ["p"]
    assert agv("robot", "pose", "p", "-2", "0", "-1.5", "--wait", "60", "--json")["verb"] == "set_pose"
    assert [line.split()[:3:2] for line in agv("robot", "list").splitlines()[1:]] == [["p", "paused"], ["q", "working"]]
    assert agv("lane", "close", "m", "a", "--wait", "60", "--json")["lane"] == ["a", "m"]
    assert agv("lane", "list").splitlines()[1].split()[-1] == "True"
    api.send("PATCH", "/api/simulation", {"switched_off": ["q"]})
    assert "q" in agv("alarm", "raise", "--wait", "0.2", "--json", status=3)["waiting_for"]
    assert "name one robot" in agv("robot", "retire", status=2)


def test_the_next_console_is_tried_when_one_does_not_answer(agv, api):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # and never listens
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
        assert len(agv("robot", "list", "--console", dead, "--console", api.address, "--json")) == 2
        with pytest.raises(InputError, match="no console answers at"):
            agv("robot", "list", "--console", dead)
