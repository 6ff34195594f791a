"""Keeping score of a run from its ground truth, whatever simulates it."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agv_core.geometry import Point, Pose
from agv_core.ports import Action
from agv_sim.loads import Loads
from agv_sim.scenario import Release
from agv_sim.trace import Trace


@dataclass(frozen=True)
class Report:
    time: float  # s simulated
    orders: int
    service_times: Mapping[str, float]  # s from release to drop, for each order delivered
    attention: Mapping[str, str]  # and why
    loaded_share: float  # of the robots' time, carrying or handling
    empty_share: float  # of the robots' time, driving with no load
    closest_approach: float  # m between two robots' bodies
    frame_rate: float  # frames sent a second, by the average peer
    byte_rate: float
    lateness: Mapping[str, float] = field(default_factory=dict)  # s, or 0, for each one delivered that had a due time
    lowest_charge: float | None = None  # of any battery, at any time
    troubles: Mapping[str, str] = field(default_factory=dict)  # what robots said was wrong, near the end

    @property
    def delivered(self) -> int:
        return len(self.service_times)

    @property
    def unfinished(self) -> int:
        return self.orders - self.delivered - len(self.attention)

    @property
    def mean_service_time(self) -> float:
        """NaN if nothing was delivered."""
        return statistics.fmean(self.service_times.values()) if self.service_times else math.nan

    @property
    def throughput(self) -> float:
        """Orders an hour."""
        return 3600 * self.delivered / self.time if self.time else 0.0

    def __str__(self) -> str:
        return "\n".join(f"{label:<18}{value}" for label, value in self.lines())

    def lines(self) -> list[tuple[str, str]]:
        """Labels and values, for people."""
        lines = [("Orders delivered", f"{self.delivered} of {self.orders}, in {self.time:.0f} s")]
        lines += [("Needs attention", f"{order}: {why}") for order, why in self.attention.items()]
        if self.unfinished:
            lines.append(("Unfinished", f"{self.unfinished} when the run ended"))
            lines += [("In trouble", f"{robot}: {trouble}") for robot, trouble in self.troubles.items()]
        if times := sorted(self.service_times.values()):
            spread = f"median {statistics.median(times):.1f} s, longest {times[-1]:.1f} s"
            lines.append(("Service time", f"mean {self.mean_service_time:.1f} s, {spread}"))
            lines.append(("Throughput", f"{self.throughput:.0f} orders an hour"))
        if late := self.lateness.values():
            worst = f", and the worst {max(late):.0f} s late" if any(late) else ""
            lines.append(("On time", f"{sum(not seconds for seconds in late)} of {len(late)} with a due time{worst}"))
        if self.lowest_charge is not None:
            lines.append(("Lowest charge", f"{self.lowest_charge:.0%}"))
        lines.append(("Utilisation", f"{self.loaded_share:.0%} with a load, {self.empty_share:.0%} driving empty"))
        if self.closest_approach <= 0:
            lines.append(("Closest approach", "COLLISION: two robots touched"))
        elif self.closest_approach < math.inf:
            lines.append(("Closest approach", f"{self.closest_approach:.2f} m between two robots"))
        lines.append(("Radio traffic", f"{self.byte_rate / 1000:.2f} kB/s in {self.frame_rate:.1f} frames/s, a peer"))
        return lines


class Scorer:
    def __init__(self, loads: Loads, trace: Trace | None) -> None:
        self.service_times: dict[str, float] = {}
        self.attention: dict[str, str] = {}
        self.open: dict[str, float] = {}  # the release time of each order that has not been delivered
        self._due: dict[str, int] = {}
        self._loads = loads
        self._trace = trace
        self._handovers = 0
        self._now = 0.0
        self._poses: Mapping[str, Pose] = {}
        self._robot_time = self._loaded_time = self._empty_time = 0.0

    def release(self, release: Release) -> None:
        self.open[release.order.id] = release.time
        if release.order.due is not None:
            self._due[release.order.id] = release.order.due

    def observe(self, now: float, poses: Mapping[str, Pose], people: Sequence[Point]) -> None:
        """Call at least every 0.1 s."""
        elapsed = now - self._now
        for robot, pose in poses.items():
            self._robot_time += elapsed
            if self._loads.is_busy(robot):
                self._loaded_time += elapsed
            elif math.dist(pose, self._poses.get(robot, pose)) > 1e-4:
                self._empty_time += elapsed
        self._now, self._poses = now, poses
        if self._trace:
            self._trace.poses(now, poses, people)
        for handover in self._loads.handovers[self._handovers :]:
            self._handovers += 1
            if self._trace:
                self._trace.handover(handover)
            if handover.action is Action.DROP:
                self.service_times[handover.order] = handover.time - self.open.pop(handover.order)
                self.attention.pop(handover.order, None)

    def flag(self, order: str, why: str) -> None:
        """The fleet says that an order needs attention."""
        if order in self.open and order not in self.attention:
            self.attention[order] = why
            if self._trace:
                self._trace.attention(self._now, order)

    def report(self, orders: int, closest_approach: float, frames_a_peer: float, bytes_a_peer: float) -> Report:
        time, robot_time = max(self._now, 1e-9), max(self._robot_time, 1e-9)
        return Report(
            time=self._now,
            orders=orders,
            service_times=dict(self.service_times),
            attention=dict(self.attention),
            loaded_share=self._loaded_time / robot_time,
            empty_share=self._empty_time / robot_time,
            closest_approach=closest_approach,
            frame_rate=frames_a_peer / time,
            byte_rate=bytes_a_peer / time,
            lateness={
                order: max(self.service_times[order] - due, 0.0)
                for order, due in self._due.items()
                if order in self.service_times
            },
        )
