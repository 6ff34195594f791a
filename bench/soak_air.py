"""A radio that loses, in bursts too, delays, repeats and splits, differently from one spell to the next."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count, product
from random import Random


class Air:
    def __init__(self, names: Sequence[str], rng: Random) -> None:
        self._names, self._rng = names, rng
        self._in_flight: list[tuple[float, int, str, bytes]] = []
        self._numbers = count()
        self.clear()

    def clear(self) -> None:
        self._links = set(product(self._names, repeat=2))
        self._faded: set[tuple[str, str]] = set()
        self._loss = self._fading = self._longest_delay = self._repeats = 0.0

    def change(self) -> None:
        rng = self._rng
        self.clear()
        self._loss = rng.choice((0.0, 0.2, 0.5, 0.5, 1.0))
        self._longest_delay, self._repeats = rng.choice((0.0, 0.3, 2.0)), rng.choice((0.0, 0.3))
        self._fading = rng.choice((0.0, 0.0, 0.05))
        side = {name: rng.random() < 0.5 for name in self._names}
        match rng.choice(("whole", "split", "one way", "patchy")):
            case "split":
                self._links = {(one, other) for one, other in self._links if side[one] == side[other]}
            case "one way":
                self._links = {(one, other) for one, other in self._links if side[one] <= side[other]}
            case "patchy":
                self._links = {link for link in sorted(self._links) if rng.random() < 0.6}

    def send(self, now: float, sender: str, frames: Sequence[bytes]) -> None:
        rng = self._rng
        for frame, receiver in product(frames, self._names):
            link = sender, receiver
            if self._fading and rng.random() < self._fading * (3 if link in self._faded else 1):
                self._faded ^= {link}
            if receiver != sender and link in self._links and link not in self._faded and rng.random() >= self._loss:
                for _ in range(1 + (rng.random() < self._repeats)):
                    due = now + self._longest_delay * rng.random() ** 3
                    heapq.heappush(self._in_flight, (due, next(self._numbers), receiver, frame))

    def arrivals(self, now: float) -> Iterator[tuple[str, bytes]]:
        while self._in_flight and self._in_flight[0][0] < now:
            yield heapq.heappop(self._in_flight)[2:]
