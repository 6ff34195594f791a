"""The swarm node, with the test for its vehicle and for another peer on the mesh."""

import json
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from agv_core.files.sites import read_site, write_site
from agv_core.order import Order
from agv_core.ports import DriveStatus, HandlerStatus
from agv_core.site import Station
from agv_fleet.keys import read_key
from agv_fleet.plain import to_json
from agv_fleet.processes.process import node
from agv_fleet.ros.mesh import MeshTopic
from agv_fleet.ros.runtime import LATCHED
from agv_swarm.fleet import Activity
from agv_swarm.peer import Peer

from support.ros import health


@pytest.fixture
def swarm(graph, files):
    return node("swarm", name="007", mesh_domain=graph.domain + 1, mesh_on_network=False, **files)


@pytest.fixture
def standing(graph, scenario):
    """A vehicle that stands at its station, empty."""
    drive = DriveStatus(scenario.site.starting_pose("park_1"), 0.0, -1)
    for topic, status in (("drive/status", drive), ("handler/status", HandlerStatus(loaded=False))):
        publisher = graph.node.create_publisher(String, topic, 1)
        graph.node.create_timer(0.1, lambda out=publisher, status=status: out.publish(String(data=to_json(status))))


def give(graph, order):
    """The next news of the order."""
    news = graph.heard["orders/news"]
    news.clear()
    for _ in range(60):
        graph.say("orders/new", String(data=to_json(order)))
        if graph.spin(1.0, lambda: news):
            break
    graph.spin(0.5)
    return json.loads(news[0].data)


def test_it_refuses_to_start_without_a_key(graph, files):
    result = graph.run(node("swarm", name="agv_1", site=files["site"], vehicle=files["vehicle"]).command)
    assert result.returncode == 1
    assert result.stderr.startswith("error: a robot needs the fleet key")


def test_it_refuses_to_put_the_mesh_in_the_vehicles_domain(graph, files):
    result = graph.run(node("swarm", name="agv_1", mesh_domain=graph.domain, mesh_on_network=False, **files).command)
    assert result.returncode == 1
    assert "must differ from ROS_DOMAIN_ID" in result.stderr


def test_an_accepted_order_outlives_a_kill(graph, swarm, standing):
    graph.listen("orders/news", String)
    child = graph.start(swarm)
    graph.say("orders/new", String(data="not an order"))
    assert "did you mean 'dock_1'" in give(graph, Order("a", "dock1", "dock_2"))["note"]
    assert give(graph, Order("a", "dock_1", "dock_2"))["state"] == "open"

    graph.stop(child, signal.SIGKILL)
    graph.start(swarm)
    news = give(graph, Order("a", "dock_1", "dock_3"))
    assert (news["state"], news["note"]) == ("refused", "order 'a' exists, from 'dock_1' to 'dock_2'")


def test_it_shows_itself_and_ctrl_c_informs_the_mesh(graph, swarm, standing, files):
    graph.listen("/diagnostics", DiagnosticArray)
    courses, fleet = graph.listen("drive/course", String), graph.listen("markers/fleet", MarkerArray)
    site = graph.listen("markers/site", MarkerArray, LATCHED)
    peer = Peer("console", read_key(Path(files["key"])), {}, Random(0))
    child = graph.start(swarm)
    with closing(MeshTopic(graph.domain + 1)) as radio:

        def activities():
            for frame in radio.receive():
                peer.receive(time.monotonic(), frame)
            radio.send(peer.step(time.monotonic()).frames)
            return {status.name: status.activity for status, _ in peer.fleet.values()}

        graph.wait(lambda: activities() and health(graph, "/swarm").get("neighbours") == "console")
        battery = graph.node.create_publisher(BatteryState, "battery_state", 1)
        graph.node.create_timer(0.2, lambda: battery.publish(BatteryState(percentage=0.42)))
        graph.wait(lambda: health(graph, "/swarm").get("battery") == "42%" and site and fleet)
        assert "dock_1" in {marker.text for marker in site[0].markers}

        with ThreadPoolExecutor() as pool:  # so that the peer listens meanwhile, as a real one does
            stopping = pool.submit(graph.stop, child)
            graph.wait(lambda: activities() == {"007": Activity.LEFT})
        assert stopping.result() == 0
    graph.wait(lambda: not json.loads(courses[-1].data)["waypoints"])


def test_agv_site_publish_gives_a_running_robot_a_new_station(graph, swarm, standing, files, tmp_path):
    graph.listen("orders/news", String)
    graph.start(swarm)
    assert give(graph, Order("a", "annex", "dock_2"))["state"] == "refused"
    site, file = read_site(Path(files["site"])), tmp_path / "next.yaml"
    write_site(replace(site, stations=site.stations | {"annex": Station(site.lanes[0].start)}), file)
    options = ["--key", str(files["key"]), "--mesh-domain", str(graph.domain + 1), "--this-host", "--wait", "200"]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(graph.run, [sys.executable, "-m", "agv_fleet", "site", "publish", str(file), *options])
        graph.wait(running.done)
    assert running.result().returncode == 0, running.result().stderr
    assert "007 runs it" in running.result().stdout
    assert give(graph, Order("a", "annex", "dock_2"))["state"] == "open"
