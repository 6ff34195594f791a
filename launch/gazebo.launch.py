"""A fleet in Gazebo."""

from agv_fleet.processes.launching import FLEET, describe, simulated_fleet

ARGUMENTS = {**FLEET, "headless": ("false", "Run without Gazebo's window, and with no display")}


def processes(arguments):
    return simulated_fleet(arguments, gazebo=True, window=not arguments.flag("headless"))


def generate_launch_description():
    return describe(ARGUMENTS, processes)
