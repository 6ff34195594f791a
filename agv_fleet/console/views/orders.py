"""Orders."""

from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import is_silent
from agv_swarm.allocation.explanations import explain
from agv_swarm.orders.entry import Entry, Stage
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.barriers import Barriers


def order_view(entry: Entry, age: float) -> Json:
    is_recalled = entry.recall is not None and not entry.stage.has_ended
    return entry.order._asdict() | {
        "state": entry.stage.name.lower(),
        "compacted": False,
        "robot": entry.robot_name,
        "age": round(age, 1),
        "cancelling": entry.recall.load.name.lower() if entry.recall and is_recalled else None,
        "conflict": entry.twin.text if entry.twin and entry.twin.harm else None,
        "history": [{"event": it.kind.name.lower(), "at": round(it.at, 1), "detail": it.text} for it in entry.timeline],
    }


def service_time(entry: Entry) -> float:
    """Of an order that has been delivered."""
    return max((event.at for event in entry.history), default=0.0)


def why(entry: Entry, peer: BasePeer, roadmap: Roadmap, barriers: Barriers, now: float) -> str:
    if entry.stage.has_ended:
        return explain(entry, peer, roadmap, now)
    if peer.commands.is_alarm_raised:
        return "the fire alarm is raised"
    carrier = peer.fleet.get(entry.robot or 0)
    if carrier and is_silent(peer, carrier, now):
        return f"{carrier.status.name} is silent"
    if carrier and carrier.status.intent and carrier.status.intent.is_paused:
        return f"{carrier.status.name} is paused"
    if carrier and carrier.status.trouble:
        return f"{carrier.status.name} is held up: {carrier.status.trouble}"
    if entry.stage is Stage.OPEN and _is_cut_off(entry, peer, roadmap, barriers, now):
        return "closed lanes keep every robot from one of its stations"
    return explain(entry, peer, roadmap, now)


def _is_cut_off(entry: Entry, peer: BasePeer, roadmap: Roadmap, barriers: Barriers, now: float) -> bool:
    if not barriers.moves:
        return False
    stops = {roadmap.stations.get(station) for station in (entry.order.pickup, entry.order.dropoff)}
    frontiers = [status.intent.frontier for status in peer.robots_present(now, roadmap).values() if status.intent]
    return bool(frontiers) and all(stops & barriers.stations_cut_off(frontier) for frontier in frontiers)
