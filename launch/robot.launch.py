"""One real vehicle, as a member of a fleet. Its drivers are started separately."""

from agv_fleet.processes.launching import VEHICLE, describe, on_vehicle
from agv_fleet.processes.vehicle import robot

ARGUMENTS = {
    **VEHICLE,
    "name": ("", "The robot's name in the fleet, unless the parameter file gives it"),
    "site": ("", "The site file, likewise"),
    "key": ("", "The fleet key's file, likewise"),
    "start": ("", "The station, or 'x y yaw', at which the vehicle stands; by default it searches the map"),
}


def processes(arguments):
    texts = {name: arguments.text(name) for name in ("name", "start")}
    return on_vehicle(arguments, robot, site=arguments.path("site"), key=arguments.path("key"), **texts)


def generate_launch_description():
    return describe(ARGUMENTS, processes)
