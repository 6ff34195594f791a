"""One peer's knowledge, as JSON."""

from itertools import islice
from typing import Any

from agv_swarm.allocation.explanations import explain
from agv_swarm.fleet import Status
from agv_swarm.orders.entry import Entry, Stage
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.others import SILENT_AFTER

ORDERS_SHOWN = 40

Json = dict[str, Any]


def site_view(roadmap: Roadmap) -> Json:
    site, vehicle = roadmap.site, roadmap.vehicle
    return {
        "map": {"size": site.grid.size, "origin": site.grid.origin},
        "vehicle": {"length": vehicle.length, "width": vehicle.width},
        "lanes": [
            {"from": site.nodes[lane.start], "to": site.nodes[lane.end], "one_way": lane.one_way} for lane in site.lanes
        ],
        "stations": [
            {"name": name, "kind": s.kind, "position": site.nodes[s.node]} for name, s in site.stations.items()
        ],
    }


def fleet_view(peer: BasePeer, roadmap: Roadmap, now: float) -> Json:
    book = peer.orders
    members = sorted(peer.fleet.values(), key=lambda member: (len(member.status.name), member.status.name))
    shown = islice(book.unfinished.values(), ORDERS_SHOWN)
    return {
        "time": now,
        "robots": [_robot(status, now - heard_at, peer, roadmap) for status, heard_at in members],
        "orders": [_order(entry, explain(entry, peer, roadmap, now)) for entry in shown],
        "unfinished": len(book.unfinished),
        "delivered": book.ended[Stage.DELIVERED],
    }


def _robot(status: Status, silence: float, peer: BasePeer, roadmap: Roadmap) -> Json:
    intent = status.intent if status.intent and status.intent.roadmap == roadmap.digest else None

    def paths(places: tuple[int, ...]) -> list[Any]:
        return [roadmap.moves[place].path for place in places if place in roadmap.moves]

    return {
        "name": status.name,
        "pose": status.pose,
        "activity": "silent" if silence > SILENT_AFTER + peer.mesh.census.slack else status.activity.name.lower(),
        "order": status.order,
        "trouble": status.trouble,
        "charge": status.charge,
        "waits_for": [
            peer.fleet[robot].status.name for robot in (intent.waits_for if intent else ()) if robot in peer.fleet
        ],
        "holds": paths(intent.holds if intent else ()),
        "route": paths(intent.route if intent else ()),
    }


def _order(entry: Entry, why: str) -> Json:
    return entry.order._asdict() | {"state": entry.stage.name.lower(), "robot": entry.robot_name, "why": why}
