"""`agv console` as real processes, over Fast DDS on this host."""

import http.client
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from std_msgs.msg import String

from agv_core.order import Order
from agv_core.vehicle import Vehicle
from bench.console_fleet import fleet_on_this_host

from support.console import Client, until
from support.sites import make_scenario, make_site

NODES = {"a": (0, 0), "b": (3, 0), "c": (3, 4), "d": (0, 4), "p": (-2, 0), "q": (-2, 4), "r": (5, 4)}
SITE = make_site(NODES, ["ap", "dq", "cr"], ["abcda"], loads="abcd", parking="pqr")
SCENARIO = make_scenario(SITE, "pqr", [], vehicle=replace(Vehicle(), handling_time=0.5))


def give_and_cancel_from_ros(graph):
    news = graph.listen("/console/orders/news", String)
    for topic, message, state in (
        ("new", {"id": "ros", "pickup": "a", "dropoff": "b", "earliest": 9999}, "open"),
        ("cancel", {"id": "ros"}, "cancelled"),
    ):

        def is_answered(topic=topic, message=message, state=state):
            graph.say(f"/console/orders/{topic}", String(data=json.dumps(message)))
            return graph.spin(0.5, lambda: any(json.loads(it.data)["state"] == state for it in news))

        until(is_answered)


def test_a_console_is_killed_in_a_stream_of_orders_and_each_is_delivered_once_through_the_other(graph, tmp_path):
    orders = [Order(f"o{number}", *ends) for number, ends in zip(range(12), cycle(["ab", "bc", "cd", "da"]))]
    with fleet_on_this_host(SCENARIO, tmp_path, graph.domain) as fleet:
        for order in orders:
            fleet.simulation.expect(order)
        first, second = map(Client, fleet.start_consoles(2))
        fleet.start_robots()
        until(lambda: len(first.get("/api/robots")) == len(second.get("/api/robots")) == 3)
        answered = []

        def give(order):
            for console in (first, second, second, second):
                try:
                    if console.give(*order[:3]).status in (200, 201):
                        answered.append(console)
                        if answered.count(first) >= 4:
                            fleet.consoles[0].kill()  # with other requests under way
                        return
                except (OSError, http.client.HTTPException):
                    continue

        with ThreadPoolExecutor(3) as clients:
            list(clients.map(give, orders))
        assert len(answered) == len(orders)
        assert second in answered
        give_and_cancel_from_ros(graph)
        fleet.speed = 8
        until(lambda: all(second.send("GET", f"/api/orders/{it.id}").body.get("state") == "delivered" for it in orders))
    handovers = Counter((handover.action, handover.order) for handover in fleet.simulation.loads.handovers)
    assert handovers == {(action, order.id): 1 for order in orders for action in ("pick", "drop")}
