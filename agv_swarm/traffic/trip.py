"""Where a robot goes next, and with what priority: to its own goal, or out of another's way."""

import math
from typing import NamedTuple

from agv_swarm.roadmap import Roadmap
from agv_swarm.traffic.intent import PARKING, RESTING, Priority
from agv_swarm.traffic.others import Others
from agv_swarm.traffic.pushing import (
    MOST_PUSHES,
    Errand,
    Push,
    break_out,
    clears_the_way,
    push_by,
    step_aside,
    strongest_push,
)
from agv_swarm.traffic.routing import Route, Router
from agv_swarm.traffic.track import Track

REPLAN_PERIOD = 0.95  # s; just short of ten ticks, so that rounding never makes it eleven
BLOCKING_LIMIT = 4.0  # s for which a robot may keep an older one waiting while it gives way itself
ERRAND_LIMIT = 20.0  # s with no move granted, after which an errand is thought through again
MOST_SETBACKS = 3  # times that a robot is pushed back by those it cornered, before it lets the next oldest try


class Goal(NamedTuple):
    stop: int
    is_work: bool  # a robot stays at such a goal, however it is pushed, until it is given another
    heading: float | None = None  # to dock at


class Trip:
    def __init__(self, robot: int, roadmap: Roadmap, others: Others, track: Track, router: Router) -> None:
        self.route: Route = ()  # from the track's frontier
        self.priority = self._own_priority = Priority(RESTING, robot)
        self.pushers: tuple[int, ...] = ()
        self.errand: Errand | None = None
        self.is_in_the_way = False  # of its pushers
        self._robot = robot
        self._roadmap = roadmap
        self._others = others
        self._track = track
        self._router = router
        self._goal: Goal | None = None
        self._replan_at = self._search_refuge_at = self._errand_ends_at = -math.inf
        self._giving_way_since = math.inf
        self._setbacks = self._switches = 0

    def plan(self, now: float, goal: Goal | None) -> None:
        self._set_goal(goal)
        if self.errand and (not self.route or self._is_thwarted(now, self.errand) or self._is_needless(self.errand)):
            self.abandon_route()
        if not self.errand and now >= self._replan_at:
            self._replan(now)
        push = strongest_push(self._robot, self.errand.priority if self.errand else self._own_priority, self._others)
        if push and self._has_gone_in_circles(push.priority):
            self._become_youngest()
        if push and not self._is_out_of_the_way(now, push) and now >= self._search_refuge_at:
            self._search_refuge(now, push)
        elif push and self.errand:  # this errand serves the stronger push as well
            self.errand = self.errand._replace(priority=push.priority, pushers=push.pushers)
        self.is_in_the_way = bool(self.errand or (push and self._track.frontier in push.swept))
        source = self.errand or push
        self.pushers = source.pushers if source else ()
        self.priority = source.priority if source and self.is_in_the_way else self._own_priority

    def take(self, count: int) -> Route:
        """Hand over the first moves of the route, now that they are granted."""
        taken, self.route = self.route[:count], self.route[count:]
        if taken:
            self._errand_ends_at = math.inf
        return taken

    def note_giving_way(self, now: float, is_giving_way: bool) -> None:
        self._giving_way_since = min(self._giving_way_since, now) if is_giving_way else math.inf

    def abandon_route(self) -> None:
        self.route, self.errand, self._replan_at, self._search_refuge_at = (), None, -math.inf, -math.inf

    def _set_goal(self, goal: Goal | None) -> None:
        if goal != self._goal:
            self._goal, self._replan_at, self._switches = goal, -math.inf, 0
            if goal and goal.is_work:
                self._become_youngest()
        if not (goal and goal.is_work):
            is_resting = goal is None or goal.stop == self._track.frontier
            self._own_priority = Priority(RESTING if is_resting else PARKING, self._robot)

    def _become_youngest(self) -> None:
        self._others.latest_age += 1
        self._own_priority, self._setbacks = Priority(self._others.latest_age, self._robot), 0

    def _has_gone_in_circles(self, priority: Priority) -> bool:
        """Whether this is the robot's own priority, which keeps coming back to it."""
        return priority[:2] == self._own_priority[:2] and priority.age < PARKING and -priority.pushes > MOST_PUSHES // 2

    def _replan(self, now: float) -> None:
        route: Route | None = ()
        if self._goal and self._goal.stop != self._track.frontier:
            route = self._router.to_goal(now, self._goal.stop, self.route, self._switches)
            self._switches += bool(self.route) and route != self.route
        self.route, self._replan_at = route or (), now + REPLAN_PERIOD

    def _is_thwarted(self, now: float, errand: Errand) -> bool:
        self._errand_ends_at = min(self._errand_ends_at, now + ERRAND_LIMIT)
        blocked = push_by(errand.pushers, errand.priority, self._others).blocked
        return now >= self._errand_ends_at or not blocked.isdisjoint(self.route)

    def _is_needless(self, errand: Errand) -> bool:
        """Whether the robot that pushed has since turned to something else."""
        pusher = self._others.present.get(errand.pushers[-1]) if errand.pushers else None
        if pusher is None or pusher.intent.priority[:2] == errand.priority[:2]:
            return False
        return self._track.frontier not in pusher.path.swept

    def _is_out_of_the_way(self, now: float, push: Push) -> bool:
        """Whether the robot is clear of its pushers, or soon will be as things stand."""
        if self._track.frontier not in push.swept:
            return True
        if self.route and not self.errand and now - self._giving_way_since > BLOCKING_LIMIT:
            return False
        return self._carries_on(push)

    def _carries_on(self, push: Push) -> bool:
        ends_in_work = not self.errand and self._goal is not None and self._goal.is_work
        return clears_the_way(self._roadmap, self.route, push, ends_in_work)

    def _search_refuge(self, now: float, push: Push) -> None:
        errand = step_aside(now, self._router, push)
        if errand is None and not self._carries_on(push):
            errand = break_out(now, self._roadmap, self._router, self._track.frontier, push)
        if errand:
            self.errand, self.route, self._errand_ends_at = errand, errand.route, math.inf
            self._setbacks += push.priority.owner == self._robot
            if self._setbacks > MOST_SETBACKS and self._own_priority.age < PARKING:
                self._become_youngest()
        else:
            self._search_refuge_at = now + REPLAN_PERIOD
