"""What needs a person, and what that person should do."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from agv_comms.frames import Reason
from agv_fleet.console.trails import Trails
from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import GONE
from agv_swarm.energy import RESERVE
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap

CRITICAL, WARNING = "critical", "warning"
LONG_WAIT = 60.0  # s
MOST_OF_A_KIND = 50

# By a few words of what the robot says.
ADVICE = {
    "does not know where": "Find it, and set its pose.",
    "off the lanes": "Drive or push it on to a lane, and set its pose.",
    "silent robot": "Switch the silent robot on, or take it off the floor and retire it.",
    "closed lane": "Reopen the lane, or cancel its order and divert the load.",
    "no order": "Take the load off it.",
    "another site": "Publish the site again, or correct that robot's site and vehicle files.",
    "cannot dock": "Clear the station, and check its heading in the site file.",
    "key": "Copy the fleet's key file to it.",
    "disk": "Free space on it, or replace it.",
    "battery": "Check the battery's driver on the vehicle.",
    "charger": "Give the site a charger that this vehicle can reach.",
    "": "Go and look, clear what is in its way, and set its pose.",
}
LEVEL_ADVICE = {"sonar": "Its scanner is dead: check it and its cable."}


class Alert(NamedTuple):
    id: str
    severity: str
    text: str
    action: str
    robot: str | None = None
    order: str | None = None


def fleet_alerts(peer: BasePeer, roadmap: Roadmap, trails: Trails, robots: Sequence[Json]) -> Iterator[Alert]:
    if peer.commands.is_alarm_raised:
        yield Alert("alarm", CRITICAL, "The fire alarm is raised", "Give the all-clear once the floor is safe.")
    for other, fault in peer.orders.unfit.items():
        name = peer.fleet[other].status.name if other in peer.fleet else "A peer"
        yield Alert(f"disk/{other}", CRITICAL, f"{name}: {fault}", "Free space on it, or replace it.")
    yield from _of_orders(peer)
    for robot in robots:
        yield from _of_a_robot(robot) if robot["mode"] != "retired" else ()
    yield from _of_traffic(roadmap, trails, robots)


def console_alerts(peer: BasePeer, key_problem: str | None) -> Iterator[Alert]:
    if fault := peer.orders.fault:
        yield Alert("disk", CRITICAL, f"This console: {fault}", "Use another console, and free space.")
    if trouble := peer.mesh.keys.trouble or key_problem:
        yield Alert("key", CRITICAL, f"This console: {trouble}", "Copy the fleet's key file to it.")


def hearing_alerts(peer: BasePeer, roadmap: Roadmap, robots: Sequence[Json], now: float) -> Iterator[Alert]:
    """Those that follow from what the console does not hear."""
    book, present = peer.orders, peer.robots_present(now, roadmap)
    if all(robot["state"] in GONE for robot in robots):
        has_wrong_key = peer.mesh.dropped[Reason.FORGED] and not robots
        action = "Its peers have another key." if has_wrong_key else "Check its network, and the mesh's domain."
        yield Alert("alone", CRITICAL, "This console hears no robot", action)
        return
    if not present and any(it.status.intent and not it.status.fits(roadmap) for it in peer.fleet.values()):
        action = "Start it with the robots' site and vehicle files."
        yield Alert("site", WARNING, "The robots run another site than this console", action)
    if undecidable := len(book.open) - len(served := book.to_be_served(now)):
        text = f"Orders that wait because most of their witnesses are silent: {undecidable}"
        action = "Bring those peers back. If they are gone for good, force the orders."
        yield Alert("witnesses", WARNING, text, action, order=next(name for name in book.open if name not in served))
    modes = {robot["mode"] for robot in robots if robot["state"] not in GONE}
    if book.open and "working" not in modes:
        yield Alert("idle", WARNING, "Orders are waiting, and no robot may take them", "Resume some robots.")


def _of_orders(peer: BasePeer) -> Iterator[Alert]:
    for name, entry in islice(peer.orders.attention.items(), MOST_OF_A_KIND):
        action = "Find the load. Then say whether it was delivered, is cancelled, or is at its pickup to go again."
        yield Alert(f"attention/{name}", CRITICAL, f"{name} needs attention: {entry.note}", action, order=name)
    for name, entry in islice(peer.orders.conflicts.items(), MOST_OF_A_KIND):
        text = f"{name} was given twice: {entry.twin.text if entry.twin else ''}"
        yield Alert(f"twin/{name}", WARNING, text, "Check where its load is, and tell whoever gave it.", order=name)


def _of_a_robot(robot: Json) -> Iterator[Alert]:
    name = robot["name"]

    def alert(kind: str, severity: str, text: str, action: str) -> Alert:
        return Alert(f"{kind}/{name}", severity, f"{name} {text}", action, robot=name)

    if robot["state"] in GONE:
        action = "The others keep clear of its place. Switch it on, or take it off the floor and retire it."
        is_silent = robot["state"] == "silent"
        yield alert("silent", CRITICAL, "is silent", action) if is_silent else alert("left", WARNING, "is off", action)
        return
    if trouble := robot["trouble"]:
        yield alert(
            "trouble", CRITICAL, f"is held up: {trouble}", next(ADVICE[key] for key in ADVICE if key in trouble)
        )
    if robot["charge"] is not None and robot["charge"] <= RESERVE:
        yield alert("battery", WARNING, "is nearly flat", "Make sure that it can get to a charger.")
    if (level := robot["level"]) != "normal":
        action = LEVEL_ADVICE.get(level, "Look for something in its way that its scanner cannot see.")
        yield alert("level", WARNING, f"has fallen back to the {level} level", action)


def _of_traffic(roadmap: Roadmap, trails: Trails, robots: Sequence[Json]) -> Iterator[Alert]:
    by_name = {robot["name"]: robot for robot in robots}
    for name in (name for name, waited in trails.waited.items() if waited > LONG_WAIT):
        chain = [name]
        while (awaited := by_name[chain[-1]]["waits_for"]) and chain.count(chain[-1]) == 1:
            chain.append(awaited[0])
        if chain.count(last := chain[-1]) > 1:
            action = "They wait for each other. Pause one and move it aside."
        else:
            action = f"Resume {last}, or move it aside." if by_name[last]["mode"] == "paused" else f"Look at {last}."
        text = f"{name} has waited over a minute for {', which waits for '.join(chain[1:])}"
        yield Alert(f"wait/{name}", WARNING, text, action, robot=name)
    places = {_nearest_station(roadmap, move) for move in islice(trails.closures.closed, MOST_OF_A_KIND)}
    if places:
        text = f"Something blocks the lane near {', '.join(sorted(places)[:5])}"
        yield Alert("blocked", WARNING, text, "Robots go round it. Clear it, or close the lane.")


def _nearest_station(roadmap: Roadmap, move: int) -> str:
    stop = roadmap.stops[min(roadmap.moves[move][:2])]
    return min(roadmap.stations, key=lambda station: math.dist(roadmap.site.point_of(station), stop))
