from dataclasses import replace

import pytest

from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.vehicle import Battery, Vehicle
from agv_sim.scenario import CallButton, Fault, PresenceSensor, Release
from agv_sim.scenario_files import read_scenario, write_scenario
from agv_sim.warehouse import generate_warehouse

WAREHOUSE = generate_warehouse(robots=2, orders=3)
TERMS = {"priority": 7, "earliest": 40, "due": 500, "weight": 333, "needs": ("cold", "fork")}
FORKLIFT = Vehicle(max_speed=0.9, payload=400, capabilities=("cold", "fork"), battery=Battery(900, 200, 20, 1000))
SCENARIO = replace(
    WAREHOUSE,
    orders=(*WAREHOUSE.orders[:2], Release(1000.3, WAREHOUSE.orders[2].order._replace(**TERMS))),
    vehicles={"agv_2": FORKLIFT},
    charges={"agv_2": 0.45},
    relays={"no": (1.0, 2.0)},
    sensors={"eye": PresenceSensor((3.5, 4.5), 2.5)},
    buttons={"bell": CallButton((5.5, 6.5), Order("bell", "dock_1", "dock_2", 2, weight=77), (3.0, 9.5))},
    people=2,
    faults=(Fault(5.0, 9.0, power_off=("no",)), Fault(7.0, obstacle=(1.0, 2.0, 0.3))),
)


def test_a_written_scenario_reads_back_the_same(tmp_path):
    read = read_scenario(write_scenario(SCENARIO, tmp_path))
    assert replace(read, site=SCENARIO.site) == SCENARIO
    assert (read.site.nodes, read.site.lanes) == (SCENARIO.site.nodes, SCENARIO.site.lanes)
    assert read.site.stations == SCENARIO.site.stations


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("scenario.yaml", "duration", "durration", r"line 4: unknown key 'durration'; did you mean 'duration'\?"),
        ("scenario.yaml", "site.yaml", "gone.yaml", r"line 2, site: there is no file .*gone\.yaml"),
        ("scenario.yaml", "format: 1", "format: 2", "upgrade agv_fleet"),
        ("scenario.yaml", "sensing: lidar", "sensing: [", "line .*: not valid YAML"),
        ("scenario.yaml", "people: 2", "people: " + "[" * 30, "nested more than 20 deep"),
        ("scenario.yaml", "loss: 0.1", "loss: 10", r"radio\.loss: must be from 0 to 1, not 10"),
        ("scenario.yaml", "length: 0.8", "length: long", r"vehicle\.length: expected a number, found 'long'"),
        ("scenario.yaml", "park_2", "park_1", r"robots\.agv_2: starts too close to 'agv_1'"),
        ("scenario.yaml", "agv_2:", "agv_1:", "'agv_1' is given twice"),
        ("scenario.yaml", "['no']", "[agv_7]", r"faults\[0\]\.power_off\[0\]: unknown peer 'agv_7'"),
        ("scenario.yaml", "  radius: 0.3\n", "", r"faults\[1\]: 'obstacle' and 'radius' go together"),
        ("scenario.yaml", "max_speed: 0.9", "width: 90", r"vehicles\.agv_2\.width: must be from"),
        ("scenario.yaml", "idle_power: 20,", "idle_power: 201,", "idle_power: is more than working_power"),
        ("scenario.yaml", "agv_2: 0.45", "agv_2: 45", r"charges\.agv_2: must be from 0 to 1"),
        ("scenario.yaml", "agv_2: 0.45", "agv_1: 0.45", "has no battery"),
        ("scenario.yaml", "agv_2: 0.45", "agv_22: 0.45", r"unknown robot 'agv_22'; did you mean 'agv_2'\?"),
        ("scenario.yaml", "  eye:", "  agv_1:", "'agv_1' is also a robot's name"),
        ("scenario.yaml", "  bell:", "  eye:", "'eye' is also a sensor's name"),
        ("scenario.yaml", "[3.5, 4.5]", "dock1", r"sensors\.eye\.at: unknown station 'dock1'; did you mean"),
        ("scenario.yaml", "dropoff: dock_2", "dropoff: park_2", r"buttons\.bell: 'park_2' is a parking station"),
        ("scenario.yaml", "needs: []", "needs: [hot]", r"buttons\.bell: no robot has hot"),
        ("site.yaml", "{from: n0, to: n1,", "{from: n0, to: m1,", r"lanes\[0\]\.to: unknown node 'm1'"),
        ("site.yaml", "kind: parking", "kind: parkng", r"did you mean 'parking'\?"),
        ("site_map.yaml", "resolution: 0.05", "resolution: 0", "resolution: must be from"),
        ("orders.csv", "order_002", "order_001", "line 3: 'order_001' is also the id on line 2"),
        ("orders.csv", "dock_", "dok_", r"line 2: unknown station 'dok_.'; did you mean 'dock_.'\?"),
        ("orders.csv", "dock_", "park_", "line 2: 'park_.' is a parking station"),
        ("orders.csv", "priority", "priorty", r"unknown column 'priorty'; did you mean 'priority'\?"),
        ("orders.csv", ",7,", ",1.5,", "line 4, priority: expected a whole number"),
        ("orders.csv", "1500.3", "500", "line 4, due: is before the release"),
        ("orders.csv", "1500.3", "1010", "line 4: it is due before its earliest start"),
        ("orders.csv", "cold fork", "cold frok", r"line 4: unknown capability 'frok'; did you mean 'fork'\?"),
        ("orders.csv", ",333,", ",401,", "line 4: no robot has cold and fork and a payload of 401 kg"),
    ],
)
def test_a_mistake_is_reported_with_its_file_place_and_cause(tmp_path, name, old, new, message):
    scenario, file = write_scenario(SCENARIO, tmp_path), tmp_path / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message) as caught:
        read_scenario(scenario)
    assert str(caught.value).startswith(str(file))
