from dataclasses import replace

import pytest

from agv_fleet.processes.simulation import write_files
from agv_sim.warehouse import generate_site, generate_warehouse


@pytest.fixture
def graph(tmp_path):
    from support.ros import ros_graph

    with ros_graph(tmp_path) as graph:
        yield graph


@pytest.fixture
def scenario():
    """One robot, at park_1 of a small warehouse."""
    scenario = generate_warehouse(robots=1, orders=0, site=generate_site(aisles=4, bays=1))
    return replace(scenario, vehicle=replace(scenario.vehicle, handling_time=1.0))


@pytest.fixture
def files(scenario, tmp_path):
    """What a vehicle has on its disk, by the parameters that name it."""
    files = write_files(scenario, tmp_path)[1] | {"store": tmp_path / "robot.db"}
    return {parameter: str(file) for parameter, file in files.items()}
