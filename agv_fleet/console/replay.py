"""A trace, shown as if it were a fleet. It holds the ground truth, and nothing of what the robots thought."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from time import monotonic

from agv_core.geometry import Pose
from agv_fleet.console.event_log import EventLog
from agv_fleet.console.recording import Happening, Recording
from agv_fleet.console.source import Listing
from agv_fleet.console.statistics import PERIOD, Statistics
from agv_fleet.console.views import Json
from agv_fleet.console.views.robots import natural
from agv_sim.scenario import Scenario
from agv_swarm.orders.entry import Stage

STATES = {"pick": "carried", "drop": "delivered", "attention": "attention"}
EVENTS = {"pick": "lifted", "drop": "delivered", "attention": "attention"}


class Replay:
    def __init__(self, scenario: Scenario, recording: Recording) -> None:
        self.roadmap = scenario.roadmap
        self.events = EventLog()
        self.statistics = Statistics()
        self._recording = recording
        self._releases = {release.order.id: release for release in scenario.orders}
        self._of_order, self._of_robot = (
            defaultdict[str, list[Happening]](list),
            defaultdict[str, list[Happening]](list),
        )
        for happening in recording.happenings:
            self._of_order[happening.order].append(happening)
            self._of_robot[happening.robot or ""].append(happening)
        self._position, self._speed, self._played_at = 0.0, 1.0, monotonic()
        self._gather_statistics()

    @property
    def time(self) -> float:
        return round(min(self._position + self._speed * (monotonic() - self._played_at), self._recording.duration), 3)

    def play(self, time: float | None = None, speed: float | None = None) -> None:
        self._position, self._played_at = self.time if time is None else time, monotonic()
        self._speed = self._speed if speed is None else speed
        if time is not None:
            self.events.add("reset", self.time, {})

    def view(self) -> Json:
        people = self._recording.at(self.time).people
        return {"time": self.time, "speed": self._speed, "duration": self._recording.duration, "people": people}

    def robots(self) -> list[Json]:
        time = self.time
        poses = self._recording.at(time).robots
        return [self._robot(name, poses[name], time) for name in sorted(poses, key=natural)]

    def listings(self) -> Iterable[Listing]:
        time = self.time
        released = (name for name, release in self._releases.items() if release.time <= time)
        return (Listing.of(serial, name, self._state(name, time)) for serial, name in enumerate(released))

    def order(self, name: str, explained: bool = False) -> Json | None:
        release, time = self._releases.get(name), self.time
        if release is None or release.time > time:
            return None
        past = _until(self._of_order[name], time)
        later = [
            {"event": EVENTS[it.kind], "at": round(it.time - release.time, 1), "detail": it.robot or ""} for it in past
        ]
        return release.order._asdict() | {
            "state": self._state(name, time),
            "compacted": False,
            "robot": past[0].robot if past else None,
            "age": round(time - release.time, 1),
            "cancelling": None,
            "conflict": None,
            "history": [{"event": "given", "at": 0.0, "detail": ""}, *later],
        }

    def scene(self) -> Json:
        listings = list(self.listings())
        return {
            "time": self.time,
            "site": self.roadmap.digest,
            "robots": self.robots(),
            "loads": Counter(self._releases[it.id].order.pickup for it in listings if it.state == "open"),
            "orders": {stage.name.lower(): 0 for stage in Stage} | Counter(it.state for it in listings),
            "plans": {},
            "closed": [],
            "blocked": [],
            "posts": [],
            "alarm": False,
        }

    def _state(self, order: str, time: float) -> str:
        past = _until(self._of_order[order], time)
        return STATES[past[-1].kind] if past else "open"

    def _errand(self, robot: str, time: float) -> tuple[str, str | None]:
        """A robot counts as fetching the load that it picks next, from when that order is released."""
        happenings = self._of_robot[robot]
        done = len(past := _until(happenings, time))
        if past and past[-1].kind == "pick":
            return "delivering", past[-1].order
        release = self._releases.get(happenings[done].order) if done < len(happenings) else None
        return ("fetching", release.order.id) if release and release.time <= time else ("idle", None)

    def _robot(self, name: str, pose: Pose, time: float) -> Json:
        state, order = self._errand(name, time)
        seen = {"name": name, "state": state, "pose": pose._asdict(), "order": order, "loaded": state == "delivering"}
        unknown: Json = {"charge": None, "waits_for": [], "trouble": None}
        return seen | unknown | {"mode": "working", "localisation": "good", "level": "normal", "age": 0.0}

    def _gather_statistics(self) -> None:
        robots = self._recording.at(0.0).robots
        drops = [it for it in reversed(self._recording.happenings) if it.kind == "drop" and it.order in self._releases]
        for step in range(math.floor(self._recording.duration / PERIOD) + 1):
            while drops and drops[-1].time <= step * PERIOD:
                drop = drops.pop()
                self.statistics.note_delivery(drop.time - self._releases[drop.order].time)
            busy = sum(self._errand(robot, step * PERIOD)[0] != "idle" for robot in robots)
            self.statistics.note_robots(step * PERIOD, busy, len(robots))


def _until(happenings: list[Happening], time: float) -> list[Happening]:
    return happenings[: bisect_right(happenings, time, key=lambda happening: happening.time)]
