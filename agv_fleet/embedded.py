"""Running a scenario on the embedded simulator, as fast as it will go."""

from agv_fleet.progress import ShiftProgress
from agv_sim.scenario import Scenario
from agv_sim.simulation import Simulation
from agv_sim.sizing import Observer, Outcome
from agv_sim.trace import Trace


def run_embedded(scenario: Scenario, seed: int, trace: Trace | None) -> Outcome:
    simulation = Simulation(scenario, seed, trace)
    observer = Observer(simulation)
    with ShiftProgress(len(scenario.orders)) as progress:
        while not simulation.is_over:
            simulation.step()
            observer.look()
            progress.show(simulation.now, len(simulation.scorer.service_times))
    return observer.outcome()
