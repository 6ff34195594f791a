"""`agv sim` on ROS 2 and Gazebo."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from agv_core.errors import InputError
from agv_fleet.processes import runner
from agv_fleet.processes.simulation import Options, fleet
from agv_sim.report import Report
from agv_sim.scenario import RadioModel, Scenario


def run_nodes(scenario: Scenario, options: Options) -> Report:
    """Unless ROS_DOMAIN_ID is set, the run has a domain to itself."""
    if scenario.radio != RadioModel() or scenario.relays:
        print("note: the mesh runs on DDS itself, so the scenario's radio and relays are left out", file=sys.stderr)
    with TemporaryDirectory(prefix="agv_fleet_") as folder, runner.spare_domain() as domain:
        report = Path(folder, "report.json")
        environment = {"ROS_DOMAIN_ID": os.environ.get("ROS_DOMAIN_ID", str(domain)), "ROS_LOG_DIR": folder}
        processes = fleet(scenario, Path(folder), replace(options, mesh_domain=domain + 1, report=report))
        status = runner.run([process.with_environment(environment) for process in processes])
        if status not in (0, runner.INTERRUPTED) or not report.exists():
            raise InputError("the run broke off, because one of its processes ended")
        return Report(**json.loads(report.read_text(encoding="utf-8")))
