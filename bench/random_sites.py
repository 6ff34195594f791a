"""Awkward sites at random: single lanes, bridges, dead ends, uneven spacing, and stations in the lane."""

from itertools import accumulate, islice
from random import Random

import networkx as nx
import numpy as np

from agv_core.geometry import Pose
from agv_core.grid import FREE, OccupancyGrid
from agv_core.site import Lane, Site, Station, StationKind
from agv_core.vehicle import Vehicle
from agv_layout.check import check_site
from agv_sim.scenario import RadioModel, Scenario, Sensing
from agv_sim.warehouse import order_stream

GAPS = (1.3, 1.5, 2.0, 3.0, 4.5, 7.0)  # m between neighbouring rows or columns of nodes


def random_scenario(seed: int, orders_a_robot: int = 3) -> Scenario:
    """A site that passes the site check, with the most robots that it allows. All the orders come at once."""
    rng = Random(seed)
    while not (verdict := check_site(site := random_site(rng), Vehicle())).passes:
        pass
    allowed = verdict.bays[: verdict.most_robots]
    bays = [name for name in site.stations if name in allowed]
    return Scenario(
        site=site,
        vehicle=Vehicle(handling_time=rng.choice((1.0, 4.0, 10.0))),
        robots={f"agv_{number}": bay for number, bay in enumerate(bays, start=1)},
        orders=tuple(islice(order_stream(site, 1.0, rng), orders_a_robot * len(bays))),
        duration=300.0 * orders_a_robot * len(bays),
        sensing=Sensing.IDEAL,
        radio=RadioModel(loss=rng.choice((0.0, 0.1, 0.3)), delay=0.02),
    )


def random_site(rng: Random) -> Site:
    while True:
        lattice = nx.grid_2d_graph(rng.randint(3, 6), rng.randint(3, 5))
        nx.set_edge_attributes(lattice, {edge: rng.random() for edge in lattice.edges}, "weight")
        graph = nx.minimum_spanning_tree(lattice)
        loops = rng.choice((0.0, 0.15, 0.4))
        graph.add_edges_from(edge for edge in lattice.edges if rng.random() < loops)
        ends = [node for node in graph if graph.degree(node) == 1]
        if len(ends) >= 3:
            break
    rng.shuffle(ends)
    bays = ends[: rng.randint(2, len(ends))]
    others = [node for node in graph if node not in bays]
    load_nodes = {*ends[len(bays) :], *rng.sample(others, rng.randint(2, 5))}
    xs, ys = ([0.0, *accumulate(rng.choices(GAPS, k=6))] for _ in "xy")
    nodes = {str(node): (xs[node[0]], ys[node[1]]) for node in graph}
    stations = {f"park_{i}": Station(str(node), StationKind.PARKING) for i, node in enumerate(bays, start=1)}
    stations |= {f"stand_{i}": Station(str(node)) for i, node in enumerate(sorted(load_nodes), start=1)}
    floor = OccupancyGrid(np.full((round(ys[-1]) + 4, round(xs[-1]) + 4), FREE, np.int8), 1.0, Pose(-2.0, -2.0))
    return Site(floor, nodes, _lanes(graph, rng), stations)


def _lanes(graph: nx.Graph, rng: Random) -> tuple[Lane, ...]:
    """Some lanes are made one-way, as long as every node can still reach every other."""
    directed, one_way_share = graph.to_directed(), rng.choice((0.0, 0.5, 1.0))
    lanes = []
    for edge in graph.edges:
        start, end = rng.sample(edge, 2)
        directed.remove_edge(end, start)
        one_way = rng.random() < one_way_share and nx.has_path(directed, end, start)
        if not one_way:
            directed.add_edge(end, start)
        lanes.append(Lane(str(start), str(end), one_way))
    return tuple(lanes)
