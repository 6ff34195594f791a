"""One real vehicle, mapping its site while a joystick or goal_pose drives it. The save_map service writes the map."""

from agv_fleet.processes.launching import VEHICLE, describe, on_vehicle
from agv_fleet.processes.vehicle import mapping

ARGUMENTS = {**VEHICLE, "out": ("map.yaml", "The file that save_map writes")}


def processes(arguments):
    return on_vehicle(arguments, mapping, map_out=arguments.path("out"))


def generate_launch_description():
    return describe(ARGUMENTS, processes)
