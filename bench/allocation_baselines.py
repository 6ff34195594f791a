"""What the colony is measured against."""

import math
import time
from collections.abc import Mapping, Sequence

import numpy as np

from agv_swarm.allocation.colony import Plan
from agv_swarm.allocation.costing import Demands
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Availability
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import Roadmap
from bench.grid_fleet import Task


class FirstComeFirstServed:
    """Stands in for a robot's dispatcher: the oldest order goes to the nearest idle robot, which keeps it."""

    is_contradicted = False

    def __init__(self, robot: int, roadmap: Roadmap) -> None:
        self._robot, self._stations, self._travel = robot, roadmap.stations, travel_on(roadmap)

    def hear(self, plan: Plan) -> None:
        """It has no use for plans."""

    def take_plan(self) -> None:
        """Nor any to tell of."""

    def choose(self, fleet: Mapping[int, Availability], demands: Demands, is_round: bool) -> Entry | None:
        waiting = {tag(order): entry for order, entry in demands.entries.items()}
        idle, served = {}, {}
        for robot, free in sorted(fleet.items()):
            if free.target in waiting:
                served[robot] = waiting.pop(free.target)
            elif not free.is_busy:
                idle[robot] = free.stop
        while idle and waiting and self._robot not in served:
            robot, entry = self._match(idle, list(waiting.values()))
            served[robot] = waiting.pop(tag(entry.order.id))
            del idle[robot]
        return served.get(self._robot)

    def _match(self, idle: Mapping[int, int], waiting: Sequence[Entry]) -> tuple[int, Entry]:
        oldest = min(waiting, key=lambda entry: (entry.serial, entry.order.id))
        return min(idle, key=lambda robot: self._distance(idle[robot], oldest)), oldest

    def _distance(self, stop: int, entry: Entry) -> int:
        return self._travel.between(stop, self._stations[entry.order.pickup])


class Greedy(FirstComeFirstServed):
    """The nearest pair of an idle robot and an order goes first."""

    def _match(self, idle: Mapping[int, int], waiting: Sequence[Entry]) -> tuple[int, Entry]:
        pairs = ((robot, entry) for robot in idle for entry in waiting)
        return min(pairs, key=lambda pair: self._distance(idle[pair[0]], pair[1]))


def solve_with_or_tools(roadmap: Roadmap, starts: Sequence[int], tasks: Sequence[Task], seconds: float) -> float:
    """The mean service time of a batch, by guided local search on the sum of delivery times."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    travel, robots = travel_on(roadmap), len(starts)
    ends = [(roadmap.stations[f"e{task.pickup}"], roadmap.stations[f"e{task.delivery}"]) for task in tasks]
    # Nodes are the robots, the orders, and one at which every route ends for free.
    times = np.zeros((robots + len(tasks) + 1,) * 2, int)
    for node, stop in enumerate([*starts, *(dropoff for _, dropoff in ends)]):
        times[node, robots:-1] = [(travel.between(stop, pickup) + travel.work(pickup, to)) // 10 for pickup, to in ends]
    nodes = pywrapcp.RoutingIndexManager(len(times), robots, list(range(robots)), [len(times) - 1] * robots)
    model = pywrapcp.RoutingModel(nodes)
    model.AddDimension(model.RegisterTransitMatrix(times.tolist()), 0, int(times.max()) * len(tasks), True, "time")
    for node in range(robots, robots + len(tasks)):
        model.GetDimensionOrDie("time").SetCumulVarSoftUpperBound(nodes.NodeToIndex(node), 0, 1000)
    # Guided local search penalises arcs by their cost, so they need one. It is too small to change the ranking.
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(times.tolist()))
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.LOCAL_CHEAPEST_INSERTION
    search.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    search.time_limit.seconds = 3600
    deadline = time.process_time() + seconds  # its own limit goes by the wall clock
    model.AddSearchMonitor(model.solver().CustomLimit(lambda: time.process_time() > deadline))
    if not (solution := model.SolveWithParameters(search)):
        return math.inf
    clock = model.GetDimensionOrDie("time")
    orders = range(robots, robots + len(tasks))
    return sum(solution.Min(clock.CumulVar(nodes.NodeToIndex(node))) for node in orders) / len(tasks)
