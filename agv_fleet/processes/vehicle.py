"""The processes on one vehicle, or on another peer's computer."""

from pathlib import Path

from agv_fleet.processes.process import Process, node, ros_arguments

RVIZ_CONFIGURATION = Path(__file__).with_name("robot.rviz")


def robot(namespace: str, params: Path | None, **parameters: object) -> list[Process]:
    """Two processes, so that neither the network nor the disk can hold up the control loop."""
    return [node(module, namespace, params, **parameters) for module in ("navigation", "swarm")]


def mapping(namespace: str, params: Path | None, **parameters: object) -> list[Process]:
    """It starts afresh, even with the parameter file of a robot that has a map in its store."""
    return [node("navigation", namespace, params, sensing="slam", share_cmd_vel=True, name="", store="", **parameters)]


def fixed(namespace: str, params: Path | None, **parameters: object) -> Process:
    return node("fixed", namespace, params, **parameters)


def doctor(namespace: str, params: Path, listen: float) -> Process:
    return node("doctor", namespace, params, listen=listen)


def publisher(**parameters: object) -> Process:
    return node("publisher", "", None, **parameters)


def rekeying(**parameters: object) -> Process:
    return node("rekeying", "", None, **parameters)


def rviz(namespace: str, simulated: bool = False) -> Process:
    time = ["--param", f"use_sim_time:={str(simulated).lower()}"]
    return Process("rviz", ["rviz2", "-d", str(RVIZ_CONFIGURATION), *ros_arguments(namespace), *time])
