"""The navigation node alone, with the test for its vehicle."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: run `make test-ros`")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs import msg as geometry
from nav_msgs.msg import OccupancyGrid, Path
from sensor_msgs.msg import Range
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from agv_core.files.maps import read_map
from agv_core.geometry import Pose
from agv_core.ports import Course, Waypoint
from agv_fleet.logs.frames import planar
from agv_fleet.plain import to_json
from agv_fleet.processes.process import node
from agv_fleet.ros import messages
from agv_fleet.ros.runtime import LATCHED

from support.ros import health
from support.ros_vehicle import NAME, Drivers

GOAL = Pose(0.0, 2.0, math.pi / 2)  # straight down the aisle in front of park_1
GLASS = 7.5  # the y of a pane across the way, which only the sonar finds
DOWN_THE_AISLE = String(data=to_json(Course(0, (Waypoint(0.0, 9.5, 0.5), Waypoint(0.0, -1.0, 0.5)))))


@pytest.fixture
def start(graph, scenario, files):
    def start(command_type=geometry.TwistStamped, mounted=True, **parameters):
        graph.listen("/diagnostics", DiagnosticArray)
        parameters = {"start": "park_1", "use_sim_time": True, "seed": 1, **files, **parameters}
        child = graph.start(node("navigation", NAME, **parameters))
        drivers = Drivers(graph, scenario, command_type)
        drivers.child = child
        if mounted:
            drivers.publish_mounts()
        drivers.run(1)
        return drivers

    return start


def drive_off(graph, drivers):
    assert drivers.run(10, lambda: drivers.speed > 0.4, lambda: graph.say(f"/{NAME}/drive/course", DOWN_THE_AISLE))


def keep_on(graph, drivers, seconds, also=lambda: None, until_halted=False):
    return drivers.run(
        seconds,
        until=lambda: until_halted and drivers.speed <= 0,
        each_tick=lambda: (graph.say(f"/{NAME}/drive/course", DOWN_THE_AISLE), also()),
    )


def says(graph, words):
    graph.wait(lambda: words in health(graph, f"/{NAME}/navigation").get("summary", ""))


def test_it_drives_to_a_goal_and_tf_puts_it_where_it_is(graph, scenario, start):
    kinds = {"tf": TFMessage, "pose": geometry.PoseWithCovarianceStamped, "particles": geometry.PoseArray, "path": Path}
    heard = {topic: graph.listen(f"/{NAME}/{topic}", kind) for topic, kind in kinds.items()}
    drivers = start()
    graph.say(f"/{NAME}/goal_pose", messages.path_message(0, [GOAL]).poses[0])
    assert drivers.run(40, lambda: math.dist(drivers.pose, GOAL) < 0.06)
    drivers.run(1)

    (link,) = heard["tf"][-1].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("map", "odom")
    by_tf = planar(link.transform.translation, link.transform.rotation).compose(drivers.floor.odometry(NAME).pose)
    assert by_tf == pytest.approx(drivers.pose, abs=0.05)
    assert messages.read_pose(heard["pose"][-1].pose.pose) == pytest.approx(drivers.pose, abs=0.05)
    assert (heard["pose"][-1].pose.covariance[[0, 7, 35]] > 0).all()
    assert heard["particles"][-1].poses
    assert any(len(path.poses) > 1 for path in heard["path"])
    maps = graph.listen(f"/{NAME}/map", OccupancyGrid, LATCHED)
    graph.wait(lambda: maps)
    assert np.array_equal(np.reshape(maps[0].data, (maps[0].info.height, -1)), scenario.site.grid.cells)


def test_each_cause_for_stopping_stops_it(graph, start):
    drivers = start()

    drive_off(graph, drivers)
    keep_on(graph, drivers, 2, lambda: graph.say(f"/{NAME}/emergency_stop", Bool(data=True)))
    assert drivers.speed == 0
    says(graph, "emergency stop")
    graph.say(f"/{NAME}/emergency_stop", Bool(data=False))

    drive_off(graph, drivers)
    drivers.scanning = False
    keep_on(graph, drivers, 1)
    assert drivers.speed == 0
    says(graph, "stale")
    drivers.scanning = True

    drive_off(graph, drivers)
    drivers.run(2)  # the swarm has fallen silent
    assert drivers.speed == 0

    drive_off(graph, drivers)
    assert keep_on(graph, drivers, 2, lambda: graph.say(f"/{NAME}/bumper", Bool(data=True)), until_halted=True)
    says(graph, "degraded: bumper")


def test_ctrl_c_leaves_it_stopped_and_cmd_vel_can_be_plain(graph, start):
    drivers = start(geometry.Twist, stamped_cmd_vel=False)
    drive_off(graph, drivers)
    assert graph.stop(drivers.child) == 0
    graph.wait(lambda: drivers.commands[-1] == geometry.Twist())


def test_it_stands_until_every_sensor_is_mounted_and_heard(graph, start):
    drivers = start(mounted=False, sonars=["sonar"])
    keep_on(graph, drivers, 1)
    says(graph, "scan: no static transform from base_link to 'laser'")
    drivers.publish_mounts()
    keep_on(graph, drivers, 1)
    says(graph, "sonar: no messages yet")
    assert not any(command.twist.linear.x for command in drivers.commands)

    def echo():
        head, distance = messages.header(drivers.floor.now, "base_link"), drivers.pose.y - GLASS
        graph.say(f"/{NAME}/sonar", Range(header=head, range=distance, field_of_view=0.3, max_range=3.0))

    # A best-effort subscriber drops what comes before it has discovered the publisher, which takes real time.
    graph.wait(lambda: keep_on(graph, drivers, 0.1, echo) or drivers.speed > 0)
    keep_on(graph, drivers, 8, echo)
    assert drivers.speed == 0
    assert 0.4 < drivers.pose.y - GLASS < 1.2


def test_initialpose_moves_the_estimate(graph, start):
    poses = graph.listen(f"/{NAME}/pose", geometry.PoseWithCovarianceStamped)
    drivers = start()
    drivers.floor.carry(NAME, elsewhere := Pose(7.2, 0.0, 1.0))
    guess = messages.estimate_message(0, Pose(7.25, 0.05, 1.0), np.eye(3))
    assert drivers.run(
        5,
        until=lambda: poses and math.dist(messages.read_pose(poses[-1].pose.pose), elsewhere) < 0.03,
        each_tick=lambda: graph.say(f"/{NAME}/initialpose", guess),  # each restarts the filter, so no search can end
    )


def test_slam_saves_a_map_of_the_true_walls(graph, scenario, start, tmp_path):
    maps = graph.listen(f"/{NAME}/map", OccupancyGrid, LATCHED)
    drivers = start(sensing="slam", map_out=tmp_path / "made.yaml")
    keep_on(graph, drivers, 8)
    assert graph.call(f"/{NAME}/save_map", Trigger).success
    walls = read_map(tmp_path / "made.yaml").walls
    assert len(walls) > 300
    assert np.quantile(scenario.site.grid.clearance(walls), 0.95) < 0.1
    assert maps


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"start": "prak_1"}, "parameter 'start': unknown station 'prak_1'; did you mean 'park_1'?"),
        ({"rules": "/no/rules.yaml"}, "/no/rules.yaml: cannot be read: No such file or directory"),
        ({"scans": "scan"}, "parameter 'scans': expected a list of names"),
        ({"scans": ["front scan"]}, "parameter 'scans': 'front scan' cannot be a topic's name"),
    ],
)
def test_a_bad_parameter_is_named(graph, files, parameters, cause):
    result = graph.run(node("navigation", NAME, **files, **parameters).command)
    assert (result.returncode, result.stderr.strip()) == (1, f"error: {cause}")
