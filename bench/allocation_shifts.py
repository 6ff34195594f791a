"""Allocation on whole simulated robots, with their traffic and radio, in generated warehouses."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count, islice, takewhile
from random import Random
from statistics import fmean
from typing import TypeVar

import click
import numpy as np

from agv_core.site import Site, StationKind
from agv_core.vehicle import Battery, Vehicle
from agv_sim.machines import RobotMachine
from agv_sim.scenario import Scenario, Sensing
from agv_sim.simulation import Simulation
from agv_sim.warehouse import generate_site, generate_warehouse, order_stream
from agv_swarm.allocation.travel import travel_on
from agv_swarm.traffic.others import Others
from agv_swarm.traffic.routing import Router
from agv_swarm.warmup import compile_kernels
from bench.allocation_baselines import FirstComeFirstServed
from bench.allocation_ghosts import NO_DEMAND

T = TypeVar("T")

WAREHOUSES = {"small": (4, 6, 4), "long": (6, 12, 6), "wide": (12, 5, 8)}  # aisles, bays in each, robots


class BaselineSimulation(Simulation):
    """The usual way, with the same claims: the nearest idle robot takes the oldest order, by the shortest route."""

    def _boot(self, name: str) -> RobotMachine:
        machine = super()._boot(name)
        machine.peer.agenda.dispatcher = FirstComeFirstServed(machine.peer.identity.id, self.roadmap)
        machine.peer.agenda.parking.demand = NO_DEMAND
        pilot = machine.peer.pilot
        pilot.router.to_goal = Router(self.roadmap, Others(self.roadmap), pilot.track, pilot.closures, {}).to_goal
        return machine


def shift(site: Site, robots: int, load: float, seconds: float, seed: int) -> Scenario:
    """At a `load` of 1, orders come as fast as the robots could serve them in turn with the floor to themselves."""
    scenario = generate_warehouse(robots, orders=0, sensing=Sensing.IDEAL, site=site)
    travel, stops = travel_on(scenario.roadmap), scenario.roadmap.stations
    sample = [(stops[order.pickup], stops[order.dropoff]) for _, order in islice(order_stream(site, 1, Random(0)), 500)]
    cycle = fmean(travel.between(sample[i - 1][1], ends[0]) + travel.work(*ends) for i, ends in enumerate(sample)) / 10
    orders = takewhile(lambda release: release.time < seconds, order_stream(site, cycle / robots / load, Random(seed)))
    return replace(scenario, orders=tuple(orders), duration=3 * seconds)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--warehouse", "names", multiple=True, default=list(WAREHOUSES), type=click.Choice(list(WAREHOUSES)))
@click.option("--load", default=1.0)
@click.option("--minutes", default=40.0, help="For which orders come.")
@click.option("--seed", default=1)
def baseline(names: tuple[str, ...], load: float, minutes: float, seed: int) -> None:
    """The colony against first come, first served."""
    for name in names:
        aisles, bays, robots = WAREHOUSES[name]
        scenario = shift(generate_site(aisles, bays), robots, load, 60 * minutes, seed)
        for label, simulation in (("colony", Simulation), ("baseline", BaselineSimulation)):
            report = simulation(scenario, seed).run()
            times = report.service_times.values()
            click.echo(
                f"{name:6} {label:9} {report.delivered} of {report.orders} in {report.time:.0f} s; "
                f"service time: mean {fmean(times):.0f} s, longest {max(times):.0f} s"
            )


@main.command()
@click.option("--robots", default=20)
@click.option("--chargers", default=4)
@click.option("--hours", default=24.0)
@click.option("--capacity", default=1000.0, help="Wh. A smaller battery brings more cycles into a short run.")
@click.option("--load", default=0.5)
@click.option("--seed", default=1)
def energy(robots: int, chargers: int, hours: float, capacity: float, load: float, seed: int) -> None:
    """Robots that share chargers. They start with 30 to 100% of their charge."""
    site, rng = generate_site(aisles=2 * math.ceil((robots + chargers + 1) / 4), bays=6), Random(seed)
    bays = [name for name, station in site.stations.items() if station.kind is StationKind.PARKING]
    powered = {name: site.stations[name]._replace(kind=StationKind.CHARGER) for name in rng.sample(bays, chargers)}
    scenario = shift(replace(site, stations=site.stations | powered), robots, load, 3600 * hours, seed)
    vehicle = Vehicle(battery=Battery(capacity, working_power=250, idle_power=25, charging_power=1500))
    charges = {name: rng.uniform(0.3, 1.0) for name in scenario.robots}
    simulation = Simulation(replace(scenario, vehicle=vehicle, charges=charges), seed)
    for hour in count(1):
        while not simulation.is_over and simulation.now < 3600 * hour:
            simulation.step()
        report, now = (
            simulation.report(),
            sorted(round(100 * charge) for charge in simulation.batteries.charges.values()),
        )
        click.echo(f"hour {hour}: {report.delivered} delivered, charges {now[0]} to {now[-1]}%", err=True)
        if simulation.is_over:
            break
    click.echo(report)
    if not report.lowest_charge:
        raise click.ClickException("a battery ran flat")


@main.command()
@click.option("--robots", default=10)
@click.option("--orders", default=1000)
@click.option("--seconds", default=100)
def ticks(robots: int, orders: int, seconds: int) -> None:
    """The CPU time of a robot's whole swarm step, traffic included, with a backlog of orders."""
    scenario = generate_warehouse(robots, orders, sensing=Sensing.IDEAL)
    simulation = Simulation(replace(scenario, orders=tuple(release._replace(time=0) for release in scenario.orders)))
    compile_kernels(simulation.roadmap)
    while simulation.now < 30:  # for every peer to hear of every order
        simulation.step()
    spent: list[float] = []
    for machine in simulation.machines.values():
        machine.peer.step = _timed(machine.peer.step, spent)
    while simulation.now < 30 + seconds:
        simulation.step()
    left = min(len(machine.peer.orders.open) for machine in simulation.machines.values())
    median, high, most = 1000 * np.percentile(spent, [50, 99, 100])
    click.echo(f"median {median:.2f} ms, 99th percentile {high:.1f} ms, longest {most:.1f} ms; {left} orders left open")


def _timed(function: Callable[..., T], spent: list[float]) -> Callable[..., T]:
    def timed(*arguments: object) -> T:
        started, result = time.process_time(), function(*arguments)
        spent.append(time.process_time() - started)
        return result

    return timed


if __name__ == "__main__":
    main()
