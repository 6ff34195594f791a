"""One fixed node: a relay, a presence sensor or a call button. Its input's driver is started separately."""

from agv_fleet.processes.launching import describe
from agv_fleet.processes.vehicle import fixed

ARGUMENTS = {
    "params": ("", "A ROS parameter file; see docs/mesh.md"),
    "namespace": ("", "Of its topics"),
    "name": ("", "Its name in the fleet, unless the parameter file gives it"),
    "key": ("", "The fleet key's file, likewise"),
    "site": ("", "The site file, likewise. It is needed only to name stations"),
    "kind": ("", "relay, sensor or button; by default a relay"),
    "at": ("", "A station, or 'x y'"),
    "pickup": ("", "Of a button's orders"),
    "dropoff": ("", "Of a button's orders"),
}


def processes(arguments):
    texts = {name: arguments.text(name) for name in ("name", "kind", "at", "pickup", "dropoff")}
    files = {name: arguments.path(name) for name in ("site", "key")}
    return [fixed(arguments.text("namespace") or "", arguments.path("params"), **files, **texts)]


def generate_launch_description():
    return describe(ARGUMENTS, processes)
