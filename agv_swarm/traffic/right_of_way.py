"""Single lanes: a robot waits outside a stretch that another is about to drive the opposite way."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import Priority
from agv_swarm.traffic.others import Other
from agv_swarm.traffic.path import Path


class Yield(NamedTuple):
    after: int  # moves of the route, where it waits
    robots: tuple[int, ...]


def right_of_way(
    roadmap: Roadmap,
    robot: int,
    frontier: int,
    route: Sequence[int],
    priority: Priority,
    others: Iterable[Other],
    pushers: Collection[int],
) -> Yield | None:
    """The first place on the route at which to let others through."""
    if not route:
        return None
    moves = (*route, *roadmap.way_out(roadmap.moves[route[-1]].end))
    waits: dict[int, list[int]] = {}
    for other in others:
        if other.path.oncoming.keys().isdisjoint(moves):
            continue
        entry, stretch = _contested_stretch(roadmap, moves, other.path)
        we_are_inside = entry == 0 and frontier in other.path.swept
        it_is_inside = not other.path.blocked.isdisjoint(stretch)
        it_comes_first = other.id in pushers or (
            other.intent.priority < priority
            and robot not in other.intent.pushers
            and _arrives_during(roadmap, other.path, moves[: entry + len(stretch)])
        )
        if it_is_inside or (it_comes_first and not we_are_inside):
            waits.setdefault(entry, []).append(other.id)
    return Yield(min(waits), tuple(waits[min(waits)])) if waits else None


def _contested_stretch(roadmap: Roadmap, moves: Sequence[int], path: Path) -> tuple[int, Sequence[int]]:
    """Its start in `moves`, and its moves: from one stop that is clear of the path, past a head-on, to the next."""
    entry, head_on = 0, False
    for done, move in enumerate(moves, start=1):
        head_on |= move in path.oncoming
        if roadmap.moves[move].end not in path.swept:
            if head_on:
                return entry, moves[entry:done]
            entry = done
    return entry, moves[entry:]


def _arrives_during(roadmap: Roadmap, path: Path, moves: Sequence[int]) -> bool:
    arrival = min(path.oncoming[move] for move in moves if move in path.oncoming)
    return arrival < sum(roadmap.moves[move].duration for move in moves) + 2 * roadmap.network.turning.halt
