import numpy as np
import pytest
from click.testing import CliRunner

from agv_fleet.cli.main import agv


@pytest.fixture
def run(tmp_path):
    """Run a command, and return what it said and the trajectory's rows of (t, x, y, yaw)."""

    def invoke(*words, out="out"):
        result = CliRunner().invoke(agv, [*map(str, words), "--out", str(tmp_path / out)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        table = np.loadtxt(tmp_path / out / "trajectory.tum")
        return result.output, np.column_stack([table[:, :3], 2 * np.arctan2(table[:, 6], table[:, 7])])

    return invoke
