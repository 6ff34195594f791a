"""Robots."""

import re

from agv_fleet.console.views import Json
from agv_swarm.commands.command import Verb
from agv_swarm.fleet import Activity, Member
from agv_swarm.orders.entry import Stage
from agv_swarm.peer import BasePeer
from agv_swarm.traffic.others import SILENT_AFTER

MODES = {Verb.RESUME: "working", Verb.DRAIN: "draining", Verb.PAUSE: "paused", Verb.RETIRE: "retired"}
STATES = (*(activity.name.lower() for activity in Activity), "silent")
AT_WORK, GONE = ("fetching", "handling", "delivering"), ("left", "silent")


def roster(peer: BasePeer) -> dict[str, int]:
    """Ids by name, with agv_2 before agv_10. A robot whose disk was wiped has had two, and the later counts."""
    latest = {it.status.name: robot for robot, it in sorted(peer.fleet.items(), key=lambda item: item[1].heard_at)}
    return {name: latest[name] for name in sorted(latest, key=natural)}


def natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def is_silent(peer: BasePeer, member: Member, now: float) -> bool:
    return now - member.heard_at > SILENT_AFTER + peer.mesh.census.slack


def robot_views(peer: BasePeer, now: float) -> list[Json]:
    return [_robot(peer, peer.fleet[robot], now) for robot in roster(peer).values()]


def _robot(peer: BasePeer, member: Member, now: float) -> Json:
    status = member.status
    has_gone_quiet = is_silent(peer, member, now) and status.activity is not Activity.LEFT
    awaited = status.intent.waits_for if status.intent and not has_gone_quiet else ()
    entry = peer.orders.entries.get(status.order or "")
    is_carrier = entry is not None and entry.stage is Stage.CARRIED and entry.robot_name == status.name
    return {
        "name": status.name,
        "state": "silent" if has_gone_quiet else status.activity.name.lower(),
        "mode": MODES[peer.commands.mode(status.name)],
        "pose": status.pose._asdict(),
        "order": status.order,
        "loaded": is_carrier or status.activity is Activity.DELIVERING,
        "charge": status.charge,
        "localisation": "lost" if status.is_lost else "good",
        "level": status.level.name.lower(),
        "age": round(max(now - member.heard_at, 0.0), 1),
        "waits_for": [peer.fleet[robot].status.name for robot in awaited if robot in peer.fleet],
        "trouble": status.trouble,
    }
