"""A robot's choice of its next order, from what the whole fleet has published."""

import heapq
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from agv_comms.mesh import Mesh
from agv_swarm.allocation.colony import Colony, Plan
from agv_swarm.allocation.plans import Problem
from agv_swarm.fleet import Availability, Status
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import Roadmap
from agv_swarm.topics import Topic

MOST_ORDERS = 56  # the oldest open ones are planned; a plan for them fits one frame
SWITCHING = 30  # tenths of a second that a robot must gain to give up the order that it is heading for
BASE_WEIGHT = 40  # of an order's waiting. Each order that arrives after it adds one.


class Dispatcher:
    def __init__(self, roadmap: Roadmap, mesh: Mesh, rng: np.random.Generator) -> None:
        self._roadmap = roadmap
        self._mesh = mesh
        self._colony = Colony(rng)
        self._heard: dict[int, Plan] = {}
        self._told: Plan = ()
        mesh.subscribe(Topic.PLAN, Plan, self._hear_plan)

    def choose(self, fleet: Mapping[int, Status], open_orders: Iterable[Entry], latest_serial: int) -> str | None:
        """Run a round of the colony, and return the order that it gives this robot first."""
        heard, self._heard = list(self._heard.values()), {}
        oldest = heapq.nsmallest(MOST_ORDERS, open_orders, key=lambda entry: (entry.serial, entry.order))
        entries = {tag(entry.order.id): entry for entry in reversed(oldest)}
        robots = {robot: free for robot, status in fleet.items() if (free := self._availability(status))}
        if not entries or self._mesh.identity.id not in robots:
            return None
        names = sorted(robots)
        problem = self._problem([robots[robot] for robot in names], entries, latest_serial)
        plan = self._colony.search(problem, names, list(entries), heard)

        # Speak up with news, or to correct a peer whose plan is worse.
        if plan not in heard and (heard or plan != self._told):
            self._mesh.flood(Topic.PLAN, plan)
        self._told = plan
        share = dict(plan).get(self._mesh.identity.id)
        return entries[share[0]].order.id if share else None

    def _availability(self, status: Status) -> Availability | None:
        free = status.availability
        if free is None or status.intent is None or status.intent.roadmap != self._roadmap.digest:
            return None
        return free if 0 <= free.stop < len(self._roadmap.stops) and 0 <= free.delay < 2**31 else None

    def _problem(self, robots: Sequence[Availability], entries: Mapping[int, Entry], latest_serial: int) -> Problem:
        roadmap = self._roadmap
        pickups = [roadmap.stations[entry.order.pickup] for entry in entries.values()]
        dropoffs = [roadmap.stations[entry.order.dropoff] for entry in entries.values()]
        starts = np.array([robot.stop for robot in robots] + dropoffs)
        seconds = np.column_stack(
            [
                roadmap.times_to(pickup)[starts] + roadmap.times_to(dropoff)[pickup] + 2 * roadmap.visit_time
                for pickup, dropoff in zip(pickups, dropoffs, strict=True)
            ]
        )
        steps = (10 * seconds).astype(np.int64)
        columns = {order: column for column, order in enumerate(entries)}
        for row, robot in zip(steps, robots, strict=False):
            row += robot.delay
            if robot.target in columns:
                row[columns[robot.target]] -= SWITCHING
        weights = np.array([BASE_WEIGHT + min(latest_serial - entry.serial, 10**6) for entry in entries.values()])
        return Problem(steps, weights)

    def _hear_plan(self, now: float, origin: int, plan: Plan) -> None:
        self._heard[origin] = plan
