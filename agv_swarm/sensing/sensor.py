"""A presence sensor. Its detector is always on, and wakes the radio when somebody comes.

Otherwise the radio listens for one tick in fifteen. A robot that approaches hails at every tick, so that one is heard.
"""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from agv_comms.mesh import TELLINGS
from agv_comms.neighbours import short_id
from agv_comms.store import Writes
from agv_comms.survey import Post
from agv_core.geometry import Point
from agv_swarm.sensing.leaf import Leaf
from agv_swarm.topics import Topic

KIND = "sensor"
RADIUS = 4.0  # m, by default
MAX_RADIUS = 20.0
HOLD = 1.0  # s for which a place stays occupied after the detector last fired


class Sighting(NamedTuple):
    x: int  # mm
    y: int
    radius: int
    is_occupied: bool


class Sensor(Leaf):
    def __init__(
        self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, at: Point, radius: float = RADIUS
    ) -> None:
        """It watches the disc of this radius round `at`."""
        super().__init__(name, key, disk, rng, Post.at(KIND, at, radius))
        self.is_occupied = False
        self._detected_at = -math.inf
        self._tellings = 0  # still owed
        self.mesh.subscribe(Topic.HAIL, tuple[int, ...], self._hear_hail)

    def step(self, now: float, detects: bool) -> tuple[list[bytes], Writes]:
        """Call ten times a second. Commit the writes, and then send the frames."""
        if detects:
            self._detected_at = now
        was_occupied, self.is_occupied = self.is_occupied, now - self._detected_at < HOLD
        if self.is_occupied != was_occupied:
            self._tellings = TELLINGS if self.is_occupied else 1
        if self._tellings or (self.is_occupied and self._is_sampling):
            self._tellings = max(self._tellings - 1, 0)
            post = self._post
            self.mesh.send(Topic.SIGHTING, Sighting(post.x, post.y, post.radius, self.is_occupied))
        return self._flush(now, "occupied" if self.is_occupied else "clear")

    def _hear_hail(self, now: float, robot: int, sensors: tuple[int, ...]) -> None:
        if short_id(self.identity.id) in sensors:
            self._tellings = max(self._tellings, 1)
