"""What the whole mesh looks like, for any peer that asks: its links, its fixed nodes, and who holds which key.

Peers describe themselves only while somebody asks, and a third as often as they take their turns. Fixed nodes do it
unasked, more rarely still.
"""

import math
from typing import NamedTuple

from agv_comms.frames import Care
from agv_comms.mesh import Mesh, Topic
from agv_comms.wire import WireError
from agv_core.geometry import Point

MAX_LINKS = 16  # the best of each peer's
TURNS_BETWEEN = 3
ASK_PERIOD = 5.0  # s
ASKED_FOR = 20.0  # s
HEARTBEAT = 20.0  # s at least between a fixed node's portraits, unless it is asked or has news
NEWS_PERIOD = 10.0  # s at least, when it has
MISSED = 3.5  # portraits, after which a peer is left out
TAIL = 0xFFFFFFFF  # of an id, which is enough to draw a link by


class Post(NamedTuple):
    """Where a fixed node is, and what it does there."""

    kind: str
    x: int  # mm
    y: int
    radius: int = 0  # that it watches
    state: str = ""

    @classmethod
    def at(cls, kind: str, point: Point, radius: float = 0.0) -> "Post":
        return cls(kind, round(1000 * point[0]), round(1000 * point[1]), round(1000 * radius))


class Portrait(NamedTuple):
    name: str
    keys: tuple[int, ...]  # fingerprints of the one in use, and of the next
    post: Post | None
    heard: tuple[int, ...]  # the tails of its neighbours' ids
    qualities: bytes  # % of each one's beacons that arrive


class Link(NamedTuple):
    sender: str
    receiver: str
    quality: float


class Survey:
    def __init__(self, mesh: Mesh) -> None:
        self.post: Post | None = None  # ours
        self._mesh = mesh
        self._portraits: dict[int, tuple[Portrait, float]] = {}
        self._told: tuple[Post | None, bytes] = None, mesh.keys.current
        self._told_at = self._ask_at = self._asked_until = self._tidy_at = -math.inf
        self._answer_at = math.inf
        mesh.subscribe(Topic.SURVEY, bool, self._hear_question)
        mesh.subscribe(Topic.PORTRAIT, Portrait, self._hear_portrait)

    @property
    def period(self) -> float:
        """Seconds between one peer's answers."""
        return TURNS_BETWEEN * self._mesh.census.turn

    def ask(self, now: float) -> None:
        """Repeat for as long as answers are wanted."""
        if now >= self._ask_at:
            self._ask_at = now + ASK_PERIOD
            self._mesh.flood(Topic.SURVEY, True, insist=True)

    def portraits(self, now: float) -> dict[int, Portrait]:
        """Of the other peers, by id."""
        return {peer: portrait for peer, (portrait, until) in self._portraits.items() if now < until}

    def links(self, now: float) -> list[Link]:
        everyone = self.portraits(now) | {self._mesh.identity.id: self._portray()}
        names = {peer & TAIL: portrait.name for peer, portrait in everyone.items()}
        return [
            Link(names[sender], portrait.name, percent / 100)
            for portrait in everyone.values()
            for sender, percent in zip(portrait.heard, portrait.qualities, strict=True)
            if sender in names
        ]

    def posts(self, now: float) -> dict[str, Post]:
        return {self._portraits[peer][0].name: post for peer, post in self.fixed_nodes(now).items()}

    def fixed_nodes(self, now: float) -> dict[int, Post]:
        return {peer: one.post for peer, (one, until) in self._portraits.items() if one.post and now < until}

    def step(self, now: float) -> None:
        is_due = now >= self._answer_at
        if self.post and not is_due:
            has_news = (self.post, self._mesh.keys.current) != self._told and now >= self._told_at + max(
                NEWS_PERIOD, self.period
            )
            is_due = has_news or now >= self._told_at + max(HEARTBEAT, self.period)
        if is_due:
            self._mesh.flood(Topic.PORTRAIT, self._portray(), insist=self._mesh.is_leaf, care=Care.THRIFTY)
            self._told, self._told_at = (self.post, self._mesh.keys.current), now
            self._answer_at = now + self.period if now + self.period < self._asked_until else math.inf

    def _portray(self) -> Portrait:
        mesh = self._mesh
        links = [] if mesh.is_leaf else [(one.quality, peer) for peer, one in mesh.neighbours.table.items()]
        best = sorted(links, reverse=True)[:MAX_LINKS]
        heard, qualities = tuple(peer & TAIL for _, peer in best), bytes(round(100 * quality) for quality, _ in best)
        return Portrait(mesh.identity.name, mesh.keys.fingerprints, self.post, heard, qualities)

    def _hear_question(self, now: float, origin: int, _: bool) -> None:
        self._asked_until = now + ASKED_FOR + self.period
        if self._answer_at == math.inf and not self._mesh.is_leaf:
            self._answer_at = now + self.period * (self._mesh.identity.id % 997 / 997)  # not all at once

    def _hear_portrait(self, now: float, origin: int, portrait: Portrait) -> None:
        if len(portrait.heard) != len(portrait.qualities) or max(portrait.qualities, default=0) > 100:
            raise WireError("a portrait's links do not pair up")
        if now >= self._tidy_at:
            self._tidy_at = now + HEARTBEAT
            self._portraits = {peer: kept for peer, kept in self._portraits.items() if now < kept[1]}
        self._portraits[origin] = portrait, now + MISSED * max(self.period, HEARTBEAT if portrait.post else 0)
