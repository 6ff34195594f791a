"""`colcon build`, and then each launch file under `ros2 launch`."""

import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

pytest.importorskip(
    "launch_ros", reason="needs a ROS 2 installation, with launch_ros"
)  # our launch/ passes for `launch`

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String
from std_srvs.srv import Trigger

from agv_fleet.processes.process import Process, node

from support.ros import health

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def ros2(tmp_path_factory):
    """The start of a command line that runs `ros2` in a workspace with this package."""
    workspace = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT, workspace / "src/agv_fleet", ignore=shutil.ignore_patterns(".*", "build", "install", "log"))
    subprocess.run(["colcon", "build"], cwd=workspace, check=True, timeout=300)
    return ["bash", "-c", f'cd {workspace} && . install/setup.bash && exec ros2 "$@"', "ros2"]


@pytest.fixture
def launch(graph, ros2):
    graph.listen("/diagnostics", DiagnosticArray)

    def launch(file, **arguments):
        words = [f"{name}:={value}" for name, value in arguments.items()]
        return graph.start(Process("launch", [*ros2, "launch", "--noninteractive", "agv_fleet", file, *words]))

    return launch


def stop(graph, child):
    assert graph.stop(child) == 0
    graph.wait(lambda: not graph.node.count_publishers("/agv_1/cmd_vel"))


def wait_until_ready(graph, *nodes):
    graph.wait(lambda: all(health(graph, name).get("summary") == "ready" for name in nodes))


@pytest.mark.parametrize(
    ("file", "more"),
    [("sim.launch.py", {}), pytest.param("gazebo.launch.py", {"headless": "true"}, marks=pytest.mark.gazebo)],
)
def test_a_simulated_fleet_delivers(graph, launch, files, file, more):
    if more and not shutil.which("gz"):
        pytest.skip("needs Gazebo")
    news = [graph.listen(f"/agv_{number}/orders/news", String) for number in (1, 2)]
    child = launch(file, robots=2, site=files["site"], speed=0, **more)
    graph.wait(lambda: any("delivered" in message.data for messages in news for message in messages))
    stop(graph, child)


def test_a_robot_comes_up_on_its_drivers(graph, launch, files, tmp_path):
    parameters = {"mesh_domain": graph.domain + 1, "mesh_on_network": False, "store": files.pop("store")}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    graph.start(node("floor", scenario=tmp_path / "scenario.yaml", real_time=True))
    handler = graph.node.create_publisher(String, "/agv_1/handler/status", 1)
    graph.node.create_timer(0.2, lambda: handler.publish(String(data='{"loaded": false}')))
    child = launch(
        "robot.launch.py", namespace="agv_1", name="agv_1", start="park_1", params=tmp_path / "robot.yaml", **files
    )
    wait_until_ready(graph, "/agv_1/navigation", "/agv_1/swarm")
    stop(graph, child)


def test_a_robot_without_a_key_does_not_stay_up(graph, ros2, files):
    result = graph.run(
        [*ros2, "launch", "agv_fleet", "robot.launch.py", f"site:={files['site']}", f"vehicle:={files['vehicle']}"]
    )
    assert "a robot needs the fleet key" in result.stdout


def test_mapping_saves_a_map(graph, launch, files, tmp_path):
    graph.start(node("floor", scenario=tmp_path / "scenario.yaml", real_time=True))
    child = launch("mapping.launch.py", namespace="agv_1", vehicle=files["vehicle"], out=tmp_path / "made.yaml")
    wait_until_ready(graph, "/agv_1/navigation")
    assert graph.call("/agv_1/save_map", Trigger).success
    assert (tmp_path / "made.pgm").exists()
    stop(graph, child)


def test_a_fixed_node_comes_up(graph, launch, files, tmp_path):
    parameters = {"mesh_domain": graph.domain + 1, "mesh_on_network": False, "store": files["store"]}
    (tmp_path / "relay.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    child = launch("fixed.launch.py", name="relay_1", at="3 4", key=files["key"], params=tmp_path / "relay.yaml")
    wait_until_ready(graph, "/fixed")
    stop(graph, child)


def test_ros2_run_finds_the_nodes(graph, ros2):
    assert "localisation needs a map" in graph.run([*ros2, "run", "agv_fleet", "navigation"]).stderr
