import os
import subprocess
import sys

import numba
import pytest

from agv_fleet.compiling import announcing_compilation

KERNEL = """
from agv_core.compiled import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.fixture
def run_homeless(tmp_path, pytestconfig):
    """Files stand where numba would make its folders, which stops even root. It prints a result and cache hits."""
    (tmp_path / "script.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()
    environment = {"HOME": os.devnull, "TMPDIR": str(tmp_path), "PYTHONPATH": str(pytestconfig.rootpath)}
    return lambda: subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment, text=True).split()


def test_kernels_are_kept_for_a_user_who_can_write_neither_to_the_installation_nor_to_a_home(run_homeless, tmp_path):
    assert [run_homeless(), run_homeless()] == [["42", "0"], ["42", "1"]]
    (tmp_path / f"agv_fleet-kernels-{os.getuid()}").chmod(0o777)
    assert run_homeless() == ["42", "0"], "machine code that others could have written must not be run"


def test_a_first_run_says_that_it_compiles_and_a_later_one_does_not(capsys):
    def double(number):
        return 2 * number

    double.__module__ = "agv_core"
    compiled = numba.njit(double)
    for said in ("Compiling, which only a first run does\n", ""):
        with announcing_compilation():
            assert compiled(21) == 42
        assert capsys.readouterr().err == said
