"""Who else is in the fleet, and how often each may speak to all of it.

As with RTCP (RFC 3550), the whole fleet shares one rate of announcements, and a peer's silence is judged by its turn.
So a peer's load does not grow with the fleet, and a small fleet hears everything at once.
"""

import math
from collections.abc import Iterable

from agv_comms.frames import Label
from agv_comms.peer_sets import MAX_PEERS

ANNOUNCEMENTS_A_SECOND = 20  # by all peers together
SHORTEST_TURN = 1.5  # s
MISSED_TURNS = 3
COUNTED_FOR = 120.0  # s of silence
RECOUNT_PERIOD = 10.0  # s
HOP_TIME = 0.1  # s, as peers pass messages on when they are stepped


class Census:
    def __init__(self) -> None:
        self.heard_at: dict[int, float] = {}  # over any number of hops. Visitors are left out: they take no turns.
        self.serials: dict[int, int] = {}  # of each one's latest frame, or 0. Every peer that is known is in here.
        self.outdated: dict[int, int] = {}  # each one's floods up to this number can only be replays
        self.hops: dict[int, int] = {}  # that each one's latest flood took
        self.turn = SHORTEST_TURN  # s between one peer's announcements, on average
        self.is_large = False  # so that peers have to wait for their turns
        self.slack = 0.0  # s of silence that this explains
        self._gone = 0
        self._recount_at = -math.inf

    def step(self, now: float) -> None:
        if now >= self._recount_at:
            self._recount_at = now + RECOUNT_PERIOD
            if len(self.serials) >= MAX_PEERS:
                self._make_room(now)
            self._gone = sum(now - time > COUNTED_FOR + self.slack for time in self.heard_at.values())
        self.turn = max((len(self.heard_at) - self._gone) / ANNOUNCEMENTS_A_SECOND, SHORTEST_TURN)
        self.is_large = self.turn > SHORTEST_TURN
        self.slack = MISSED_TURNS * (self.turn - SHORTEST_TURN)

    def enrol(self, peer: int) -> bool:
        """Whether the peer is known, or there was room for it."""
        if len(self.serials) < MAX_PEERS:
            self.serials.setdefault(peer, 0)
        return peer in self.serials

    def outdate(self, floods: Iterable[Label]) -> None:
        for origin, number in floods:
            if number > self.outdated.get(origin, 0) and origin in self.serials:
                self.outdated[origin] = number

    def round_trip(self, peers: Iterable[int]) -> float:
        """Seconds in which the furthest of them can answer a flood."""
        return 2 * HOP_TIME * max((self.hops.get(peer, 1) for peer in peers), default=1)

    def _make_room(self, now: float) -> None:
        """Forget the tenth that have been silent for longest, though nobody who has just spoken."""
        for peer in sorted(self.serials, key=lambda peer: self.heard_at.get(peer, -math.inf))[: MAX_PEERS // 10]:
            if now - self.heard_at.get(peer, -math.inf) > RECOUNT_PERIOD:
                for table in (self.serials, self.heard_at, self.hops, self.outdated):
                    table.pop(peer, None)
