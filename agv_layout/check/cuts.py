"""Where a single blockage, such as a dropped pallet or a dead robot, would cut stations off from the rest.

A closure opens one-way lanes in both directions where it has to, so directions do not count here.
"""

from collections import defaultdict
from typing import NamedTuple

import networkx as nx

from agv_core.geometry import Point
from agv_core.site import Site
from agv_layout.check.findings import node_names, some_of


class Cut(NamedTuple):
    place: str
    points: tuple[Point, ...]  # the nodes of the stretch, from the side with more stations
    stations: tuple[str, ...]  # on its far side

    def __str__(self) -> str:
        return f"{self.place} cuts off {some_of(self.stations)}"


def find_cuts(graph: nx.DiGraph, site: Site) -> list[Cut]:
    """Those that cut off the most come first, and then the longest."""
    at = defaultdict[Point, list[str]](list)
    for name in site.stations:
        at[site.point_of(name)].append(name)
    tree = _block_tree(nx.Graph(graph.edges))
    order, _, counts = _hang(tree, _middle(tree, at), at)
    listed, first = list[str](), {}  # in this order, the stations beyond any point are next to each other
    for node in order:
        first[node] = len(listed)
        listed += at.get(node, ())

    stretches = defaultdict[tuple[int, int], list[Point]](list)  # by the stations that they cut off
    for node in order:
        if node in graph and tree.degree(node) > 1 and (beyond := counts[node] - len(at.get(node, ()))):
            end = first[node] + counts[node]
            stretches[end - beyond, end].append(node)
    names = node_names(site)
    cuts = [
        Cut(_place(points, names), tuple(points), tuple(listed[slice(*span)])) for span, points in stretches.items()
    ]
    return sorted(cuts, key=lambda cut: (-len(cut.stations), -len(cut.points)))


def _block_tree(lanes: nx.Graph) -> nx.Graph:
    """Each point, joined to the numbers of the parts that it is in. No one point's loss splits a part."""
    return nx.Graph((number, point) for number, part in enumerate(nx.biconnected_components(lanes)) for point in part)


def _middle(tree: nx.Graph, at: dict[Point, list[str]]) -> object:
    """The part that has at most half of the stations on any side, or the best part next to a point that has."""
    order, parents, counts = _hang(tree, 0, at)
    middle = next(node for node in reversed(order) if 2 * counts[node] > counts[0])
    if isinstance(middle, int):
        return middle
    sides = {part: counts[part] for part in tree[middle]} | {parents[middle]: counts[0] - counts[middle]}
    return max(sides, key=sides.__getitem__)


def _hang(
    tree: nx.Graph, root: object, at: dict[Point, list[str]]
) -> tuple[list[Point], dict[Point, Point], dict[object, int]]:
    """The nodes depth first, each one's parent, and how many stations are at and beyond each."""
    order, parents = list(nx.dfs_preorder_nodes(tree, root)), nx.dfs_predecessors(tree, root)
    counts: dict[object, int] = {node: len(at.get(node, ())) for node in order}
    for node in reversed(order[1:]):
        counts[parents[node]] += counts[node]
    return order, parents, counts


def _place(points: list[Point], names: dict[Point, str]) -> str:
    return f"nodes {names[points[0]]} to {names[points[-1]]}" if len(points) > 1 else f"node {names[points[0]]}"
