"""The map and the pose: on a robot's disk, between its two nodes, and over the mesh."""

import math
import signal
import time
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from std_msgs.msg import String

from agv_core.blob import Blob
from agv_core.ports import DriveStatus, HandlerStatus
from agv_fleet.keys import read_key
from agv_fleet.plain import from_json, to_json
from agv_fleet.processes.process import node
from agv_fleet.ros.blobs import FROM_NAVIGATION, FROM_SWARM, BlobLink
from agv_fleet.ros.mesh import MeshTopic
from agv_nav.atlas import submap
from agv_swarm.peer import Peer

from support.ros_vehicle import NAME, Drivers


def test_slam_hands_over_its_submaps_and_after_a_crash_finds_itself_on_them(graph, scenario, files):
    statuses, made = graph.listen(f"/{NAME}/drive/status", String), []

    def start(**parameters):
        child = graph.start(node("navigation", NAME, sensing="slam", use_sim_time=True, **files, **parameters))
        link = BlobLink(graph.node, f"/{NAME}/{FROM_SWARM}", f"/{NAME}/{FROM_NAVIGATION}", (), made.append)
        drivers = Drivers(graph, scenario)
        drivers.publish_mounts()
        assert drivers.run(40, lambda: made, link.step)
        return child, drivers

    child, drivers = start(start="park_1")
    drivers.run(1)
    graph.stop(child, signal.SIGKILL)
    assert math.dist(submap.decode(made[0]).claimed.point, drivers.pose.point) < 0.01

    first, made[:], statuses[:] = made[0], [], []
    _, drivers = start()
    assert made[0] == first
    assert drivers.run(10, lambda: statuses and not from_json(DriveStatus, statuses[-1].data).lost)
    assert from_json(DriveStatus, statuses[-1].data).pose == pytest.approx(drivers.pose, abs=0.08)


def test_the_swarm_node_passes_the_maps_blobs_both_ways(graph, scenario, files):
    graph.start(node("swarm", name="agv_1", mesh_domain=graph.domain + 1, mesh_on_network=False, **files))
    ours, theirs, heard = Blob("map/ours", 1, bytes(1500)), Blob("map/theirs", 1, bytes(1500)), []
    link = BlobLink(graph.node, FROM_NAVIGATION, FROM_SWARM, [ours], heard.append)
    other = Peer("other", read_key(Path(files["key"])), {}, Random(1))
    blobs = other.blobs
    blobs.publish(Blob("not of the map", 1, b""))
    blobs.publish(theirs)
    standing = DriveStatus(scenario.site.starting_pose("park_1"), 0.0, -1)
    drive, handler = (graph.node.create_publisher(String, f"{port}/status", 1) for port in ("drive", "handler"))

    def tick():
        drive.publish(String(data=to_json(standing)))
        handler.publish(String(data=to_json(HandlerStatus(loaded=False))))
        for frame in mesh.receive():
            other.receive(time.monotonic(), frame)
        link.step()
        mesh.send(other.step(time.monotonic()).frames)

    with closing(MeshTopic(graph.domain + 1)) as mesh:
        graph.node.create_timer(0.1, tick)
        graph.wait(lambda: heard and ours.name in blobs.held)
    assert (heard, blobs.held[ours.name]) == ([theirs], ours)
