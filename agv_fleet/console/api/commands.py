"""Operations that command the fleet."""

import time

from agv_core.errors import unknown
from agv_core.geometry import Pose, wrap
from agv_fleet.console.api.call import Call
from agv_fleet.console.api.problems import ApiError, refusing_with
from agv_fleet.console.views import Json
from agv_fleet.console.views.commands import command_views
from agv_fleet.console.views.robots import MODES, is_silent, roster
from agv_swarm.commands.command import MODE, Command, Sighting, Verb, key_of
from agv_swarm.peer import BasePeer

VERBS = {mode: verb for verb, mode in MODES.items()}


async def list_commands(call: Call) -> list[Json]:
    return list(command_views(call.live.peer).values()) if call.live else []


async def get_command(call: Call) -> Json:
    for command in await list_commands(call):
        if command["id"] == call.request.match_info["id"]:
            return command
    raise ApiError(404, "there is no such command, or a later one has replaced it")


async def set_robot_mode(call: Call) -> Json:
    peer, name = call.fleet().peer, call.request.match_info["name"]
    if not call.body.get("unheard") and key_of(MODE, (name,)) not in peer.commands.standing:
        _robot_id(peer, name)
    return await _give(call, VERBS[call.body["mode"]], (name,))


async def set_fleet_mode(call: Call) -> Json:
    return await _give(call, VERBS[call.body["mode"]])


async def set_alarm(call: Call) -> Json:
    return await _give(call, Verb.RAISE_ALARM if call.body["raised"] else Verb.CLEAR_ALARM)


async def set_lane(call: Call) -> Json:
    live, ends = call.fleet(), tuple(sorted(call.request.match_info[end] for end in ("start", "end")))
    is_known = any(tuple(sorted(lane[:2])) == ends for lane in live.roadmap.site.lanes)
    if not is_known and ends not in live.peer.commands.closed_lanes:
        raise ApiError(404, f"no lane joins the nodes {ends[0]!r} and {ends[1]!r}")
    return await _give(call, Verb.CLOSE_LANE if call.body["closed"] else Verb.REOPEN_LANE, ends)


async def set_robot_pose(call: Call) -> Json:
    live, name, pose = call.fleet(), call.request.match_info["name"], Pose(**call.body)
    member, grid = live.peer.fleet[robot := _robot_id(live.peer, name)], live.roadmap.site.grid
    status, on_map = member.status, grid.origin.relative(pose)
    if not (0 <= on_map.x <= grid.size[0] and 0 <= on_map.y <= grid.size[1]):
        raise ApiError(422, f"({pose.x:g}, {pose.y:g}) is off the map")
    if is_silent(live.peer, member, live.now):
        raise ApiError(409, f"{name} is silent, so it may have moved by the time that it hears")
    if not (status.trouble or status.intent is None or status.intent.is_paused):
        raise ApiError(409, f"{name} knows where it is, and may be moving; pause it first")
    sighting = Sighting(robot, status.beacon, *(round(1000 * value) for value in (pose.x, pose.y, wrap(pose.yaw))))
    return await _give(call, Verb.SET_POSE, (name,), sighting)


async def _give(call: Call, verb: Verb, subject: tuple[str, ...] = (), sighting: Sighting | None = None) -> Json:
    peer, author = call.fleet().peer, call.holder.name if call.holder else ""
    with refusing_with(422):
        command = peer.commands.give(Command(verb, subject, author, time.time_ns() // 10**6, sighting))
    view = command_views(peer)[command.key]
    if verb is Verb.RETIRE:
        _give_up_on_orders(peer, subject)
    await call.commit()
    return view


def _give_up_on_orders(peer: BasePeer, names: tuple[str, ...]) -> None:
    """Those of the robots that have been retired: of all, if none is named."""
    entries = peer.orders.unfinished.values()
    for robot in {it.robot for it in entries if it.robot is not None and (not names or it.robot_name in names)}:
        peer.orders.retire(robot)


def _robot_id(peer: BasePeer, name: str) -> int:
    if name not in (robots := roster(peer)):
        raise ApiError(404, unknown("robot", name, robots))
    return robots[name]
