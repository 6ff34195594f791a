"""A picture of a fuzzy rule base: its sets, and what the rules make of them."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from agv_nav.fuzzy.inference import Mamdani
from agv_nav.fuzzy.rules import RANGE, RuleBase

SAMPLES = 60


def draw_rules(base: RuleBase, file: Path) -> None:
    figure = Figure(figsize=(12, 6), layout="constrained")
    above, below = figure.subplots(2, 3)
    variables = (
        (base.distances, "distance, m", 0.0, RANGE),
        (base.speeds, "speed, of the top speed", 0.0, 1.0),
        (base.accelerations, "a wheel's acceleration, of the limit", -1.5, 1.5),
    )
    for axes, (sets, label, least, most) in zip(above, variables, strict=True):
        values = np.linspace(least, most, 10 * SAMPLES + 1)
        for name, shape in sets.items():
            axes.plot(values, np.interp(values, *np.transpose(shape)), label=name)
        axes.set(xlabel=label)
        axes.legend(fontsize=8)

    infer, distances, speeds = Mamdani(base).infer, np.linspace(0, RANGE, SAMPLES), np.linspace(0, 1, SAMPLES)
    in_front = np.array([[infer(RANGE, distance, RANGE, speed) for distance in distances] for speed in speeds])
    on_the_left = np.array([[infer(distance, RANGE, RANGE, speed) for distance in distances] for speed in speeds])
    surfaces = (
        (in_front.mean(axis=2), "acceleration", "in front"),
        (np.diff(in_front)[..., 0] / 2, "turn to the left", "in front"),
        (np.diff(on_the_left)[..., 0] / 2, "turn to the left", "on the left"),
    )
    for axes, (surface, title, where) in zip(below, surfaces, strict=True):
        mesh = axes.pcolormesh(distances, speeds, surface, cmap="RdBu", vmin=-1, vmax=1)
        axes.set(title=title, xlabel=f"distance {where}, m", ylabel="speed")
    figure.colorbar(mesh)
    figure.savefig(file, dpi=80, format="png")
