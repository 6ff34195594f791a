"""Which lanes are one-way: neighbouring lines run opposite ways, wherever that costs no long detour."""

import math
from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from agv_core.geometry import Point
from agv_layout.generate.lines import Line
from agv_layout.generate.network import length

SHORTEST_STREET = 3  # pitches; a shorter line only links others, and stays two-way
LONGEST_DETOUR = 20.0  # m that a one-way lane may add to a trip against it


def direct(lanes: nx.Graph, pitch: float) -> nx.DiGraph:
    """Every point still leads to every other."""
    is_forward, graph, one_way = dict(_alternate(lanes, pitch)), nx.DiGraph(lanes.edges), []
    graph.add_edges_from([edge[::-1] for edge in lanes.edges])
    for *ends, line in lanes.edges(data="line"):
        if line in is_forward:
            start, end = sorted(ends, key=lambda point: point[line.axis], reverse=not is_forward[line])
            graph.remove_edge(end, start)
            one_way.append((start, end))
    # Dead ends first, so that nothing else is made two-way for their sake.
    graph.add_edges_from(edge for bridge in nx.bridges(lanes) for edge in (bridge, bridge[::-1]))
    for start, end in sorted(one_way, key=lambda edge: math.dist(*edge)):
        if not _leads(graph, end, start, math.dist(start, end) + LONGEST_DETOUR):
            graph.add_edge(end, start)
    return graph


def _leads(graph: nx.DiGraph, start: Point, end: Point, within: float) -> bool:
    try:
        nx.single_source_dijkstra(graph, start, end, within, length)
    except nx.NetworkXNoPath:
        return False
    return True


def _alternate(lanes: nx.Graph, pitch: float) -> Iterator[tuple[Line, bool]]:
    """For each street, whether it runs up its axis. Each opposes its closest neighbour, and robots keep right."""
    lengths, closeness = defaultdict[Line, float](float), nx.Graph()
    for start, end, line in lanes.edges(data="line"):
        lengths[line] += math.dist(start, end)
    streets = {line for line, metres in lengths.items() if line and metres >= SHORTEST_STREET * pitch}
    for start, end, link in lanes.edges(data="line"):
        crossed = [
            [line for *_, line in lanes.edges(point, data="line") if line in streets and line != link]
            for point in (start, end)
        ]
        if link and all(crossed) and (pair := (crossed[0][0], crossed[1][0]))[0].axis == pair[1].axis:
            before = closeness.get_edge_data(*pair, {"weight": 0.0})["weight"]
            closeness.add_edge(*pair, weight=before + math.dist(start, end) ** -2)
    forest = nx.maximum_spanning_tree(closeness)
    for tree in map(forest.subgraph, nx.connected_components(forest)):
        first, second, _ = max(tree.edges(data="weight"), key=lambda edge: edge[2])
        is_on_the_right = (first.across < second.across) != bool(first.axis)
        for line, steps in nx.single_source_shortest_path_length(tree, first).items():
            yield line, is_on_the_right != bool(steps % 2)
