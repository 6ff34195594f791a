"""Running a scenario on the embedded simulator, as fast as it will go."""

from agv_fleet.progress import ShiftProgress
from agv_sim.report import Report
from agv_sim.scenario import Scenario
from agv_sim.simulation import Simulation
from agv_sim.trace import Trace


def run_embedded(scenario: Scenario, seed: int, trace: Trace | None) -> Report:
    simulation = Simulation(scenario, seed, trace)
    with ShiftProgress(len(scenario.orders)) as progress:
        while not simulation.is_over:
            simulation.step()
            progress.show(simulation.now, len(simulation.scorer.service_times))
    return simulation.report()
