"""A robot's choice of its next order, and when it tells the others of its plan."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from agv_core.geometry import Ints
from agv_swarm.allocation.colony import ROOM, Colony, ColonySettings, Plan, write
from agv_swarm.allocation.costing import Costing, Demands, robot_tag
from agv_swarm.allocation.plans import END, USUAL_PACE, Problem
from agv_swarm.fleet import Availability
from agv_swarm.orders.entry import Entry
from agv_swarm.roadmap import Roadmap

MOST_HEARD = 6  # plans taken in at a time. The latest ones hold the best of those before.
BUSY_THINKERS = 16  # in a round, of robots that are not free for some time; they need no plan yet, and only help
SOON = 50  # tenths of a second
NO_SHOW_ROUNDS = 5
IN_HAND = 100  # tenths of a second by which a robot means to be there before an earliest start


class Dispatcher:
    def __init__(
        self, robot: int, roadmap: Roadmap, rng: np.random.Generator, settings: ColonySettings | None = None
    ) -> None:
        self.is_contradicted = False  # a plan has come in that gives this robot another order first
        self._robot = robot
        self._rng = rng
        self._costing = Costing(roadmap)
        self._colony = Colony(rng, settings or ColonySettings())
        self._heard: deque[Plan] = deque(maxlen=MOST_HEARD)
        self._heard_this_round = 0
        self._has_news = False
        self._to_tell: Plan | None = None
        self._first: int | None = None
        self._no_shows: dict[tuple[int, int], int] = {}  # rounds for which a free robot has left its order alone

    def hear(self, plan: Plan) -> None:
        plan.check()
        self._heard.append(plan)
        self._heard_this_round += 1
        self.is_contradicted |= plan.first_of(robot_tag(self._robot)) not in (self._first, None)

    def take_plan(self) -> Plan | None:
        """The plan to flood now, if any."""
        plan, self._to_tell = self._to_tell, None
        return plan

    def choose(self, fleet: Mapping[int, Availability], demands: Demands, is_round: bool) -> Entry | None:
        """The order to head for now. The ants run only in a round, about once a second; between, news is fitted in."""
        if self._sits_out(fleet):
            self._heard_this_round = 0
            return None
        heard, self._first, self.is_contradicted = list(self._heard), None, False
        self._heard.clear()
        has_say = self._robot in fleet and demands.entries
        problem = self._costing.problem(self._without_no_shows(fleet), demands) if has_say else None
        if problem is None:
            self._heard_this_round, self._no_shows = 0, {}
            return None
        home = int(np.searchsorted(problem.robots["tag"], robot_tag(self._robot)))
        table = self._colony.update(problem, heard)
        if is_round:
            table = self._run_round(problem, table, home)
            self._note_no_shows(problem, table, fleet)
        if (first := table[home, 0]) == END:
            return None
        self._first = int(problem.orders[first]["tag"])
        return self._costing.entries[first] if _is_time_to_go(problem, home, first) else None

    def _sits_out(self, fleet: Mapping[int, Availability]) -> bool:
        own = fleet.get(self._robot)
        return own is not None and own.is_busy and own.delay > SOON and self._rng.random() * len(fleet) > BUSY_THINKERS

    def _run_round(self, problem: Problem, table: Ints, home: int) -> Ints:
        """Speak at once if some robot is to change course, and else only if few others have, as in Trickle."""
        better = self._colony.search(problem, table, home)
        self._has_news |= better is not None
        best = table if better is None else better
        is_urgent = (best[:, 0] != table[:, 0]).any()
        if is_urgent or self._heard_this_round < (MOST_HEARD if self._has_news else 1):
            changed_first = np.argsort((best == table).all(axis=1), kind="stable")
            self._to_tell, self._has_news = write(problem, best, changed_first, ROOM), False
        self._heard_this_round = 0
        return best

    def _note_no_shows(self, problem: Problem, table: Ints, fleet: Mapping[int, Availability]) -> None:
        """Unlike vehicles judge each other only roughly, so two may each leave an order to the other for good."""
        before, orders = self._no_shows, problem.orders["tag"]
        self._no_shows = {pair: n for pair, n in before.items() if n >= NO_SHOW_ROUNDS and pair[1] in orders}
        free_now = {robot_tag(robot): robot for robot, free in fleet.items() if not free.is_busy}
        for row in np.flatnonzero((table[:, 0] != END) & (problem.robots["target"] == END)).tolist():
            robot, first = free_now.get(problem.robots[row]["tag"]), table[row, 0]
            if robot is not None and robot != self._robot and _is_time_to_go(problem, row, first):
                pair = robot, int(orders[first])
                self._no_shows[pair] = before.get(pair, 0) + 1

    def _without_no_shows(self, fleet: Mapping[int, Availability]) -> Mapping[int, Availability]:
        absent = {robot for (robot, _), rounds in self._no_shows.items() if rounds >= NO_SHOW_ROUNDS}
        return {robot: free for robot, free in fleet.items() if robot not in absent or free.target is not None}


def _is_time_to_go(problem: Problem, row: int, first: int) -> bool:
    """A robot that set off too soon for an order with an earliest start would only block its station."""
    robot, order = problem.robots[row], problem.orders[first]
    arrival = robot["delay"] + problem.travel[order["pickup"], robot["stop"]] * robot["pace"] // USUAL_PACE
    return bool(order["ready"] <= arrival + IN_HAND or order["tag"] == robot["target"])
