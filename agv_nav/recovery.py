"""What the robot does on meeting something that its range sensors missed."""

import math

import numpy as np

from agv_core.geometry import Floats, Pose, Twist
from agv_core.ports import Level
from agv_core.vehicle import Vehicle
from agv_nav.motion import STILL

TRIES = 5  # escapes in one place, before the robot calls for help
ELSEWHERE = 2.5  # vehicle lengths from the first contact, at which the count starts again
BACK_OFF = 0.6  # vehicle lengths
TURN_AWAY = 0.5  # rad
SPEED = 0.2  # m/s
STALL_CURRENT = 0.8  # of the motors' limit
STALL_TIME = 0.3  # s
STALL_SPEED = 0.02  # m/s
SKIN = 0.02  # m outside the body, where what it hit is marked


class Recovery:
    """Halt, mark what was hit, back off the way that it came, and turn away if there is no lane to keep to."""

    def __init__(self, vehicle: Vehicle, rng: np.random.Generator | None) -> None:
        self.level = Level.NORMAL  # of the escape under way
        self.stuck = False
        self._vehicle, self._rng = vehicle, rng
        self._motion = STILL  # the latest command of the robot's own work that moved it
        self._moves: list[tuple[Twist, float]] | None = None  # each with its seconds left; None until it has halted
        self._first_contact, self._tries = Pose(), 0
        self._straining_since = math.inf

    def on_command(self, command: Twist) -> None:
        if command != STILL:
            self._motion = command

    def on_current(self, current: float, twist: Twist, now: float) -> None:
        if current < STALL_CURRENT or self._corner_speed(twist) > STALL_SPEED:
            self._straining_since = math.inf
            return
        self._straining_since = min(self._straining_since, now)
        if now - self._straining_since >= STALL_TIME:
            self.on_contact(Level.STALL)

    def on_contact(self, level: Level) -> None:
        if self.level is Level.NORMAL and self._motion != STILL and not self.stuck:
            self.level, self._moves = level, None

    def resume(self) -> None:
        self.level, self.stuck, self._tries, self._motion = Level.NORMAL, False, 0, STILL

    @property
    def halting(self) -> bool:
        return self.level is not Level.NORMAL and self._moves is None

    def begin(self, pose: Pose, room_behind: float) -> Floats:
        """Plan the escape, from a standstill. Returns where the obstacle must be, in the robot's frame."""
        if not self._tries or math.dist(pose.point, self._first_contact.point) > ELSEWHERE * self._vehicle.length:
            self._first_contact, self._tries = pose, 0
        self._tries += 1
        self.stuck = self._tries > TRIES
        self._moves = self._escape(room_behind)
        return self._leading_edge()

    def step(self, period: float) -> Twist:
        if not self._moves:
            # Until the robot's own work moves it again, a bumper that is still pressed is the same contact.
            self.level, self._motion = Level.NORMAL, STILL
            return STILL
        twist, left = self._moves[0]
        self._moves[:1] = [(twist, left - period)] if left >= 2 * period else []
        return twist if left >= period else STILL

    def _escape(self, room_behind: float) -> list[tuple[Twist, float]]:
        scale = -SPEED / self._corner_speed(self._motion)
        back = Twist(self._motion.speed * scale, self._motion.turn_rate * scale)
        distance, turn = BACK_OFF * self._vehicle.length, math.copysign(TURN_AWAY, self._motion.turn_rate or -1.0)
        if room_behind < math.inf:
            return [(Twist(back.speed, 0.0), min(distance, room_behind) / SPEED)]
        if self.level is Level.SPIN and self._rng:
            distance, turn = distance * self._rng.uniform(1, 2), self._rng.uniform(-2, 2) * TURN_AWAY
        turn_rate = min(2 * SPEED / self._vehicle.radius, self._vehicle.max_turn_rate)
        return [(back, distance / SPEED), (Twist(0.0, math.copysign(turn_rate, turn)), abs(turn) / turn_rate)]

    def _leading_edge(self) -> Floats:
        """The part of the outline that was moving outwards fastest."""
        half = np.array([self._vehicle.length, self._vehicle.width]) / 2
        normals = np.repeat([[1.0, 0], [-1, 0], [0, 1], [0, -1]], 13, axis=0)
        outline = half * (normals + np.tile(np.linspace(-1, 1, 13), 4)[:, None] * normals[:, ::-1])
        speed, turn_rate = self._motion
        outwards = normals[:, 0] * (speed - turn_rate * outline[:, 1]) + normals[:, 1] * turn_rate * outline[:, 0]
        return (outline + SKIN * normals)[outwards > 0.4 * outwards.max()]

    def _corner_speed(self, twist: Twist) -> float:
        return abs(twist.speed) + abs(twist.turn_rate) * self._vehicle.radius
