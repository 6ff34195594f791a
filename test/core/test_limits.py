"""A file past a limit is refused before it is parsed: each of these ends in a line that parsing would trip over."""

import pytest

from agv_core.errors import InputError
from agv_core.files import tables
from agv_core.files.sites import MAX_LANES, MAX_NODES, read_site
from agv_fleet.logs import log, read_log
from agv_layout.formats import Choices, read_layout


@pytest.mark.parametrize(
    ("line", "most", "things"), [("  n: [1, 2]", MAX_NODES, "nodes"), ("- {from: a, to: b}", MAX_LANES, "lanes")]
)
def test_a_site(tmp_path, line, most, things):
    (file := tmp_path / "site.yaml").write_text(f"{line}\n" * (most + 1) + "}")
    with pytest.raises(InputError, match=f"has {most + 1} {things}, and the limit is {most}"):
        read_site(file)


@pytest.mark.parametrize("node", ['{"type": "Point"}', '{"nodeId": "a"}', "- [-1.5, 2.5, {}]"])
def test_another_tools_layout(tmp_path, node):
    (file := tmp_path / "layout").write_text(f"{node}\n" * (MAX_NODES + 1) + "}")
    with pytest.raises(InputError, match=f"has {MAX_NODES + 1} nodes"):
        read_layout(file, Choices())


def test_a_table_whose_title_and_blank_rows_do_not_count(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    (file := tmp_path / "table.csv").write_text(full := "Title\nname,x\na,1\n , \n\nb,2\n")
    assert [row.line for row in tables.read_table(file, ("name", "x"))] == [3, 6]
    file.write_text(full + "c,3,stray")
    with pytest.raises(InputError, match="more than the limit of 2 rows"):
        tables.read_table(file, ("name", "x"))


@pytest.mark.parametrize("line", ["ODOM 0 0 0", "FLASER 400 1.0", "ROBOTLASER1 0 0 0 0 0 0 0 400 1.0"])
def test_a_log(tmp_path, monkeypatch, line):
    monkeypatch.setattr(log, "MAX_MESSAGES", 2 if line.startswith("ODOM") else 9)
    monkeypatch.setattr(log, "MAX_RANGES", 1000)
    (file := tmp_path / "log.clf").write_text(f"{line}\n" * 3)
    with pytest.raises(InputError, match="past the limit"):
        read_log(file)
