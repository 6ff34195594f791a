"""Compile the swarm's kernels before a robot needs them: a first call can take seconds."""

import numpy as np

from agv_core.order import Order
from agv_swarm.allocation.colony import Plan
from agv_swarm.allocation.costing import Demands
from agv_swarm.allocation.demand import Demand
from agv_swarm.allocation.dispatcher import Dispatcher
from agv_swarm.fleet import Abilities, Availability
from agv_swarm.orders.entry import Entry
from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic import routing


def compile_kernels(roadmap: Roadmap) -> None:
    routing.compile_kernels(roadmap)
    for station, stop in list(roadmap.stations.items())[:1]:
        dispatcher = Dispatcher(0, roadmap, np.random.default_rng(0))
        dispatcher.hear(Plan())
        fleet = {0: Availability(stop, 0, None, False, Abilities.of(roadmap.vehicle))}
        dispatcher.choose(fleet, Demands({"": Entry(Order("", station, station), 0, ())}, {}, 0), is_round=True)
        demand = Demand(roadmap)
        demand.note(stop)
        demand.waits(np.array([stop]), ())
