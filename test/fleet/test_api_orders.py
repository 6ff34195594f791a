import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from agv_fleet import intake
from agv_fleet.console import counter

from support.console import until


def pause(api):
    assert api.send("PUT", "/api/mode", {"mode": "paused"}).status == 200
    until(lambda: not api.get("/api/commands")[0]["waiting_for"])


def upload(api, text):
    return api.send("POST", "/api/order-lists", text.encode(), Content_Type="text/csv")


def test_an_order_is_on_most_disks_when_it_is_answered_and_is_delivered_once_however_often_it_is_sent(api, world):
    with ThreadPoolExecutor(4) as clients:
        replies = list(clients.map(lambda _: api.give("one", "a", "d"), range(4)))
    assert sum(any("one" in key for key in list(disk)) for disk in world.simulation.disks.values()) >= 2
    assert {reply.status for reply in replies} - {200} == {201}
    until(lambda: api.state("one") == "delivered")
    again = api.give("one", "a", "d")
    assert (again.status, again.body["state"]) == (200, "delivered")
    assert [event["event"] for event in again.body["history"]] == ["given", "awarded", "lifted", "delivered"]
    assert [handover.action for handover in world.simulation.loads.handovers] == ["pick", "drop"]
    service_time = until(lambda: api.get("/api/statistics?window=86400")[-1]["service_time"])
    assert service_time == again.body["history"][-1]["at"]
    assert b"agv_service_seconds_count 1.0" in api.get("/metrics")


GOOD = {"id": "new", "pickup": "a", "dropoff": "b"}
REFUSALS = [
    (GOOD | {"pickup": "A"}, 422, "unknown station 'A'; did you mean 'a'?"),
    (GOOD | {"dropoff": "p"}, 422, "parking"),
    (GOOD | {"dropoff": "a"}, 422, "both"),
    (GOOD | {"id": "é" * 100}, 422, "120 bytes"),
    (GOOD | {"earliest": 9, "due": 8}, 422, "due before"),
    (GOOD | {"id": "old", "dropoff": "c"}, 409, "exists, from 'a' to 'b'"),
    (GOOD | {"id": "old", "weight": 1}, 409, "on other terms"),
    (GOOD | {"priority": 10}, 400, "priority"),
    (GOOD | {"priority": True}, 400, "priority"),
    (GOOD | {"prio": 1}, 400, "prio"),
    ({"id": "new"}, 400, "pickup"),
    (GOOD | {"id": "\ud800"}, 400, "not JSON"),
    (GOOD | {"due": float("nan")}, 400, "not JSON"),
    (b"[" * 10_000, 400, "not JSON"),
    (b"\xff", 400, "not JSON"),
    (GOOD | {"needs": ["x" * 20_000]}, 413, "16 kB"),
]


def test_a_bad_order_gets_a_clear_refusal_and_changes_nothing(api):
    pause(api)
    api.give("old", "a", "b")
    for body, status, cause in REFUSALS:
        reply = api.send("POST", "/api/orders", body)
        assert (reply.status, cause in reply.body["detail"]) == (status, True), reply.body
    assert api.send("POST", "/api/orders", GOOD, Content_Type="text/plain").status == 415
    assert [(it["id"], it["dropoff"], it["weight"]) for it in api.get("/api/orders")["orders"]] == [("old", "b", 0)]


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(api):
    connection = api.connect()
    connection.request("POST", "/api/orders", iter([b" " * 9000] * 2), {"Content-Type": "application/json"})
    assert connection.getresponse().status == 413


def test_a_client_that_hangs_up_in_mid_body_is_no_server_error(api, caplog):
    connection = api.connect()
    connection.request("POST", "/api/orders", b"{", {"Content-Type": "application/json", "Content-Length": "99"})
    api.get("/api/robots")
    connection.close()
    until(lambda: caplog.records or b'operation="create_order",status="400"' in api.get("/metrics"))
    assert not caplog.records


def test_any_id_can_be_read_back_and_stays_text_in_a_spreadsheet(api):
    pause(api)
    names = ["a/b?c#d", "{x} 100%", "ünï 码", "=1+1", "@SUM(A1)", '-"2",\n3']
    for name in names:
        reply = api.give(name, "a", "b", priority=2.0)
        assert api.get(reply.headers["Location"])["id"] == api.get(f"/api/orders/{quote(name, safe='')}")["id"] == name
    rows = csv.DictReader(io.StringIO(api.get("/api/orders.csv").decode("utf-8-sig"), newline=""))
    assert [row["id"] for row in rows] == [*names[:3], *(f"'{name}" for name in names[3:])]


def test_pages_hold_each_order_once_while_more_arrive(api):
    pause(api)
    upload(api, "id,pickup,dropoff\n" + "".join(f"o{number},a,b\n" for number in range(12)))
    seen, cursor = [], ""
    while cursor is not None:
        page = api.get(f"/api/orders?limit=5&state=open&cursor={quote(cursor)}")
        seen, cursor = seen + [order["id"] for order in page["orders"]], page["next"]
        api.give("late", "a", "b")
    assert seen == [*(f"o{number}" for number in range(12)), "late"]
    assert [order["id"] for order in api.get("/api/orders?limit=2&newest_first=true")["orders"]] == ["late", "o11"]
    assert api.get("/api/orders?state=delivered") == {"orders": [], "next": None}
    assert "did you mean 'state'" in api.send("GET", "/api/orders?stat=open").body["detail"]


