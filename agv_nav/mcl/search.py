"""Global localisation: the search for a lost robot's pose, a share of the map with each scan."""

import math
from typing import NamedTuple

import numpy as np

from agv_core.geometry import Floats, Pose, wrap
from agv_nav.mcl.agreement import Agreement, outdoes
from agv_nav.mcl.field import SEARCH_BLUR, Field
from agv_nav.mcl.matching import match, thinned
from agv_nav.mcl.particles import misfits
from agv_nav.mcl.settings import MonteCarloSettings

SAMPLES = 20_000  # poses tried with each scan
DENSITY = 400  # poses tried for each square metre of floor, before the search may conclude
SAMPLED_BEAMS = 30
SHORTLIST = 16  # of each scan's samples that are refined, and of the places that are kept
SAME_PLACE = 1.5  # m within which a poorer fit is the same place, badly matched
SAME_HEADING = 0.3  # rad
RIVAL_FACTOR = 2.0
NEARBY = np.array([0.5, 0.5, 0.4])  # the spread of the first look, round the pose that was lost
LOOSE = np.eye(3)  # a prior that holds nothing back


class Place(NamedTuple):
    agreement: float
    pose: Pose


class Search:
    def __init__(self, field: Field, check: Agreement, settings: MonteCarloSettings, rng: np.random.Generator) -> None:
        self.places: list[Place] = []  # the best first
        self._field, self.check, self._settings, self._rng = field, check, settings, rng
        self._untried = DENSITY * len(field.free_cells) * field.resolution**2

    @property
    def complete(self) -> bool:
        """The whole map has been tried."""
        return self._untried <= 0

    def update(self, step: Pose, mount: Pose, points: Floats, hint: Pose | None) -> None:
        """Try more poses, anywhere and round the hint, against the places kept so far."""
        guesses = [place.pose.compose(step) for place in self.places]
        if hint is not None:
            guesses += [hint, *self._likeliest(hint + NEARBY * self._rng.standard_normal((SAMPLES // 10, 3)), points)]
        if len(self._field.free_cells):
            guesses += self._likeliest(self._anywhere(), points)
        self._untried -= SAMPLES
        self.places = _distinct([self._settle(guess, mount, points) for guess in guesses])

    def winner(self) -> Pose | None:
        """The one place that fits, if there is just one."""
        if not self.complete or not self.places:
            return None
        best, rival = self.places[0], self.places[1].agreement if len(self.places) > 1 else 0.0
        stands_out = best.agreement >= self._settings.found_above and outdoes(best.agreement, rival, RIVAL_FACTOR)
        return best.pose if stands_out else None

    def _anywhere(self) -> Floats:
        rows, columns = np.divmod(self._rng.choice(self._field.free_cells, SAMPLES), self._field.distances.shape[1])
        cell = self._field.resolution
        yaws = self._rng.uniform(-math.pi, math.pi, SAMPLES)
        return np.column_stack([(columns + 0.5) * cell, (rows + 0.5) * cell, yaws])

    def _likeliest(self, samples: Floats, points: Floats) -> list[Pose]:
        misfit = misfits(samples, thinned(points, SAMPLED_BEAMS), *self._field.searching)
        return [Pose(*row) for row in samples[np.argpartition(misfit, SHORTLIST)[:SHORTLIST]].tolist()]

    def _settle(self, guess: Pose, mount: Pose, points: Floats) -> Place:
        pose, _ = match(self._field, points, np.array(guess), LOOSE, 2 * SEARCH_BLUR)
        return Place(self.check.at(pose, mount, points), pose)


def same_place(one: Pose, other: Pose) -> bool:
    return math.dist(one.point, other.point) < SAME_PLACE and abs(wrap(one.yaw - other.yaw)) < SAME_HEADING


def _distinct(places: list[Place]) -> list[Place]:
    kept: list[Place] = []
    for place in sorted(places, reverse=True):
        if len(kept) < SHORTLIST and not any(same_place(place.pose, other.pose) for other in kept):
            kept.append(place)
    return kept
