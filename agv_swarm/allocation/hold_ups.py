"""How much later than it reckons a robot should say that it will be free."""

import math

from agv_core.vehicle import Vehicle

USUAL_WAIT = 10.0  # s


class HoldUps:
    """A robot that has got nowhere for some time may be held up for as long again.

    Saying so lets others take the orders that would wait for it, behind a long queue or a jammed load handler.
    """

    def __init__(self, vehicle: Vehicle) -> None:
        self._usual = vehicle.handling_time + USUAL_WAIT
        self._stood_for = 0.0
        self._noted_at = math.inf
        self._progress: object = None

    @property
    def allowance(self) -> float:
        return max(self._stood_for - self._usual, 0.0)

    def note(self, now: float, progress: object, has_work: bool) -> None:
        """`progress` is anything that changes when the robot gets on."""
        elapsed, self._noted_at = max(now - self._noted_at, 0.0), now
        # With no work it fades and does not vanish, or a robot would take straight back the order that it has lost.
        stood_for = max(self._stood_for + (elapsed if has_work else -elapsed), 0.0)
        self._stood_for, self._progress = stood_for if progress == self._progress else 0.0, progress