def test_a_list_is_taken_whole_or_not_at_all(api):
    pause(api)
    api.give("old", "a", "b")
    assert "line 3: unknown station 'z'" in upload(api, "id,pickup,dropoff\nx,a,b\ny,a,z\n").body["detail"]
    assert upload(api, "id,pickup,dropoff\nx,a,b\nold,b,a\n").status == 409
    assert upload(api, "id,pickup,dropoff\n").status == 422
    assert api.send("GET", "/api/orders/x").status == 404
    good = "\ufeffID;Pickup;Dropoff;release;due\r\nold;a;b;;\r\nx;A;B;1,5;60\r\n"
    assert upload(api, good).body == upload(api, good).body
    assert [api.get("/api/orders/x")[term] for term in ("pickup", "earliest", "due")] == ["a", 2, 61]


def test_an_order_can_be_reprioritised_and_cancelled_before_and_after_its_pickup(api, world):
    pause(api)
    api.give("early", "a", "b")
    assert api.get("/api/orders/early")["why"] == "no robot is in service"
    assert api.send("PATCH", "/api/orders/early", {"priority": 7}).body["priority"] == 7
    assert api.give("early", "a", "b").status == 200
    assert api.send("POST", "/api/orders/early/cancel").status == 200
    until(lambda: api.state("early") == "cancelled")
    assert api.send("PATCH", "/api/orders/early", {"priority": 1}).status == 409

    world.slow_down_when = lambda: world.simulation.loads.handovers
    api.send("PUT", "/api/mode", {"mode": "working"})
    api.give("late", "a", "b")
    until(lambda: world.is_slow)
    assert api.send("POST", "/api/orders/late/cancel", {"load": "divert"}).status == 422
    assert (
        api.send("POST", "/api/orders/late/cancel", {"load": "divert", "station": "d"}).body["cancelling"] == "divert"
    )
    world.hurry()
    until(lambda: api.state("late") == "cancelled")
    assert not any(map(world.simulation.loads.carried_by, "pq"))


def test_the_load_of_a_retired_robot_needs_attention_until_it_is_resolved(api, world):
    world.slow_down_when = lambda: world.live.order("one") and world.live.order("one")["state"] == "carried"
    api.give("one", "a", "b")
    until(lambda: world.is_slow)
    assert api.send("POST", "/api/orders/one/resolve", {"resolution": "again"}).status == 409
    robot = api.get("/api/orders/one")["robot"]
    api.send("PATCH", "/api/simulation", {"switched_off": [robot], "speed": 40})
    api.send("PUT", f"/api/robots/{robot}/mode", {"mode": "retired"})
    assert api.state("one") == "attention"
    until(lambda: [alert["order"] for alert in api.get("/api/alerts")] == ["one"])
    assert api.send("POST", "/api/orders/one/resolve", {"resolution": "delivered"}).body["state"] == "delivered"
    until(lambda: not api.get("/api/alerts"))


def test_a_console_that_is_cut_off_accepts_nothing_and_says_to_try_again(api, world, monkeypatch):
    monkeypatch.setattr(counter, "PATIENCE", 0.2)
    api.send("PATCH", "/api/simulation", {"cut_off": ["p", "q"], "speed": 0.2})
    reply = api.give("one", "a", "b")
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    assert not world.live.counter.intake.waiting
    monkeypatch.setattr(intake, "MOST_WAITING", 1)
    assert upload(api, "id,pickup,dropoff\nx,a,b\ny,a,b\n").status == 429
    monkeypatch.undo()
    api.send("PATCH", "/api/simulation", {"cut_off": [], "speed": 40})
    assert api.give("one", "a", "b").status in (200, 201)


def read_events(response, count):
    """The next events about orders, each as its id and its data."""
    events = []
    while len(events) < count:
        fields = dict(line.decode().rstrip("\n").split(": ", 1) for line in iter(response.readline, b"\n"))
        if fields.get("event") in ("order", "reset"):
            events.append((fields["id"], json.loads(fields["data"])))
    return events


def stream(api, **headers):
    connection = api.connect()
    connection.request("GET", "/api/events", headers={"Accept": "text/event-stream", **headers})
    return connection.getresponse()


def test_a_stream_that_is_resumed_misses_nothing_and_repeats_nothing(api):
    with stream(api) as first:
        api.give("one", "a", "d")
        ((cursor, opened),) = read_events(first, 1)
    until(lambda: api.state("one") == "delivered")
    with stream(api, **{"Last-Event-ID": cursor}) as second:
        rest = [event["data"]["state"] for _, event in read_events(second, 3)]
    assert [opened["data"]["state"], *rest] == ["open", "awarded", "carried", "delivered"]
    polled = api.get(f"/api/events?after={cursor}")["events"]
    assert [event["data"]["state"] for event in polled if event["type"] == "order"] == rest


@pytest.mark.parametrize("cursor", ["another-1", "too old"])
def test_a_client_that_cannot_resume_is_told_to_start_again(api, world, monkeypatch, cursor):
    if cursor == "too old":
        cursor = api.get("/api/events")["next"]
        monkeypatch.setattr("agv_fleet.console.event_log.KEPT", 1)
        upload(api, "id,pickup,dropoff\nx,a,b\ny,a,b\n")
    with stream(api, **{"Last-Event-ID": cursor}) as response:
        assert read_events(response, 1)[0][1]["type"] == "reset"


def test_a_client_that_reads_nothing_holds_up_no_other_and_is_dropped(api, world, monkeypatch):
    monkeypatch.setattr("agv_fleet.console.api.events.STALLED_AFTER", 0.2)
    step = world.step

    def flood():
        step()
        if world.console.streams:
            world.live.events.add("robot", 0.0, {"padding": "x" * 200_000})

    with stream(api):
        world.step = flood
        assert api.give("one", "a", "b").status == 201
        until(lambda: not world.console.streams)
