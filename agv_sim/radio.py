"""A broadcast radio with range, loss and delay. It carries the peers' real frames."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random

from scipy.spatial import cKDTree

from agv_core.geometry import Point
from agv_sim.scenario import RadioModel


class Radio:
    def __init__(self, model: RadioModel, rng: Random) -> None:
        self.partitions: Sequence[Collection[str]] = ()  # each is cut off from all the peers outside it
        self.frames_sent: Counter[str] = Counter()
        self.bytes_sent: Counter[str] = Counter()
        self._model = model
        self._rng = rng
        self._in_flight: deque[tuple[float, list[str], bytes]] = deque()

    def broadcast(self, now: float, frames: Mapping[str, Sequence[bytes]], positions: Mapping[str, Point]) -> None:
        """Send each peer's frames to those in range. `positions` has every peer that is switched on."""
        if not frames:
            return
        names, loss, draw = list(positions), self._model.loss, self._rng.random
        tree = cKDTree(list(positions.values()))
        in_range = tree.query_ball_point(
            [positions[sender] for sender in frames], self._model.range, return_sorted=True
        )
        for (sender, sent), indices in zip(frames.items(), in_range, strict=True):
            listeners = [name for index in indices if (name := names[index]) != sender]
            for side in self.partitions:
                listeners = [name for name in listeners if (name in side) == (sender in side)]
            for frame in sent:
                self._in_flight.append((now + self._model.delay, [name for name in listeners if draw() >= loss], frame))
                self.frames_sent[sender] += 1
                self.bytes_sent[sender] += len(frame)

    def arrivals(self, now: float) -> Iterator[tuple[list[str], bytes]]:
        """Each frame that is due, and who receives it."""
        while self._in_flight and self._in_flight[0][0] <= now + 1e-9:
            yield self._in_flight.popleft()[1:]
