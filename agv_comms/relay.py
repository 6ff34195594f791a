"""Multi-hop flooding that spares the air.

Each peer names the few neighbours that between them reach all who are two hops away: multipoint relays, as in
RFC 7181. One of those repeats a message only if the copies that it has heard leave a neighbour of its own out.
A message for one peer is repeated only by those who are fewer hops from it, as its latest flood showed.
"""

import math
from collections.abc import Iterable, Mapping

from agv_comms.frames import MAX_HOPS, Message
from agv_comms.neighbours import Neighbours, Peers, only

COVERAGE = 3  # relays that reach each peer two hops away, where there are as many, so that loss seldom ends a flood
CROWD = 16  # neighbours, beyond which copies abound: one relay fewer will do, and only the first copy can call on us
CHOICE_PERIOD = 0.95  # s, unless a neighbour comes or goes
REMEMBER_FOR = 30.0  # s, far longer than a message can stay in flight
EVERYONE = -1

Label = tuple[int, int]


def choose_relays(reach: Mapping[int, Peers], coverage: int = COVERAGE) -> list[int]:
    """A greedy cover. `reach` has, for each neighbour, the peers that it hears and we do not."""
    covered = [EVERYONE] + [0] * coverage  # at least so many times
    candidates, chosen = dict(reach), []
    while candidates:
        short = ~covered[coverage]
        gain, best = max([((peers & short).bit_count(), neighbour) for neighbour, peers in candidates.items()])
        if not gain:
            break
        chosen.append(best)
        peers = candidates.pop(best)
        for times in range(coverage, 0, -1):
            covered[times] |= covered[times - 1] & peers
    return chosen


class Relay:
    def __init__(self, neighbours: Neighbours, hops: Mapping[int, int]) -> None:
        self._hops = hops
        self._neighbours = neighbours
        self._duties: dict[Label, Message] = {}
        self._reached: dict[Label, Peers] = {}  # by the copies heard; `EVERYONE` once we have dealt with the message
        self._earlier: Mapping[Label, Peers] = {}
        self._forget_at = self._choose_at = -math.inf
        self._relays: list[int] = []
        self._chosen_among: Peers = 0

    def our_relays(self, now: float) -> list[int]:
        neighbours = self._neighbours
        if now >= self._choose_at or not self._relays or self._chosen_among & ~neighbours.everyone:
            afar = ~(neighbours.everyone | only(neighbours.identity.id))
            reach = {peer: far for peer, one in neighbours.table.items() if (far := one.hears & afar)}
            live = {peer: far for peer, far in reach.items() if neighbours.is_live(peer)}
            self._relays = choose_relays(live, COVERAGE - (len(neighbours.table) > CROWD))
            self._choose_at, self._chosen_among = now + CHOICE_PERIOD, sum(map(only, self._relays))
        return self._relays

    def sift(self, sender: int, messages: Iterable[Message]) -> list[Message]:
        """Take note of one frame's messages, and return those that are new to us."""
        news, reached, own_id = [], self._reached, self._neighbours.identity.id
        neighbour = self._neighbours.table.get(sender)
        reach = only(sender) | (neighbour.hears if neighbour else 0)
        is_duty = neighbour is None or neighbour.relies_on_us
        is_crowded = len(self._neighbours.table) > CROWD
        for message in messages:
            if not message.origin:
                news.append(message)
                continue
            label = message[2:4]
            so_far = reached.get(label)
            if so_far is None:
                if message.origin == own_id or label in self._earlier:
                    continue
                if message.target in (0, own_id):
                    news.append(message)
                is_spared = not self._is_on_the_way(message) if message.target else is_crowded and not is_duty
                so_far = EVERYONE if is_spared else only(message.origin)
            elif so_far == EVERYONE:
                continue
            reached[label] = so_far | reach
            if is_duty and message.hops_left > 0 and so_far != EVERYONE:
                self._duties[label] = message
        return news

    def take_due(self, now: float) -> list[Message]:
        due = []
        for label, (topic, body, origin, number, hops_left, target) in self._duties.items():
            if self._neighbours.everyone & ~self._reached[label]:
                due.append(Message(topic, body, origin, number, hops_left - 1, target))
            self._reached[label] = EVERYONE
        self._duties = {}
        if now >= self._forget_at:
            self._earlier, self._reached, self._forget_at = self._reached, {}, now + REMEMBER_FOR
        return due

    def _is_on_the_way(self, message: Message) -> bool:
        return self._hops.get(message.target, MAX_HOPS) <= message.hops_left
