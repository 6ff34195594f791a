"""How the robots' bodies move, and how near they come. A body is a row of (x, y, yaw, speed, turn rate)."""

import math

from agv_core.compiled import kernel
from agv_core.geometry import Floats
from agv_nav.footprint import gap_to_body, seen_from

X, Y, YAW, SPEED, TURN_RATE = range(5)
LONGEST_STEP = 0.02  # s


@kernel
def drive(bodies: Floats, commands: Floats, limits: Floats, dt: float) -> None:
    """Move every body on by `dt`, as near to its command as its limits let it come."""
    steps = max(math.ceil(dt / LONGEST_STEP - 1e-9), 1)
    step = dt / steps
    for i in range(len(bodies)):
        body = bodies[i]
        max_speed, accel, decel, max_turn_rate, turn_accel = limits[i]
        wanted_speed = _towards(0.0, commands[i, 0], max_speed)
        wanted_turn_rate = _towards(0.0, commands[i, 1], max_turn_rate)
        for _ in range(steps):
            goal = wanted_speed if wanted_speed * body[SPEED] >= 0 else 0.0  # it halts before it reverses
            speed = _towards(body[SPEED], goal, (accel if abs(goal) > abs(body[SPEED]) else decel) * step)
            turn_rate = _towards(body[TURN_RATE], wanted_turn_rate, turn_accel * step)
            travel, turn = (body[SPEED] + speed) / 2 * step, (body[TURN_RATE] + turn_rate) / 2 * step
            body[X] += travel * math.cos(body[YAW] + turn / 2)
            body[Y] += travel * math.sin(body[YAW] + turn / 2)
            body[YAW] += turn
            body[SPEED], body[TURN_RATE] = speed, turn_rate
        if abs(body[YAW]) > math.pi:
            body[YAW] = (body[YAW] + math.pi) % math.tau - math.pi


@kernel
def least_gap(bodies: Floats, halves: Floats, least: float) -> float:
    """The smallest gap between any two bodies, or `least` if none is smaller. Halves are of length and width."""
    diameter = 2 * math.hypot(halves[:, 0].max(), halves[:, 1].max()) if len(bodies) else 0.0
    for i in range(len(bodies)):
        for j in range(i):
            if (bodies[i, X] - bodies[j, X]) ** 2 + (bodies[i, Y] - bodies[j, Y]) ** 2 < (least + diameter) ** 2:
                least = min(least, _corner_gap(bodies[i], halves[i], bodies[j], halves[j]))
                least = min(least, _corner_gap(bodies[j], halves[j], bodies[i], halves[i]))
    return least


@kernel
def _corner_gap(body: Floats, half: Floats, other: Floats, other_half: Floats) -> float:
    """From the nearest of the other's corners to the body."""
    x, y = seen_from(other[X] - body[X], other[Y] - body[Y], math.cos(body[YAW]), math.sin(body[YAW]))
    cos, sin = math.cos(body[YAW] - other[YAW]), math.sin(body[YAW] - other[YAW])
    gap = math.inf
    for along in (-other_half[0], other_half[0]):
        for across in (-other_half[1], other_half[1]):
            dx, dy = seen_from(along, across, cos, sin)
            gap = min(gap, gap_to_body(x + dx, y + dy, half[0], half[1]))
    return gap


@kernel
def _towards(value: float, goal: float, most: float) -> float:
    return min(max(goal, value - most), value + most)
