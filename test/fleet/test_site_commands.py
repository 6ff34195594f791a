import pytest
from click.testing import CliRunner
from PIL import Image

from agv_core.errors import InputError
from agv_core.files.maps import write_map
from agv_core.files.sites import read_site
from agv_fleet.cli.main import agv

from support import shared
from support.driving import room


def run(*arguments):
    return CliRunner().invoke(agv, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hall")
    write_map(room((5, 4, 11, 5)), folder / "map.yaml")
    result = run("site", "generate", folder / "map.yaml", "--robots", 3, "--out", folder / "new" / "site.yaml")
    assert result.exit_code == 0, result.output
    return folder / "new" / "site.yaml"


def test_a_generated_site_is_drawn_and_passes_for_its_fleet_alone(site):
    with Image.open(site.with_name("site_lanes.png")) as picture:
        assert min(picture.size) > 800
    assert "passes, and takes up to 3 robots" in run("site", "check", site).output
    result = run("site", "check", site, "--robots", 4)
    assert (result.exit_code, "Add 1 parking" in result.output) == (1, True)


@pytest.mark.parametrize("name", ["lanes.geojson", "lanes.lif"])
def test_an_exported_site_imports_again(site, tmp_path, name):
    run("site", "export", site, "--out", tmp_path / name)
    run("site", "import", tmp_path / name, "--map", site.with_name("site_map.yaml"), "--out", tmp_path / "back.yaml")
    first, back = read_site(site), read_site(tmp_path / "back.yaml")
    assert (back.nodes, set(back.lanes), back.stations) == (first.nodes, set(first.lanes), first.stations)


def test_an_input_is_never_overwritten(site):
    map_file = site.parents[1] / "map.yaml"
    with pytest.raises(InputError, match="would be overwritten"):
        run("site", "generate", map_file, "--out", map_file)


def test_a_sweep_compares_fleets_on_a_trial_shift(site, tmp_path):
    run("example", tmp_path / "trial", "--site", site, "--robots", 2, "--orders", 3, "--sensing", "ideal")
    scenario, plot, heat_map = tmp_path / "trial" / "scenario.yaml", tmp_path / "plot.png", tmp_path / "heat.png"
    result = run("sim", scenario, "--sweep", "1,3", "--plot", plot, "--heat-map", heat_map)
    rows = [line.split() for line in result.output.splitlines() if "3 of 3" in line and "delivered" not in line]
    assert [row[0] for row in rows] == ["1", "3"]
    assert float(rows[1][5]) < float(rows[0][5])
    assert min(plot.stat().st_size, heat_map.stat().st_size) > 10_000
    with pytest.raises(InputError, match="has bays for 3 robots, not 4"):
        run("sim", scenario, "--sweep", "2-4")
    assert run("sim", scenario, "--sweep", "3-1").exit_code == 2


def test_the_depot_graph_has_a_node_in_the_keepout(tmp_path):
    nav2, site = shared("data/layouts/nav2"), tmp_path / "site.yaml"
    run("site", "import", nav2 / "depot_graph.geojson", "--map", nav2 / "depot.yaml", "--out", site)
    result = run("site", "check", site, "--keepout", nav2 / "depot_keepout.yaml")
    assert "node n24 at (28.23, 11.86): it lies in the keepout" in result.output
