"""A planar scanner that sees walls, robots and discs."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from agv_core.compiled import kernel
from agv_core.geometry import Floats, Pose
from agv_nav.footprint import seen_from
from agv_nav.raycast import RayCaster
from agv_sim.bodies import YAW, X, Y


@dataclass(frozen=True)
class Lidar:
    beams: int = 360
    first_angle: float = -math.pi
    angle_step: float = math.tau / 360
    min_range: float = 0.05  # m
    max_range: float = 25.0  # m
    noise: float = 0.01  # m, standard deviation
    mount: Pose = field(default_factory=Pose)

    @cached_property
    def directions(self) -> Floats:
        angles = self.first_angle + self.angle_step * np.arange(self.beams)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def ranges(self, walls: RayCaster, bodies: Floats, row: int, halves: Floats, discs: Floats) -> Floats:
        """The exact ranges seen from the body in this row. Discs are rows of (x, y, radius)."""
        pose = Pose(*bodies[row, :3].tolist()).compose(self.mount)
        ranges = walls.cast(pose, self.directions, float(self.max_range))
        _occlude(ranges, self.directions, self.first_angle, self.angle_step, *pose, bodies, row, halves, discs)
        return ranges


@kernel
def _occlude(
    ranges: Floats,
    directions: Floats,
    first_angle: float,
    angle_step: float,
    x: float,
    y: float,
    yaw: float,
    bodies: Floats,
    own_row: int,
    halves: Floats,
    discs: Floats,
) -> None:
    """Shorten the beams that meet another body or a disc."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    for disc in discs:
        ahead, left = seen_from(disc[0] - x, disc[1] - y, cos, sin)
        for beam in _beams_towards(ahead, left, disc[2], first_angle, angle_step, len(ranges)):
            ranges[beam] = min(ranges[beam], _to_disc(ahead, left, disc[2], directions[beam, 0], directions[beam, 1]))
    for row, body in enumerate(bodies):
        if row == own_row:
            continue
        half_length, half_width = halves[row]
        radius = math.hypot(half_length, half_width)
        ahead, left = seen_from(body[X] - x, body[Y] - y, cos, sin)
        body_cos, body_sin = math.cos(body[YAW] - yaw), math.sin(body[YAW] - yaw)
        from_x, from_y = seen_from(-ahead, -left, body_cos, body_sin)
        for beam in _beams_towards(ahead, left, radius, first_angle, angle_step, len(ranges)):
            dx, dy = seen_from(directions[beam, 0], directions[beam, 1], body_cos, body_sin)
            ranges[beam] = min(ranges[beam], _to_box(from_x, from_y, dx, dy, half_length, half_width))


@kernel
def _beams_towards(x: float, y: float, radius: float, first_angle: float, angle_step: float, beams: int) -> list[int]:
    """The beams that may meet a circle."""
    distance = math.hypot(x, y)
    spread = math.asin(radius / distance) if distance > radius else math.pi
    middle = (math.atan2(y, x) - first_angle) % math.tau
    return [
        beam
        for turn in (-math.tau, 0.0, math.tau)
        for beam in range(
            max(math.ceil((middle + turn - spread) / angle_step), 0),
            min(math.floor((middle + turn + spread) / angle_step) + 1, beams),
        )
    ]


@kernel
def _to_disc(x: float, y: float, radius: float, dx: float, dy: float) -> float:
    along, aside = seen_from(x, y, dx, dy)
    if abs(aside) > radius:
        return math.inf
    half_chord = math.sqrt(radius * radius - aside * aside)
    return max(along - half_chord, 0.0) if along + half_chord > 0 else math.inf


@kernel
def _to_box(x: float, y: float, dx: float, dy: float, half_length: float, half_width: float) -> float:
    """From a point to a box centred on the origin, by the slab method."""
    x_side, y_side = math.copysign(half_length, dx), math.copysign(half_width, dy)
    enters = max((-x_side - x) / dx, (-y_side - y) / dy, 0.0)
    leaves = min((x_side - x) / dx, (y_side - y) / dy)
    return enters if enters <= leaves else math.inf
