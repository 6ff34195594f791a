from dataclasses import asdict, replace

import pytest
import yaml

from agv_fleet.keys import write_key
from agv_sim.scenario_files import write_scenario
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
    write_scenario(scenario, tmp_path)
    write_key(tmp_path / "fleet.key")
    (tmp_path / "vehicle.yaml").write_text(yaml.safe_dump(asdict(scenario.vehicle)))
    names = {"site": "site.yaml", "vehicle": "vehicle.yaml", "key": "fleet.key", "store": "robot.db"}
    return {parameter: str(tmp_path / name) for parameter, name in names.items()}
