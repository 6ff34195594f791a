"""The manual's examples, run as they are written. Only the lists of orders are cut short, to save time."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from docs.manual import commands, example
from slam.world import FRONT_LIDAR, START, carmen, lap

from agv_core.files.maps import write_map
from agv_core.files.sites import read_site
from agv_core.files.station_lists import read_stations
from agv_core.geometry import Pose
from agv_core.ports import Course, Waypoint
from agv_fleet.cli.main import agv
from agv_nav import warmup
from agv_nav.mcl import MonteCarlo
from agv_nav.navigator import Navigator
from agv_sim.floor import Floor
from agv_sim.scenario_files import read_scenario
from agv_sim.warehouse import generate_site

from support.driving import AGV, room


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(script):
    for words in commands(script):
        words, destination = (words[:-2], words[-1]) if ">" in words else (words, None)
        result = CliRunner().invoke(agv, words[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        if destination:
            Path(destination).write_text(result.stdout)
        for orders in Path().glob("*/orders.csv"):
            orders.write_text("".join(orders.read_text().splitlines(keepends=True)[:2]))


def made(*names):
    return all(Path(name).stat().st_size for name in names)


def test_the_readme_s_tour():
    write_map(generate_site().grid, Path("map.yaml"))
    Path("recording.clf.gz").write_bytes(gzip.compress(carmen(lap(FRONT_LIDAR)[:60]).encode()))
    run(example("README.md", "sh", "agv example"))
    assert made("shift.gif", "site.yaml", "my_map/map.yaml")


def test_laying_out_a_site_and_sizing_its_fleet():
    site = generate_site()
    write_map(site.grid, Path("map.yaml"))
    rows = (f"{name},{','.join(map(str, site.nodes[site.stations[name].node]))}" for name in ("dock_1", "rack_1_3"))
    Path("stations.csv").write_text("\n".join(["name,x,y", *rows]))
    run(example("docs/layout.md", "sh", "--sweep").replace("2-8", "2-3"))
    assert made("site_lanes.png", "sizes.png", "waits.png")


def test_editing_the_fuzzy_rules():
    run(example("docs/navigation.md", "sh", "agv rules"))
    assert made("rules.png")


def test_the_site_and_the_list_of_stations():
    write_map(room(size=(20, 10), origin=Pose(-4.0, -5.0)), Path("warehouse.yaml"))
    Path("site.yaml").write_text(example("docs/sites.md", "yaml", "lanes:"))
    Path("stations.csv").write_text(example("docs/sites.md", "csv"))
    assert list(read_site(Path("site.yaml")).stations) == ["rack", "dock", "bay"]
    assert list(read_stations(Path("stations.csv"))) == ["rack 1", "bay"]


def test_the_scenario_and_its_orders():
    run("agv example .")
    Path("scenario.yaml").write_text(example("docs/simulation.md", "yaml", "duration:"))
    Path("orders.csv").write_text(example("docs/simulation.md", "csv").replace("rack_03", "rack_1_3"))
    scenario = read_scenario(Path("scenario.yaml"))
    assert (len(scenario.robots), len(scenario.orders), len(scenario.faults)) == (3, 1, 1)


def test_simulating_from_python():
    names = {}
    exec(example("docs/simulation.md", "python").replace("orders=8", "orders=1"), names)
    assert names["report"].delivered == 1


def test_mapping_from_python():
    moment = lap(FRONT_LIDAR)[0]
    names = {"numpy": np, "start": START, "odometry_pose": moment.odometry, "scan": moment.scan}
    exec(example("docs/mapping.md", "python", "ParticleSlam"), names)
    assert names["grid"].cells.any()


def test_navigating_from_python():
    grid, start, rng = room(), Pose(2.0, 5.0), np.random.default_rng(1)
    floor = Floor(grid, AGV, {"agv": start}, rng)
    names = {kind.__name__: kind for kind in (warmup.compile_kernels, Navigator, MonteCarlo, Course, Waypoint)}
    names |= {"vehicle": AGV, "grid": grid, "start": start, "rng": rng, "now": 0.0}
    names |= {"odometry": floor.odometry("agv"), "imu": floor.imu("agv"), "scan": floor.scan("agv")}
    exec(example("docs/navigation.md", "python", "Navigator("), names)
    assert names["navigator"].status().pose == pytest.approx(start, abs=0.05)
