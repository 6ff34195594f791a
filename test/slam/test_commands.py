import gzip
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from slam.world import FRONT_LIDAR, START, building, carmen, lap, misses

from agv_core.errors import InputError
from agv_core.files.maps import read_map, write_map
from agv_core.geometry import Pose
from agv_core.grid import FREE, OCCUPIED, UNKNOWN
from agv_fleet.logs import log as limits
from agv_fleet.logs import read_log

import support

FROM_START = ("--start", *START)


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="run.clf"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return to_file


def test_maps_a_gzipped_log_with_a_pose_for_every_stamp(run, write, tmp_path):
    moments = lap(replace(FRONT_LIDAR, mount=Pose(0.2, 0.0, 0.0)))
    lines = carmen(moments).splitlines()
    for at in range(5, len(lines), 4):
        words = lines[at].split()
        lines[at] = " ".join(["ODOM", *words[-6:-3], "0 0 0", *words[-3:]])
    _, rows = run("map", write(gzip.compress("\r\n".join(lines).encode())), *FROM_START)
    assert misses(rows[:, 1:], moments).max() < 0.05
    assert set(np.unique(read_map(tmp_path / "out/map.yaml").cells)) == {UNKNOWN, FREE, OCCUPIED}


def test_stamps_that_go_backwards_do_not_reorder_the_scans(run, write):
    moments = [it._replace(scan=replace(it.scan, stamp=100 - it.scan.stamp)) for it in lap(FRONT_LIDAR)[:100]]
    _, rows = run("map", write(carmen(moments)), *FROM_START)
    assert misses(rows[::-1, 1:], moments).max() < 0.05


def test_an_upside_down_scanner_is_noticed(run, write):
    moments = [it._replace(scan=replace(it.scan, ranges=it.scan.ranges[::-1])) for it in lap(FRONT_LIDAR)]
    said, rows = run("map", write(carmen(moments)), *FROM_START)
    assert "upside down" in said
    assert misses(rows[:, 1:], moments).max() < 0.05


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_log_gives_the_map_so_far(run, write, pack):
    whole = pack(carmen(lap(FRONT_LIDAR)[:100]).encode())
    said, rows = run("map", write(whole[: len(whole) * 2 // 3]))
    assert 50 < len(rows) < 80
    assert f"run.clf: line {len(rows) + 3}: " in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a CARMEN log"),
        ("\nFLASER 3 1 2 0 0 0 0 0 0 1 host 0\n", "line 2: FLASER: expected 13 values, found 12"),
        ("FLASER 2 1 far 0 0 0 0 0 0 1 host 0\n", "line 1: FLASER: a range is not a number"),
        ("FLASER 99999999 1\n", "line 1: FLASER: must be from 2 to 20000"),
        ("ODOM 0 nan 0 0 0 0 1 host 0\n", "line 1: ODOM: expected a number"),
    ],
)
def test_a_malformed_log_names_the_place_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=f"run.clf: .*{message}"):
        read_log(write(text))


def test_a_log_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RANGES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        read_log(write(carmen(lap(FRONT_LIDAR)[:10])))


def test_robotlaser_lines_state_their_own_angles(write):
    text = "ROBOTLASER1 0 -1.0 2.0 1.0 20 0.01 0 3 1 2 20 1 7 1.5 0 0 1 0 0 0 0 0 0 0 5.0 host 0\n"
    [(odometry, scan)] = read_log(write(text)).sightings
    assert odometry == Pose(1, 0, 0)
    assert scan.points == pytest.approx(np.array([(0.5 + np.cos(1), -np.sin(1)), (2.5, 0)]))


def test_mapping_resumes_in_the_same_frame(run, write, tmp_path):
    moments = lap(FRONT_LIDAR)
    run("map", write(carmen(moments[:60])), *FROM_START)
    before = read_map(tmp_path / "out/map.yaml")
    _, rows = run("map", write(carmen(moments[62:])), "--resume", tmp_path / "out")
    after = read_map(tmp_path / "out/map.yaml")
    assert misses(rows[:, 1:], moments[62:]).max() < 0.05
    assert len(after.walls) > 1.5 * len(before.walls)
    assert np.percentile(after.clearance(before.walls), 95) < 0.08


def test_resuming_elsewhere_needs_a_rough_start(run, write, tmp_path):
    moments = lap(FRONT_LIDAR)
    run("map", write(carmen(moments)), *FROM_START)
    later = ("map", write(carmen(moments[130:170])), "--resume", tmp_path / "out")
    with pytest.raises(InputError, match=r"the saved map.*--start"):
        run(*later)
    _, rows = run(*later, "--start", *moments[130].truth.compose(Pose(0.6, -0.5, 0.3)))
    assert misses(rows[:, 1:], moments[130:170]).max() < 0.05


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"sizes": [1]}, "do not fit"), ({"end": [np.nan, 0, 0]}, "out of range")],
)
def test_a_state_that_cannot_be_used_is_refused(run, write, tmp_path, change, message):
    log = write(carmen(lap(FRONT_LIDAR)[:10]))
    run("map", log)
    with np.load(tmp_path / "out/state.npz") as saved:
        np.savez(tmp_path / "changed.npz", **{**saved, **change})
    with pytest.raises(InputError, match=message):
        run("map", log, "--resume", tmp_path / "changed.npz")
    with pytest.raises(InputError, match="not a state"):
        run("map", log, "--resume", log)


def test_localises_on_its_own_map_with_no_start_and_no_bias(run, write, tmp_path):
    moments = lap(FRONT_LIDAR)
    run("map", write(carmen(moments[::2])), *FROM_START)
    said, rows = run("localize", write(carmen(moments[41::2])), "--map", tmp_path / "out/map.yaml", out="found")
    assert "lost for 0" in said
    assert np.median(misses(rows[:, 1:], moments[41::2])) < 0.03


def test_localising_on_the_wrong_map_is_refused(run, write, tmp_path):
    write_map(replace(building(), resolution=0.012), tmp_path / "other.yaml")
    with pytest.raises(InputError, match="fit no one place"):
        run("localize", write(carmen(lap(FRONT_LIDAR)[:20])), "--map", tmp_path / "other.yaml")


def test_csail_is_mapped_as_accurately_as_promised(run, tmp_path):
    run("map", support.shared("data/laser/mit-csail.clf.gz"))
    referee, relations = support.shared("referee/relations.py"), support.shared("data/laser/mit-csail.relations")
    score = json.loads(subprocess.check_output([sys.executable, referee, tmp_path / "out/trajectory.tum", relations]))
    assert score["scored"] == score["total"]
    assert score["trans_mean_m"] <= 0.032
    assert score["rot_mean_deg"] <= 0.45
