"""The Trickle timer of RFC 6206: talk often while peers disagree, and ever more rarely while they agree."""

import math
from random import Random

SHORTEST = 0.5  # s
LONGEST = 8.0  # s
REDUNDANCY = 2  # stay quiet after hearing this many peers say what we would


class Trickle:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._interval = SHORTEST / 2
        self._ends_at = -math.inf
        self._speak_at = math.inf
        self._agreements = 0

    def agree(self) -> None:
        self._agreements += 1

    def disagree(self, now: float) -> None:
        if self._interval > SHORTEST:
            self._begin(now, SHORTEST)

    def should_speak(self, now: float) -> bool:
        speak = False
        if now >= self._speak_at:
            speak, self._speak_at = self._agreements < REDUNDANCY, math.inf
        if now >= self._ends_at:
            self._begin(now, min(2 * self._interval, LONGEST))
        return speak

    def _begin(self, now: float, interval: float) -> None:
        self._interval, self._ends_at, self._agreements = interval, now + interval, 0
        self._speak_at = now + interval * self._rng.uniform(0.5, 1)
