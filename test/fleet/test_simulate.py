import json
import subprocess
import sys

import pytest
from PIL import Image


def agv(*arguments):
    return subprocess.run([sys.executable, "-m", "agv_fleet", *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def scenario(tmp_path):
    assert agv("example", tmp_path / "site", "--robots", 2, "--orders", 1).returncode == 0
    return tmp_path / "site" / "scenario.yaml"


def test_the_example_runs_and_is_reported_traced_and_drawn(scenario, tmp_path):
    trace, picture, film = (tmp_path / name for name in ("trace.jsonl", "run.png", "run.gif"))
    result = agv("sim", scenario, "--trace", trace, "--picture", picture, "--gif", film)
    assert result.returncode == 0, result.stderr
    for label in ("1 of 1", "Service time", "Throughput", "Utilisation", "Closest approach", "Radio traffic"):
        assert label in result.stdout
    events = [line["type"] for line in map(json.loads, trace.read_text().splitlines()) if "order" in line]
    assert events == ["pick", "drop"]
    with Image.open(picture) as still, Image.open(film) as animation:
        assert max(still.size) == 1400
        assert animation.n_frames > 20


def test_running_out_of_time_is_not_success(scenario):
    scenario.write_text(scenario.read_text().replace("duration: 690", "duration: 2"))
    result = agv("sim", scenario)
    assert result.returncode == 3
    assert "1 when the run ended" in result.stdout


def test_bad_input_gets_one_line_and_overwrites_nothing(scenario, tmp_path):
    trace = tmp_path / "earlier.jsonl"
    trace.write_text("an earlier run")
    scenario.write_text(scenario.read_text().replace("width: 0.55", "width: 2.5").replace("park_2", "park_7"))
    for arguments, cause in [
        (("sim", tmp_path / "missing.yaml", "--trace", trace), "missing.yaml: cannot be read"),
        (("sim", scenario, "--trace", trace), "hits the wall"),
        (("example", scenario.parent), "is not empty"),
    ]:
        result = agv(*arguments)
        assert result.returncode == 1
        assert cause in result.stderr
        assert len(result.stderr.splitlines()) == 1
    assert trace.read_text() == "an earlier run"
