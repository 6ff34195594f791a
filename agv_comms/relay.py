"""Multi-hop flooding that spares the air.

Each peer names the few neighbours that between them reach all who are two hops away: multipoint relays, as in
RFC 7181. One of those repeats a message only if the copies that it has heard leave a neighbour of its own out.
With a thrifty message, the spare relays wait a tick, and mostly find that they are not needed.
In a crowd one relay fewer will do, and only the first copy can call on it. But what a crowd knows of a peer at its
edge is soon out of date, so that peer's own relays repeat everything.
A message for one peer is repeated only by those who are fewer hops from it, as its latest flood showed.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from operator import or_

from agv_comms.census import Census
from agv_comms.frames import MAX_HOPS, Care, Floods, Label, Message, Reason
from agv_comms.neighbours import CROWD, FAINT, MAX_RELAYS, Neighbours, Relays, Role
from agv_comms.peer_sets import EVERYONE, Peers, only

COVERAGE = 3  # relays that reach each peer two hops away, where there are as many, so that loss seldom ends a flood
SPARSE = 8  # neighbours, up to which no relay can be spared
CHOICE_PERIOD = 0.95  # s, unless a relay goes
# At each tick of a thrifty message's wait, a relay repeats it if more than this share of its neighbours are left out.
THRIFT = {Role.VITAL: (0.3, 0.0), Role.SPARE: (1.0, 0.45), Role.NONE: (1.0, 1.0)}

WINDOW = 5.0  # s, longer than one flood can overtake another by
FLOODS_A_SECOND = 2000  # from one origin on one topic, over a window: ten times what a busy console needs
ALL_FLOODS_A_SECOND = 10_000


def choose_relays(reach: Mapping[int, Peers], quality: Mapping[int, float], coverage: int = COVERAGE) -> Relays:
    """A greedy cover. Each neighbour has the peers that it reaches and we do not, and the quality of its link."""
    covered = [EVERYONE] + [0] * coverage  # at least so many times
    candidates, relays = dict(reach), Relays([], [])
    for chosen, wanted in zip(relays, (1, coverage), strict=True):
        while candidates and len(chosen) <= MAX_RELAYS:
            short = ~covered[wanted]
            gain, best = max([((peers & short).bit_count() * quality[one], one) for one, peers in candidates.items()])
            if not gain:
                break
            chosen.append(best)
            peers = candidates.pop(best)
            for times in range(coverage, 0, -1):
                covered[times] |= covered[times - 1] & peers
    return relays


class Relay:
    def __init__(self, neighbours: Neighbours, census: Census, dropped: Counter[Reason]) -> None:
        self._neighbours, self._census, self._dropped = neighbours, census, dropped
        self._id = neighbours.identity.id
        self._duties: dict[Label, tuple[Message, Role, bool]] = {}  # with whether each has waited a tick
        self._reached: dict[Label, Peers] = {}  # by the copies heard; `EVERYONE` once we have dealt with the message
        self._earlier: Mapping[Label, Peers] = {}
        self._counts: dict[tuple[int, int], int] = {}  # of this window's floods, by origin and topic
        self._window_ends_at = self._choose_at = -math.inf
        self._relays = Relays([], [])

    def our_relays(self, now: float) -> Relays:
        table, vital = self._neighbours.table, self._relays.vital
        are_here = all(relay in table and now - table[relay].heard_at < table[relay].going_after for relay in vital)
        if now >= self._choose_at or not (vital and are_here):
            self._relays, self._choose_at = self._choose(now), now + CHOICE_PERIOD
        return self._relays

    def sift(self, sender: int, floods: Floods) -> list[Message]:
        """Take note of one frame's floods, and return those that are for us, and new."""
        news, reached, table, outliers = [], self._reached, self._neighbours.table, self._neighbours.outliers
        for label, message in floods:
            if (so_far := reached.get(label)) == EVERYONE:
                continue
            neighbour = table.get(sender)
            role = neighbour.our_role if neighbour else Role.VITAL
            if so_far is None:
                if not self._admit(label, message.topic):
                    continue
                if not message.target:
                    news.append(message)
                    is_spared = not (role or outliers or message.care == Care.THOROUGH) and len(table) > CROWD
                elif is_spared := message.target == self._id:
                    news.append(message)
                else:
                    is_spared = self._census.hops.get(message.target, MAX_HOPS) > message.hops_left
                if is_spared:
                    reached[label] = EVERYONE
                    continue
                so_far = only(message.origin)
            reached[label] = so_far | (neighbour.reaches & ~outliers | neighbour.bit if neighbour else only(sender))
            if message.hops_left > 0 and (role or outliers):
                duty = self._duties.get(label)
                if duty is None or (role and not duty[1]):
                    self._duties[label] = message, role, False
        return news

    def take_due(self, now: float) -> list[Message]:
        """Call once a tick."""
        due, waiting = [], {}
        for label, (message, role, waited) in self._duties.items():
            left_out = self._neighbours.everyone & ~self._reached[label]
            if self._is_needed(message, role, waited, left_out):
                due.append(Message(*message[:4], message.hops_left - 1, *message[5:]))
            elif left_out and not waited:
                waiting[label] = message, role, True
                continue
            self._reached[label] = EVERYONE
        self._duties = waiting
        if now >= self._window_ends_at:
            self._window_ends_at = now + WINDOW
            self._census.outdate(self._earlier)
            self._earlier, self._counts = self._reached, {}
            self._reached = {label: self._earlier[label] for label in waiting}
        return due

    def _is_needed(self, message: Message, role: Role, has_waited: bool, left_out: Peers) -> bool:
        neighbours = self._neighbours
        if not left_out or (has_waited and left_out & neighbours.outliers and not message.target):
            return left_out != 0
        if role and (message.care != Care.THRIFTY or len(neighbours.table) <= SPARSE):
            return True
        return left_out.bit_count() > THRIFT[role][has_waited] * len(neighbours.table)

    def _admit(self, label: Label, topic: int) -> bool:
        origin, number = label
        if origin == self._id or label in self._earlier:
            return False
        count = self._counts.get((origin, topic), 0)
        if number <= (outdated := self._census.outdated.get(origin, 0)):
            self._dropped[Reason.REPLAYED] += 1
        elif (
            count >= FLOODS_A_SECOND * WINDOW
            or len(self._reached) >= ALL_FLOODS_A_SECOND * WINDOW
            or not (outdated or self._census.enrol(origin))
        ):
            self._dropped[Reason.EXCESSIVE] += 1
        else:
            self._counts[origin, topic] = count + 1
            return True
        return False

    def _choose(self, now: float) -> Relays:
        """A neighbour that hears us badly, or not at all, needs a relay as much as one that is two hops away."""
        candidates = self._neighbours.two_way(now)
        near = reduce(or_, [one.bit for one in candidates.values() if not one.is_deaf], only(self._id))
        well_reached = reduce(or_, [one.reaches ^ one.bit for one in candidates.values()], near)
        last_resort = ~(well_reached | self._neighbours.everyone)
        reach = {
            peer: far
            for peer, one in candidates.items()
            if (far := (one.reaches ^ one.bit) & ~near | one.hears & last_resort)
        }
        quality = {peer: min(one.quality, FAINT) if one.is_deaf else one.quality for peer, one in candidates.items()}
        return choose_relays(reach, quality, COVERAGE - (len(self._neighbours.table) > CROWD))
