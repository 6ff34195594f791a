"""How many robots a site needs: the same shift with fleets of several sizes, and where robots held each other up."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from agv_core.errors import InputError
from agv_core.ports import Action
from agv_layout.check.bays import find_bays
from agv_sim.machines import RobotMachine
from agv_sim.report import Report
from agv_sim.scenario import Scenario
from agv_sim.simulation import TICK, Simulation

SQUARE = 1.0  # m, in which hold-ups are added up
STANDING = 0.05  # m/s, and rad/s
NEARLY_AS_GOOD = 1.1  # times the best mean service time


class Outcome(NamedTuple):
    robots: int
    report: Report
    pickup_wait: float  # s from release to pick, on average; NaN if none was picked
    hold_ups: Counter[tuple[int, int]]  # ticks that robots stood waiting for others, in each square of the floor

    @property
    def held_up(self) -> float:
        """As a share of the robots' time."""
        return TICK * self.hold_ups.total() / (self.robots * max(self.report.time, TICK))


class Observer:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._hold_ups = Counter[tuple[int, int]]()

    def look(self) -> None:
        """Call after each step."""
        floor = self._simulation.floor
        for name, machine in self._simulation.machines.items():
            intent = machine.peer.pilot.intent if isinstance(machine, RobotMachine) else None
            if intent and intent.waits_for and max(map(abs, floor.twist(name))) < STANDING:
                x, y = floor.pose(name).point
                self._hold_ups[round(x / SQUARE), round(y / SQUARE)] += 1

    def outcome(self) -> Outcome:
        simulation = self._simulation
        released = {release.order.id: release.time for release in simulation.scenario.orders}
        picks = (each for each in simulation.loads.handovers if each.action is Action.PICK)
        waits = [pick.time - released[pick.order] for pick in picks if pick.order in released]
        wait = statistics.fmean(waits) if waits else math.nan
        return Outcome(len(simulation.scenario.robots), simulation.report(), wait, self._hold_ups)


def with_fleet_of(scenario: Scenario, size: int) -> Scenario:
    """The scenario's first robots, and if those are too few, more of its usual vehicle in the free bays."""
    site, robots = scenario.site, dict(list(scenario.robots.items())[:size])
    starts = list(map(site.point_of, robots.values()))
    bays = find_bays(scenario.roadmap) if size > len(robots) else []
    room = 2 * max(vehicle.radius for vehicle in (scenario.vehicle, *scenario.vehicles.values()))
    free = [bay for bay in bays if all(math.dist(site.point_of(bay), start) > room for start in starts)]
    if size > len(robots) + len(free):
        raise InputError(f"has bays for {len(robots) + len(free)} robots, not {size}; add parking stations", site.file)
    taken = scenario.fixed_nodes.union(scenario.robots)
    names = (name for number in count(1) if (name := f"agv_{number}") not in taken)
    robots |= dict(zip(names, free[: size - len(robots)], strict=False))

    def present(peers: Sequence[str]) -> tuple[str, ...]:
        return tuple(peer for peer in peers if peer in robots or peer in scenario.fixed_nodes)

    return replace(
        scenario,
        robots=robots,
        vehicles={name: vehicle for name, vehicle in scenario.vehicles.items() if name in robots},
        charges={name: charge for name, charge in scenario.charges.items() if name in robots},
        faults=tuple(
            fault._replace(
                power_off=present(fault.power_off), partition=present(fault.partition), remove=present(fault.remove)
            )
            for fault in scenario.faults
        ),
    )


def enough(outcomes: Sequence[Outcome]) -> Outcome | None:
    """The smallest fleet that finishes the orders, and serves them nearly as fast as any."""
    finished = [outcome for outcome in outcomes if outcome.report.delivered and not outcome.report.unfinished]
    best = min((outcome.report.mean_service_time for outcome in finished), default=0.0)
    good = [outcome for outcome in finished if outcome.report.mean_service_time <= NEARLY_AS_GOOD * best]
    return min(good, key=lambda outcome: outcome.robots, default=None)
