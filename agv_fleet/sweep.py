"""Running a scenario with fleets of several sizes, and showing what came of it."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from agv_fleet.site_pictures import DOTS_AN_INCH, save, site_figure
from agv_sim.scenario import Scenario
from agv_sim.simulation import TICK
from agv_sim.sizing import NEARLY_AS_GOOD, SQUARE, Outcome, enough

HEADER = "Robots   Delivered   Orders an hour   Service time   Wait for pickup   Held up"


def row(outcome: Outcome) -> str:
    report = outcome.report
    times = ("-" if math.isnan(time) else f"{time:.1f} s" for time in (report.mean_service_time, outcome.pickup_wait))
    cells = outcome.robots, f"{report.delivered} of {report.orders}", f"{report.throughput:.0f}", *times
    return "{:>6}{:>12}{:>17}{:>15}{:>18}".format(*cells) + f"{outcome.held_up:>10.1%}"


def advice(outcomes: Sequence[Outcome]) -> str:
    if not (choice := enough(outcomes)):
        return "No fleet finished the orders. Try more robots, or a longer duration."
    if choice.robots == max(outcome.robots for outcome in outcomes):
        return f"The largest fleet, of {choice.robots}, is clearly the best. A larger one may be better still."
    return f"A fleet of {choice.robots} is enough: it comes within {NEARLY_AS_GOOD - 1:.0%} of the best service time."


def draw_plot(outcomes: Sequence[Outcome], file: Path) -> None:
    figure = Figure((12, 3.8), DOTS_AN_INCH, layout="constrained")
    sizes, choice = [outcome.robots for outcome in outcomes], enough(outcomes)
    panels = {
        "Throughput, orders an hour": {"delivered": [outcome.report.throughput for outcome in outcomes]},
        "Mean wait from release, s": {
            "to the drop": [outcome.report.mean_service_time for outcome in outcomes],
            "to the pick": [outcome.pickup_wait for outcome in outcomes],
        },
        "Robots' time, %": {
            "with a load": [100 * outcome.report.loaded_share for outcome in outcomes],
            "held up by others": [100 * outcome.held_up for outcome in outcomes],
        },
    }
    for number, (title, curves) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), number, title=title, xlabel="Robots")
        for label, values in curves.items():
            axes.plot(sizes, values, "o-", label=label)
        if choice:
            axes.axvline(choice.robots, color="grey", linestyle=":", label="enough")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        axes.legend(frameon=False)
    figure.savefig(file, format="png")


def draw_heat_map(scenario: Scenario, outcome: Outcome, file: Path) -> None:
    figure, axes = site_figure(scenario.site)
    if outcome.hold_ups:
        squares = np.array(list(outcome.hold_ups))
        low, high = squares.min(axis=0), squares.max(axis=0) + 1
        seconds = np.full((high - low)[::-1], np.nan)
        seconds[*(squares - low).T[::-1]] = TICK * np.array(list(outcome.hold_ups.values()))
        edges = (SQUARE * (np.arange(first, last + 1) - 0.5) for first, last in zip(low, high, strict=True))
        heat = axes.pcolormesh(*edges, seconds, cmap="YlOrRd", vmin=0, zorder=1.5)
        figure.colorbar(
            heat, shrink=0.5, label=f"s that robots stood waiting for each other, of a fleet of {outcome.robots}"
        )
    else:
        axes.set_xlabel("m; no robot had to wait for another")
    save(figure, file)
