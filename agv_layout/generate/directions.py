"""Which lanes are one-way: neighbouring lines run opposite ways, wherever that costs no long detour."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

import networkx as nx

from agv_core.geometry import Point
from agv_layout.generate.lines import Line
from agv_layout.generate.network import length
from agv_layout.generate.trips import cost_of_trips

SHORTEST_STREET = 3  # pitches; a shorter line only links others, and stays two-way
# What a one-way stretch may add to a trip against it: so many pitches, which is enough for a pair of lanes, or this
# share of its length, since two-way traffic would wait as long for a single lane to clear.
DETOUR = 3
LONG_DETOUR = 0.75
LEAST_GAIN = 0.0015  # of the cost of all trips, for which a line is reopened


def direct(lanes: nx.Graph, pitch: float) -> nx.DiGraph:
    """Every point still leads to every other."""
    graph, is_forward = nx.Graph(lanes.edges).to_directed(), dict(_alternate(lanes, pitch))
    blocks = [block[:: 1 if is_forward[line] else -1] for line, block in _blocks(lanes) if line in is_forward]
    for block in blocks:
        graph.remove_edges_from(pairwise(block[::-1]))
    # Dead ends first, so that nothing else is made two-way for their sake.
    graph.add_edges_from(edge for bridge in nx.bridges(lanes) for edge in (bridge, bridge[::-1]))
    for span, block in sorted((math.dist(block[0], block[-1]), block) for block in blocks):
        detour = max(DETOUR * pitch, LONG_DETOUR * span)
        if not _leads(graph, block[-1], block[0], span + detour):
            nx.add_path(graph, block[::-1])
    return graph


def reopen(graph: nx.DiGraph, lanes: nx.Graph, stations: Sequence[Point]) -> None:
    """Make those lines two-way again whose being one-way lengthens the trips between the stations."""
    closed = defaultdict[Line, list[tuple[Point, Point]]](list)
    for start, end, line in lanes.edges(data="line"):
        closed[line] += [way for way in ((start, end), (end, start)) if not graph.has_edge(*way)]
    total = cost_of_trips(graph, stations)
    for ways in sorted(filter(None, closed.values()), key=len, reverse=True):
        graph.add_edges_from(ways)
        if (shorter := cost_of_trips(graph, stations)) < (1 - LEAST_GAIN) * total:
            total = shorter
        else:
            graph.remove_edges_from(ways)


def _blocks(lanes: nx.Graph) -> Iterator[tuple[Line, list[Point]]]:
    """The points of each line from one junction to the next, going up its axis."""
    edges = defaultdict[Line, list[list[Point]]](list)
    for *ends, line in lanes.edges(data="line"):
        if line:
            edges[line].append(sorted(ends, key=itemgetter(line.axis)))
    for line, its_edges in edges.items():
        block, *rest = sorted(its_edges, key=lambda edge: edge[0][line.axis])
        for start, end in rest:
            if start != block[-1] or lanes.degree(start) > 2:
                yield line, block
                block = [start]
            block.append(end)
        yield line, block


def _leads(graph: nx.DiGraph, start: Point, end: Point, within: float) -> bool:
    try:
        nx.single_source_dijkstra(graph, start, end, within, length)
    except nx.NetworkXNoPath:
        return False
    return True


def _alternate(lanes: nx.Graph, pitch: float) -> Iterator[tuple[Line, bool]]:
    """For each street, whether it runs up its axis. Each opposes its closest neighbour, and robots keep right."""
    lengths, points = defaultdict[Line, float](float), defaultdict[Line, set[Point]](set)
    for start, end, line in lanes.edges(data="line"):
        if line:
            lengths[line] += math.dist(start, end)
            points[line] |= {start, end}
    streets, closeness = {line for line in lengths if lengths[line] >= SHORTEST_STREET * pitch}, nx.Graph()
    for link, along in points.items():
        met = {line for *_, line in lanes.edges(along, data="line") if line in streets and line.axis != link.axis}
        row = sorted(met)
        # Two long aisles are neighbours, even with a short street between them.
        for pair in (*pairwise(row), *zip(row, row[2:], strict=False)):
            weight = min(map(lengths.__getitem__, pair)) / max(pair[1].across - pair[0].across, pitch / 2) ** 2
            closeness.add_edge(*pair, weight=weight + closeness.get_edge_data(*pair, {"weight": 0.0})["weight"])
    forest = nx.maximum_spanning_tree(closeness)
    for tree in map(forest.subgraph, nx.connected_components(forest)):
        first, second, _ = max(tree.edges(data="weight"), key=lambda edge: edge[2])
        is_on_the_right = (first.across < second.across) != bool(first.axis)
        for line, steps in nx.single_source_shortest_path_length(tree, first).items():
            yield line, is_on_the_right != bool(steps % 2)
