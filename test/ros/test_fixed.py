"""Fixed nodes as processes, with the test for their inputs and for a robot on the mesh."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool, String

from agv_comms.frames import Frame, seal
from agv_comms.neighbours import short_id
from agv_core.errors import InputError
from agv_core.ports import DriveStatus, HandlerStatus
from agv_fleet.keys import KeyFile, add_next_key, read_key, read_keys
from agv_fleet.processes.vehicle import fixed
from agv_fleet.ros.fixed import FixedParameters
from agv_fleet.ros.mesh import MeshTopic
from agv_swarm.robot import RobotPeer
from agv_swarm.sensing.sensor import Sighting
from agv_swarm.topics import Topic

from support.ros import health


@pytest.fixture
def start(graph, files, tmp_path):
    graph.listen("/diagnostics", DiagnosticArray)

    def start(name, **parameters):
        mesh = {"key": files["key"], "mesh_domain": graph.domain + 1, "mesh_on_network": False}
        graph.start(fixed(name, None, name=name, site=files["site"], store=tmp_path / name, **mesh, **parameters))

    return start


@pytest.fixture
def radio(graph):
    with closing(MeshTopic(graph.domain + 1)) as radio:
        yield radio


@pytest.fixture
def robot(graph, radio, scenario, files):
    """Its drive is lost, so it takes no work."""
    peer = RobotPeer("agv_1", read_key(Path(files["key"])), {}, Random(0), scenario.roadmap)
    drive, key_file = (
        DriveStatus(scenario.site.starting_pose("park_1"), 0.0, -1, lost=True),
        KeyFile(Path(files["key"])),
    )

    def step():
        key_file.refresh(now := time.monotonic(), peer.mesh.keys)
        for frame in radio.receive():
            peer.receive(now, frame)
        radio.send(peer.step(now, drive, HandlerStatus(loaded=False)).frames)

    graph.node.create_timer(0.1, step)
    return peer


def test_a_press_becomes_an_order_and_lights_the_lamp(graph, start, robot):
    lamp = graph.listen("/bell/lamp", String)
    start("bell", kind="button", pickup="dock_1", dropoff="dock_2", priority=4)
    graph.say("/bell/pressed", Bool(data=True))
    graph.wait(lambda: lamp and lamp[-1].data == "accepted")
    assert [entry.order[1:4] for entry in robot.orders.entries.values()] == [("dock_1", "dock_2", 4)]


def test_a_sensor_says_clear_only_while_its_detector_does(graph, start, robot):
    sightings = []
    robot.mesh.subscribe(Topic.SIGHTING, Sighting, lambda now, sensor, sighting: sightings.append((sensor, sighting)))
    awake = graph.listen("/eye/radio_awake", Bool)
    start("eye", kind="sensor", at="3 4")
    graph.wait(lambda: health(graph, "/eye/fixed").get("summary") == "waiting for presence" and sightings)
    sensor, sighting = sightings[-1]
    assert sighting == Sighting(3000, 4000, 4000, is_occupied=True)
    graph.node.create_timer(0.1, lambda: robot.mesh.send(Topic.HAIL, [short_id(sensor)]))
    detector = graph.node.create_publisher(Bool, "/eye/presence", 1)
    graph.node.create_timer(0.2, lambda: detector.publish(Bool(data=False)))
    graph.wait(lambda: not sightings[-1][1].is_occupied)
    assert {message.data for message in awake} == {True, False}


def test_a_running_fleet_changes_its_key_and_counts_what_comes_under_the_old(graph, start, radio, robot, files):
    start("relay", at="dock_1")
    graph.wait(lambda: health(graph, "/relay/fixed").get("neighbours") == "agv_1")
    add_next_key(file := Path(files["key"]))
    keys = read_keys(file)
    options = ["--mesh-domain", str(graph.domain + 1), "--this-host", "--listen", "1", "--wait", "200"]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(graph.run, [sys.executable, "-m", "agv_fleet", "key", "switch", str(file), *options])
        graph.wait(running.done)
    assert running.result().returncode == 0, running.result().stderr
    assert "relay uses the new key" in running.result().stdout
    assert robot.mesh.keys.held == read_keys(file) == keys.changed_over()

    def are_counted():
        radio.send([seal(Frame(5, 1, ()), key) for key in (keys.current, bytes(32))] + [bytes(5000)])
        reasons = {f"frames dropped as {reason}" for reason in ("retired key", "forged", "size")}
        return health(graph, "/relay/fixed").keys() >= reasons

    graph.wait(are_counted)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"kind": "buton"}, "did you mean 'button'"), ({"at": "dock1"}, "'dock_1'"), ({}, "expected 'x y'")],
)
def test_bad_parameters_are_explained(files, parameters, cause):
    with pytest.raises(InputError, match=cause):
        FixedParameters(site=files["site"], **parameters).place()
