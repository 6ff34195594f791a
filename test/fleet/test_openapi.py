"""schemathesis, on the document that a console serves. Set EXAMPLES for a longer run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agv_fleet.console.tokens import Holder, add_token, read_tokens
from agv_sim.scenario import Sensing
from agv_sim.warehouse import generate_warehouse

from support.console import running_fleet

pytest.importorskip("schemathesis")

CONFIGURATION = Path(__file__).parents[2] / "schemathesis.toml"


def test_no_request_gets_a_server_error_or_an_answer_that_departs_from_the_document(tmp_path):
    token = add_token(tmp_path / "tokens", Holder("fuzzer", "operate"))
    scenario = generate_warehouse(robots=2, orders=0, sensing=Sensing.IDEAL)
    with running_fleet(scenario, tokens=read_tokens(tmp_path / "tokens")) as (api, world):
        world.sandbox.change(speed=10)
        command = [sys.executable, "-m", "schemathesis.cli", "--config-file", str(CONFIGURATION), "run"]
        command += [f"{api.address}api/openapi.json", "--header", f"Authorization: Bearer {token}", "--checks", "all"]
        command += ["--max-examples", os.environ.get("EXAMPLES", "3"), "--seed", "1", "--generation-database", "none"]
        # A simulation that is slowed down or split would rightly refuse orders, so that operation goes last.
        for choice in (["--exclude-operation-id"], ["--phases", "coverage,fuzzing", "--include-operation-id"]):
            result = subprocess.run(
                [*command, *choice, "change_simulation"],
                capture_output=True,
                text=True,
                cwd=tmp_path,
                env=os.environ | {"NO_PROXY": "127.0.0.1"},
            )
            print(result.stdout)
            assert result.returncode == 0, result.stderr
