"""Commanding and watching the fleet through the API."""

from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from agv_fleet.console.editions import SiteFollower
from agv_fleet.console.sandbox import Settings
from agv_fleet.console.statistics import Statistics
from agv_sim.scenario import Publication

from support.console import NODES, RING, World, until
from support.sites import make_scenario, make_site


def alerts(api):
    return {alert["id"]: alert for alert in api.get("/api/alerts")}


def acknowledgements(api, command):
    found = api.get(f"/api/commands/{command['id']}")
    return found["acknowledged"], found["waiting_for"]


def test_a_command_shows_who_has_it_and_who_is_still_to_hear(api):
    api.send("PATCH", "/api/simulation", {"cut_off": ["q"]})
    command = api.send("PUT", "/api/mode", {"mode": "draining"}).body
    assert (command["verb"], command["waiting_for"]) == ("drain", ["p", "q"])
    until(lambda: acknowledgements(api, command) == (["p"], ["q"]))
    assert "retire" in until(lambda: alerts(api).get("silent/q"))["action"]
    silent = api.get("/api/robots/q")
    assert (silent["state"], silent["mode"], silent["age"] > 4) == ("silent", "draining", True)
    api.send("PATCH", "/api/simulation", {"cut_off": []})
    until(lambda: acknowledgements(api, command) == (["p", "q"], []))
    api.send("PUT", "/api/mode", {"mode": "working"})
    assert api.send("GET", f"/api/commands/{command['id']}").status == 404


def test_a_command_for_something_unknown_is_refused(api):
    assert "did you mean 'p'" in api.send("PUT", "/api/robots/P/mode", {"mode": "paused"}).body["detail"]
    assert api.send("PUT", "/api/lanes/a/c", {"closed": True}).status == 404
    assert api.send("PUT", f"/api/robots/{'x' * 200}/mode", {"mode": "retired", "unheard": True}).status == 422
    assert api.send("PATCH", "/api/simulation", {"boxes": [[-2, 0]]}).body["detail"] == "that box would land on p"
    assert api.get("/api/commands") == []
    assert api.send("PUT", "/api/robots/gone/mode", {"mode": "retired", "unheard": True}).status == 200


def test_a_pose_is_taken_only_for_a_robot_that_stands_on_the_map(api):
    pose = {"x": -2, "y": 0, "yaw": 7}
    assert "pause it first" in api.send("PUT", "/api/robots/p/pose", pose).body["detail"]
    pause = api.send("PUT", "/api/robots/p/mode", {"mode": "paused"}).body
    until(lambda: acknowledgements(api, pause) == (["p"], []))
    assert api.send("PUT", "/api/robots/p/pose", pose | {"x": 99}).status == 422
    command = api.send("PUT", "/api/robots/p/pose", pose).body
    until(lambda: acknowledgements(api, command) == (["p"], []))
    assert api.get(f"/api/commands/{command['id']}")["refusal"] is None


def test_an_order_says_that_it_waits_for_a_closed_lane_or_an_alarm(api):
    for ends in ("b/m", "b/c"):
        api.send("PUT", f"/api/lanes/{ends}", {"closed": True})
    assert [lane["start"] + lane["end"] for lane in api.get("/api/lanes") if lane["closed"]] == ["mb", "bc"]
    api.give("one", "a", "b")
    until(lambda: "closed lanes" in api.get("/api/orders/one")["why"])
    api.send("PUT", "/api/alarm", {"raised": True})
    assert api.get("/api/orders/one")["why"] == "the fire alarm is raised"
    until(lambda: "alarm" in alerts(api))


def test_a_robot_that_waits_behind_a_paused_one_shows_as_congestion_and_in_an_alert(api, world):
    world.slow_down_when = lambda: world.simulation.floor.pose("p").x > 8
    api.send("PUT", "/api/robots/q/mode", {"mode": "paused"})
    api.send("PUT", "/api/lanes/c/d", {"closed": True})
    api.give("one", "b", "c")
    until(lambda: world.is_slow)
    api.send("PUT", "/api/robots/p/mode", {"mode": "paused"})
    api.send("PUT", "/api/robots/q/mode", {"mode": "working"})
    world.hurry()
    alert = until(lambda: alerts(api).get("wait/q"))
    assert (alert["text"], alert["action"]) == ("q has waited over a minute for p", "Resume p, or move it aside.")
    assert api.get("/api/robots/q")["waits_for"] == ["p"]
    assert max(spot["weight"] for spot in api.get("/api/layers/congestion")) > 30


def test_the_layers_and_metrics_show_the_mesh(api):
    links = until(lambda: {link["sender"] + link["receiver"] for link in api.get("/api/layers/links")} >= {"pq", "qp"})
    api.give("one", "c", "a")
    strongest = max(api.get("/api/layers/pheromone")["demand"], key=lambda spot: spot["weight"])
    assert (links, strongest["position"]) == (True, list(NODES["c"]))
    families = {family.name: family for family in text_string_to_metric_families(api.get("/metrics").decode())}
    assert sum(sample.value for sample in families["agv_robots_by_state"].samples) == 2
    assert {"operation": "create_order", "status": "201"} in [
        it.labels for it in families["agv_request_seconds"].samples
    ]


def test_a_console_follows_the_fleet_to_a_published_site():
    later = make_site(NODES | {"e": (20, 9)}, ["ambcda", "ap", "dq", "ce"], loads="abcde", parking="pq")
    world = World(replace(make_scenario(RING, "pq", []), publish=(Publication(5.0, later),)), Settings(1, False))
    follower = SiteFollower(world.live.peer, world.live.roadmap)

    def follow():
        for _ in range(20):
            world.step()
        return follower.step(world.simulation.now)

    roadmap = until(follow)
    assert "e" in roadmap.stations
    assert roadmap.digest == world.simulation.machines["p"].peer.roadmap.digest


def test_statistics_are_the_means_of_a_steady_fleet():
    statistics = Statistics()
    for second in range(4000):
        if second % 10 == 0:
            statistics.note_delivery(50.0)
        statistics.note_robots(second, busy=3, present=4)
    points = statistics.series(until=4000, window=900)
    assert len(points) == 60
    assert {(it["throughput"], it["service_time"], it["utilisation"]) for it in points} == {(360, 50, 0.75)}
