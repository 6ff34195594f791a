"""What carries over in traffic from one version of the site to the next."""

import math
from collections.abc import Collection

from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import MAX_HOLDS
from agv_swarm.traffic.others import Others


def settling_place(roadmap: Roadmap, frontier: int, common: Collection[int], others: Others) -> int:
    """The nearest of the stops that both versions have, at which no other robot is to stand."""
    if frontier in common:
        return frontier
    taken = {stop for other in others.present.values() for stop in (other.intent.frontier, other.path.end)}
    taken.update(*(other.path.blocked for other in others.silent.values()))
    free = (stop for stop in common if stop not in taken)
    return min(free, key=lambda stop: math.dist(roadmap.stops[stop], roadmap.stops[frontier]), default=frontier)


def carry_over_silent(old: Roadmap, known: Others, new: Roadmap, others: Others) -> None:
    """A robot that is switched off stands where it did, on whatever new lanes are there."""
    for robot, other in known.silent.items():
        points = (
            point
            for place in other.intent.holds
            for point in (old.moves[place].path if place in old.moves else [old.stops[place]])
        )
        near = dict.fromkeys(move for point in points for move in new.moves_near(point, old.largest.radius))
        if holds := tuple(near)[:MAX_HOLDS]:
            intent = other.intent._replace(roadmap=new.digest, holds=holds, frontier=new.moves[holds[-1]].end)
            others.hear_of(other.heard_at, robot, intent)
