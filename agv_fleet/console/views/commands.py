"""Commands, and who has acknowledged them."""

import zlib
from collections.abc import Mapping

from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import roster
from agv_swarm.commands.command import LANE, MATTERS, Command, Verb
from agv_swarm.peer import BasePeer


def command_views(peer: BasePeer) -> dict[str, Json]:
    """By key, newest first."""
    robots = roster(peer)
    in_service = [name for name in robots if peer.commands.is_in_service(name)]
    standing = sorted(peer.commands.standing.values(), key=lambda command: -command.serial)
    return {command.key: _view(command, peer, robots, in_service) for command in standing}


def command_id(command: Command) -> str:
    return f"{command.serial:x}-{zlib.crc32(command.key.encode()):08x}"


def _view(command: Command, peer: BasePeer, robots: Mapping[str, int], in_service: list[str]) -> Json:
    is_for_a_lane = MATTERS[command.verb] is LANE
    robot = command.subject[0] if command.subject and not is_for_a_lane else None
    # It is the others that have to free a retired robot's space.
    concerned = [robot] if robot is not None and command.verb is not Verb.RETIRE else in_service
    has_it = {name: name in robots and peer.commands.is_acknowledged(command, robots[name]) for name in concerned}
    return {
        "id": command_id(command),
        "verb": command.verb.name.lower(),
        "robot": robot,
        "lane": command.subject if is_for_a_lane else None,
        "author": command.author,
        "given_at": command.given_at / 1000,
        "acknowledged": [name for name in concerned if has_it[name]],
        "waiting_for": [name for name in concerned if not has_it[name]],
        "refusal": command.refusal,
    }
