"""Pushing: a robot that is in an older one's way inherits its priority, clears its path, and pushes others in turn.

After priority inheritance with backtracking (Okumura et al., "PIBT", 2022), on lanes and with no common clock.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import MAX_PUSHERS, Priority
from agv_swarm.traffic.others import Others
from agv_swarm.traffic.routing import Route, Router

MOST_PUSHES = 100  # that pass one priority on. Two cornered robots could hand it to and fro for ever.


class Push(NamedTuple):
    priority: Priority
    pushers: tuple[int, ...]
    blocked: frozenset[int] = frozenset()  # by the pushers' holds
    swept: frozenset[int] = frozenset()  # by their paths


class Errand(NamedTuple):
    """A trip to a refuge. It keeps its priority to the end, since the pusher may be made to give way meanwhile."""

    route: Route
    priority: Priority
    pushers: tuple[int, ...]


def strongest_push(robot: int, priority: Priority, others: Others) -> Push | None:
    pushing = [
        other
        for other in others.present.values()
        if robot in other.intent.waits_for
        and other.intent.priority < priority
        and robot not in other.intent.pushers
        and len(other.intent.pushers) < MAX_PUSHERS
        and other.intent.priority.pushes > -MOST_PUSHES
    ]
    if not pushing:
        return None
    pusher = min(pushing, key=lambda other: other.intent.priority)
    return push_by((*pusher.intent.pushers, pusher.id), pusher.intent.priority.passed_to(robot), others)


def push_by(pushers: tuple[int, ...], priority: Priority, others: Others) -> Push:
    paths = [others.present[robot].path for robot in pushers if robot in others.present]
    blocked, swept = (frozenset[int]().union(*sets) for sets in ([p.blocked for p in paths], [p.swept for p in paths]))
    return Push(priority, pushers, blocked, swept)


def clears_the_way(roadmap: Roadmap, route: Sequence[int], push: Push, ends_in_work: bool) -> bool:
    """Whether a robot's own route takes it off the pushers' paths, or to its station, without running into them."""
    for move in route:
        if move in push.blocked:
            return False
        if roadmap.moves[move].end not in push.swept:
            return True
    return ends_in_work


def step_aside(now: float, router: Router, push: Push) -> Errand | None:
    route = router.to_refuge(now, unfit=push.swept, barred=push.blocked)
    return Errand(route, push.priority, push.pushers) if route else None


def break_out(now: float, roadmap: Roadmap, router: Router, frontier: int, push: Push) -> Errand | None:
    """A cornered robot pushes its pushers back, past a junction at which they can let it by.

    Where the only junction is the one that they stand on, they have to step off it.
    """
    route = router.to_refuge(now, unfit=push.swept | _corner(roadmap, frontier, push.blocked), barred=())
    route = route or router.to_refuge(now, unfit=push.swept, barred=())
    return Errand(route, push.priority, pushers=()) if route else None


def _corner(roadmap: Roadmap, start: int, blocked: Collection[int]) -> set[int]:
    """The stops from here up to and including the first free junctions."""
    corner, edge = {start}, [start]
    while edge:
        stop = edge.pop()
        if stop == start or stop in blocked or len(roadmap.adjacent[stop]) <= 2:
            edge.extend(roadmap.adjacent[stop] - corner)
            corner |= roadmap.adjacent[stop]
    return corner
