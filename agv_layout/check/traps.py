"""Stations at which robots could block one another in for good.

A robot at any other stop blocks only the moves to and from that stop, and pushing can always make room for it. A
station, though, may lie so near another lane that a robot there blocks that as well.
"""

from collections.abc import Iterator

from agv_layout.check.findings import Finding, Severity, at_station, some_of
from agv_swarm.roadmap import Roadmap


def trap_findings(roadmap: Roadmap) -> Iterator[Finding]:
    names = {stop: name for name, stop in reversed(roadmap.stations.items()) if roadmap.open_places[stop]}
    exits = {stop: [_bystanders(roadmap, move) for move in _exits(roadmap, stop)] for stop in names}
    names = {stop: name for stop, name in names.items() if exits[stop]}
    # A robot can leave if all those that might block one of its exits can.
    stuck = set(names)
    while freed := {stop for stop in stuck if any(stuck.isdisjoint(blockers) for blockers in exits[stop])}:
        stuck -= freed
    # The robot that came last can back out the way that it came, unless that is one-way.
    for stop in sorted(stuck & {move.start for move in roadmap.moves.values() if move.wrong_way}):
        others = some_of(sorted(names[other] for other in stuck & set().union(*exits[stop])))
        cause = f"robots here and at {others} can block each other's ways out"
        fix = "Move the stations further from each other's lanes, or make the way in two-way"
        yield at_station(Severity.ERROR, roadmap.site, names[stop], cause, fix)


def _exits(roadmap: Roadmap, stop: int) -> list[int]:
    return [move for move in roadmap.exits(stop) if not roadmap.network.barred[move]]


def _bystanders(roadmap: Roadmap, move: int) -> set[int]:
    """The stops, other than its own, where a robot could stand and block the move for one at its start."""
    start, end = roadmap.moves[move][:2]
    return {place for place in roadmap.conflicts(move) - roadmap.conflicts(start) if place < len(roadmap.stops)} - {end}
