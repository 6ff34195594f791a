"""A fleet, as the console's own peer hears it. The shell steps that peer, between `prepare` and `announce`."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from agv_fleet.console.counter import OrderCounter
from agv_fleet.console.event_log import EventLog
from agv_fleet.console.source import Listing
from agv_fleet.console.statistics import Statistics
from agv_fleet.console.trails import Trails
from agv_fleet.console.views import Json
from agv_fleet.console.views.alerts import console_alerts, fleet_alerts, hearing_alerts
from agv_fleet.console.views.commands import command_views
from agv_fleet.console.views.orders import order_view, service_time, why
from agv_fleet.console.views.robots import AT_WORK, GONE, robot_views, roster
from agv_fleet.console.views.scene import scene_view
from agv_swarm.orders.entry import Entry, Stage
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap

REVIEW_PERIOD = 1.0  # s
LISTENING = 5.0  # s after a start, in which it is no surprise to have heard nobody
LINKS_WANTED_FOR = 30.0  # s after a client last asked for them
TOLD_OF_A_ROBOT = ("state", "mode", "order", "localisation", "level", "trouble")


class Live:
    def __init__(self, peer: BasePeer, roadmap: Roadmap, now: float, epoch: float = 0.0) -> None:
        """`epoch` is the time to show when the peer's clock reads zero."""
        self.peer = peer
        self.now = self._started_at = now
        self.events = EventLog()
        self.statistics = Statistics()
        self.counter = OrderCounter(peer)
        self.alerts: dict[str, Json] = {}
        self.key_problem: str | None = None  # with the key file, which only the shell reads
        self.is_wanted = asyncio.Event()  # a request waits for the peer's next step
        self._epoch = epoch
        self._commits: list[asyncio.Future[None]] = []
        self._changed: list[Entry] = []
        self._undelivered = {*peer.orders.unfinished, *peer.orders.attention}
        self._told: dict[tuple[str, str], Any] = {}
        self._review_at = self._links_until = -math.inf
        peer.orders.watchers.append(self._changed.append)
        self.take_up(roadmap)

    def take_up(self, roadmap: Roadmap) -> None:
        self.roadmap = roadmap
        self.trails = Trails(self.peer, roadmap)

    def prepare(self, now: float) -> None:
        self.now = now
        self.is_wanted.clear()
        self.counter.intake.step(now)
        if now < self._links_until:
            self.peer.survey.ask(now)

    def announce(self) -> None:
        """Call once the peer's writes are on disk, or have failed."""
        for commit in self._commits:
            if not commit.done():
                commit.set_result(None)
        self._commits.clear()
        if not self.peer.orders.fault:
            self.counter.intake.announce()
            self._tell_of_orders()
        if self.now >= self._review_at:
            self._review_at = self.now + REVIEW_PERIOD
            self._review()

    async def commit(self) -> None:
        """Wait until what has been done to the peer is on disk."""
        self._commits.append(future := asyncio.get_running_loop().create_future())
        self.is_wanted.set()
        await future

    @property
    def time(self) -> float:
        return round(self._epoch + self.now, 3)

    def robots(self) -> list[Json]:
        return robot_views(self.peer, self.now)

    def listings(self) -> Iterable[Listing]:
        return (Listing.of(it.serial, name, it.stage.name.lower()) for name, it in self.peer.orders.entries.items())

    def order(self, name: str, explained: bool = False) -> Json | None:
        book = self.peer.orders
        if entry := book.entries.get(name):
            reason = {"why": why(entry, self.peer, self.roadmap, self.trails.barriers, self.now)} if explained else {}
            return order_view(entry, book.age(name)) | reason
        stage = book.stage_of(name)
        return None if stage is None else {"id": name, "state": stage.name.lower(), "compacted": True}

    def scene(self) -> Json:
        return {"time": self.time, **scene_view(self.peer, self.roadmap, self.trails.closures.closed, self.now)}

    def links(self) -> list[Json]:
        self._links_until = self.now + LINKS_WANTED_FOR
        return [link._asdict() for link in self.peer.survey.links(self.now)]

    def _tell_of_orders(self) -> None:
        book = self.peer.orders
        for entry in self._changed:
            name = entry.order.id
            self.events.add("order", self.time, order_view(entry, book.age(name) if name in book.entries else 0.0))
            if not entry.stage.is_final:
                self._undelivered.add(name)
            elif name in self._undelivered:  # and not one from before, which this console is catching up on
                self._undelivered.remove(name)
                if entry.stage is Stage.DELIVERED:
                    self.statistics.note_delivery(service_time(entry))
        self._changed.clear()

    def _review(self) -> None:
        robots, commands = self.robots(), command_views(self.peer)
        states = Counter(robot["state"] for robot in robots)
        busy, gone = (sum(states[state] for state in group) for group in (AT_WORK, GONE))
        self.statistics.note_robots(self.time, busy, len(robots) - gone)
        self.trails.step(self.now, roster(self.peer))
        for robot in robots:
            self._tell("robot", robot["name"], [robot[field] for field in TOLD_OF_A_ROBOT], robot)
        for key, command in commands.items():
            self._tell("command", key, command, command)
        alerts = [
            *console_alerts(self.peer, self.key_problem),
            *fleet_alerts(self.peer, self.roadmap, self.trails, robots),
        ]
        if self.now - self._started_at > LISTENING:
            alerts += hearing_alerts(self.peer, self.roadmap, robots, self.now)
        self._revise_alerts(alert._asdict() for alert in sorted(alerts, key=lambda alert: alert.severity))

    def _tell(self, kind: str, subject: str, gist: object, view: Json) -> None:
        if self._told.get((kind, subject)) != gist:
            self._told[kind, subject] = gist
            self.events.add(kind, self.time, view)

    def _revise_alerts(self, found: Iterable[Json]) -> None:
        before, self.alerts = self.alerts, {alert["id"]: alert for alert in found}
        for kind, these, those in (("alert_cleared", before, self.alerts), ("alert", self.alerts, before)):
            for alert in (alert for name, alert in these.items() if name not in those):
                self.events.add(kind, self.time, alert)
