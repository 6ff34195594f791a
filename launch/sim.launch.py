"""A fleet of real nodes on the embedded simulator's floor."""

from agv_fleet.processes.launching import FLEET, describe, simulated_fleet


def generate_launch_description():
    return describe(FLEET, simulated_fleet)
