"""Whole fleets on random awkward sites: does any jam, starve an order, or let two robots touch?"""

from dataclasses import replace
from random import Random

import click

from agv_sim.scenario import Fault, Scenario
from agv_sim.simulation import Simulation
from bench.random_sites import random_scenario

JAMMED_AFTER = 400.0  # s with no load picked or dropped


def with_power_cuts(scenario: Scenario, rng: Random) -> Scenario:
    robots = list(scenario.robots)
    cuts = (Fault(rng.uniform(5, 150), rng.choice((1, 5, 40)), (rng.choice(robots),)) for _ in robots)
    return replace(scenario, faults=tuple(cuts))


def find_fault(simulation: Simulation) -> tuple[str | None, float]:
    """What went wrong, if anything, and the longest time between two handovers."""
    handovers, latest, longest = 0, 0.0, 0.0
    while not simulation.is_over and simulation.now - latest < JAMMED_AFTER:
        simulation.step()
        if len(simulation.loads.handovers) > handovers:
            handovers, latest, longest = (
                len(simulation.loads.handovers),
                simulation.now,
                max(longest, simulation.now - latest),
            )
    report = simulation.report()
    if report.closest_approach <= 0:
        return "two robots touched", longest
    if report.unfinished or (report.attention and not simulation.scenario.faults):
        return f"{report.delivered} of {report.orders} delivered after {report.time:.0f} s", longest
    return None, longest


@click.command(help=__doc__)
@click.option("--sites", default=500, show_default=True)
@click.option("--first", default=0, show_default=True, help="The first site's seed.")
@click.option("--power-cuts", is_flag=True, help="As many as there are robots.")
def main(sites: int, first: int, power_cuts: bool) -> None:
    failures, longest = 0, 0.0
    for seed in range(first, first + sites):
        scenario = with_power_cuts(random_scenario(seed), Random(seed)) if power_cuts else random_scenario(seed)
        fault, gap = find_fault(Simulation(scenario, seed))
        longest = max(longest, gap)
        if fault:
            failures += 1
            click.echo(f"seed {seed}, {len(scenario.robots)} robots: {fault}")
    click.echo(f"{sites - failures} of {sites} sites passed; at most {longest:.0f} s between two handovers")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
