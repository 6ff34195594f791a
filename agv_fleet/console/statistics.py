"""Throughput, service time and utilisation over time."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import NamedTuple

from agv_fleet.console.views import Json

PERIOD = 5.0  # s between samples
KEPT = round(1.2 * 86_400 / PERIOD)
POINTS = 60
SMOOTHING = 0.2  # of the window


class Totals(NamedTuple):
    time: float
    delivered: int = 0
    service: float = 0.0  # s, of those orders together
    busy: float = 0.0  # s, of all robots together
    present: float = 0.0


class Statistics:
    def __init__(self) -> None:
        self.on_delivery: Callable[[float], None] = lambda service_time: None
        self._totals = Totals(0.0)
        self._samples: list[Totals] = []

    def note_delivery(self, service_time: float) -> None:
        totals = self._totals
        self._totals = totals._replace(delivered=totals.delivered + 1, service=totals.service + service_time)
        self.on_delivery(service_time)

    def note_robots(self, time: float, busy: int, present: int) -> None:
        totals = self._totals
        elapsed = time - totals.time if self._samples else 0.0
        self._totals = totals._replace(
            time=time, busy=totals.busy + busy * elapsed, present=totals.present + present * elapsed
        )
        if not self._samples or time >= self._samples[-1].time + PERIOD:
            self._samples.append(self._totals)
            del self._samples[:-KEPT]

    def series(self, until: float, window: float) -> list[Json]:
        samples = self._samples
        first = max(bisect_left(samples, until - window, key=_time), 1)
        last = bisect_right(samples, until, key=_time) - 1
        step = max(-((first - last - 1) // POINTS), 1)
        return [self._point(index, SMOOTHING * window) for index in reversed(range(last, first - 1, -step))]

    def _point(self, index: int, span: float) -> Json:
        end = self._samples[index]
        start = self._samples[min(bisect_left(self._samples, end.time - span, key=_time), index - 1)]
        seconds, delivered, service, busy, present = (b - a for a, b in zip(start, end, strict=True))
        return {
            "time": end.time,
            "throughput": round(3600 * delivered / seconds, 1),
            "service_time": round(service / delivered, 1) if delivered else None,
            "utilisation": round(busy / present, 3) if present else None,
        }


def _time(totals: Totals) -> float:
    return totals.time
