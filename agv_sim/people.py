"""People who walk along lanes and across them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Point, Pose, bearing
from agv_core.vehicle import Vehicle
from agv_nav.footprint import gap_to_body, seen_from
from agv_nav.raycast import RayCaster
from agv_sim.bodies import YAW, X, Y

RADIUS = 0.25  # m
PACE = 1.2  # m/s
ELBOW_ROOM = 0.15  # m that a person keeps from a robot
PATIENCE = 1.5  # s that a person waits for the way to clear, before stepping aside and going another way
CROSSING_SHARE = 0.5  # of walks that stop on the way to cross the lane
CROSSING_REACH = 2.0  # m to either side, walls allowing
NEAR_ENDS = 4
AHEAD = np.array([[1.0, 0.0]])
SIDEWAYS = np.array([[0.0, 1.0], [0.0, -1.0]])


@dataclass(slots=True)
class Person:
    position: Point
    route: list[Point]  # ends where a lane does
    waited: float = 0.0


class Crowd:
    def __init__(
        self, lanes: Sequence[tuple[Point, Point]], walls: RayCaster, vehicle: Vehicle, rng: np.random.Generator
    ) -> None:
        self.people: list[Person] = []
        self._lanes, self._walls, self._rng = lanes, walls, rng
        self._robot = vehicle.length / 2, vehicle.width / 2
        self._neighbours: dict[Point, list[Point]] = defaultdict(list)
        for start, end in lanes:
            self._neighbours[start].append(end)
            self._neighbours[end].append(start)

    def add(self, bodies: Floats, obstacles: Floats) -> None:
        """One more person, somewhere on a lane, and as clear of the robots as a few tries can find."""
        for _ in range(100):
            start, end = self._lanes[int(self._rng.integers(len(self._lanes)))]
            position = _between(start, end, self._rng.random())
            if _room(*position, bodies, *self._robot, obstacles) > ELBOW_ROOM:
                break
        self.people.append(Person(position, [end]))

    def walk(self, dt: float, bodies: Floats, obstacles: Floats) -> None:
        for person in self.people:
            distance = math.dist(person.position, person.route[0])
            arrives = distance <= PACE * dt
            step = person.route[0] if arrives else _between(person.position, person.route[0], PACE * dt / distance)
            room = _room(*step, bodies, *self._robot, obstacles)
            if room < ELBOW_ROOM and room < _room(*person.position, bodies, *self._robot, obstacles):
                person.waited += dt
                if person.waited > PATIENCE:
                    person.route, person.waited = self._way_round(person, bodies, obstacles), 0.0
                continue
            person.position, person.waited = step, 0.0
            if arrives:
                person.route = person.route[1:] or self._next_walk(step)

    def _way_round(self, person: Person, bodies: Floats, obstacles: Floats) -> list[Point]:
        """To a roomy spot close by, and on to one of the nearest lane ends in sight of it."""
        facing = Pose(*person.position, self._rng.uniform(-math.pi, math.pi))
        aside = max(self._sides(facing), key=lambda side: _room(side[0], side[1], bodies, *self._robot, obstacles))
        ends = sorted(self._neighbours, key=lambda end: math.dist(aside, end))[:NEAR_ENDS]
        in_sight = [end for end in ends if is_in_sight(self._walls, aside, end)]
        return [aside, in_sight[self._rng.integers(len(in_sight))]] if in_sight else person.route

    def _sides(self, pose: Pose) -> list[Point]:
        room = self._walls.cast(pose, SIDEWAYS, CROSSING_REACH + 2 * RADIUS)
        left, right = np.clip(room - 2 * RADIUS, 0, CROSSING_REACH).tolist()
        return [pose.compose(Pose(0.0, aside)).point for aside in (left, -right)]

    def _next_walk(self, start: Point) -> list[Point]:
        end = self._neighbours[start][self._rng.integers(len(self._neighbours[start]))]
        if self._rng.random() > CROSSING_SHARE:
            return [end]
        crossing = Pose(*_between(start, end, self._rng.random()), bearing(start, end))
        return [crossing.point, *self._sides(crossing), crossing.point, end]


def is_in_sight(walls: RayCaster, start: Point, end: Point) -> bool:
    distance = math.dist(start, end)
    return bool(walls.cast(Pose(*start, bearing(start, end)), AHEAD, distance)[0] > distance)


def _between(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


@kernel
def _room(x: float, y: float, bodies: Floats, half_length: float, half_width: float, obstacles: Floats) -> float:
    """A person's gap to the nearest obstacle or robot. Nobody minds how fast a robot comes."""
    room = math.inf
    for obstacle in obstacles:
        room = min(room, math.hypot(x - obstacle[0], y - obstacle[1]) - obstacle[2])
    for body in bodies:
        ahead, left = seen_from(x - body[X], y - body[Y], math.cos(body[YAW]), math.sin(body[YAW]))
        room = min(room, gap_to_body(ahead, left, half_length, half_width))
    return room - RADIUS
