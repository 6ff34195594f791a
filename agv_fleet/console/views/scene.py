"""All that moves on the map."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from agv_core.geometry import Point
from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import is_silent, robot_views, roster
from agv_swarm.orders.book import OrderBook
from agv_swarm.orders.entry import Stage
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap

STRAIGHT = 1e-6  # m2


def scene_view(peer: BasePeer, roadmap: Roadmap, blocked: Iterable[int], now: float) -> Json:
    book, nodes = peer.orders, roadmap.site.nodes
    return {
        "site": roadmap.digest,
        "robots": robot_views(peer, now),
        "plans": {name: plan for name, robot in roster(peer).items() if (plan := _plan(peer, roadmap, robot, now))},
        "loads": Counter(entry.order.pickup for entries in (book.open, book.awarded) for entry in entries.values()),
        "orders": _counts(book),
        "closed": [[nodes[end] for end in ends] for ends in peer.commands.closed_lanes if nodes.keys() >= set(ends)],
        "blocked": [roadmap.moves[move].path for move in blocked],
        "posts": [
            {"name": name, "kind": post.kind, "position": (post.x / 1000, post.y / 1000), "state": post.state}
            for name, post in peer.survey.posts(now).items()
        ],
        "alarm": peer.commands.is_alarm_raised,
    }


def _counts(book: OrderBook) -> dict[str, int]:
    counts = Counter(entry.stage for entry in book.unfinished.values()) + book.ended
    return {stage.name.lower(): counts[stage] for stage in Stage}


def _plan(peer: BasePeer, roadmap: Roadmap, robot: int, now: float) -> Json | None:
    member = peer.fleet[robot]
    intent, is_quiet = member.status.intent, is_silent(peer, member, now)
    if not intent or not member.status.fits(roadmap) or (is_quiet and robot in peer.commands.retired):
        return None
    return {"claims": _paths(roadmap, intent.holds), "route": () if is_quiet else _paths(roadmap, intent.route)}


@lru_cache(4096)
def _paths(roadmap: Roadmap, places: tuple[int, ...]) -> list[list[Point]]:
    """Moves that follow on are joined, with only their corners kept."""
    paths: list[list[Point]] = []
    for move in (roadmap.moves[place] for place in places if place in roadmap.moves):
        if not paths or paths[-1][-1] != move.path[0]:
            paths.append([move.path[0]])
        path = paths[-1]
        for point in move.path[1:]:
            if len(path) > 1 and _goes_straight_on(path[-2], path[-1], point):
                path.pop()
            path.append(point)
    return [[(round(x, 2), round(y, 2)) for x, y in path] for path in paths]


def _goes_straight_on(a: Point, b: Point, c: Point) -> bool:
    (x0, y0), (x1, y1) = (b[0] - a[0], b[1] - a[1]), (c[0] - b[0], c[1] - b[1])
    return abs(x0 * y1 - y0 * x1) < STRAIGHT and x0 * x1 + y0 * y1 > 0
