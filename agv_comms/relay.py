"""Multi-hop flooding that spares the air.

Each peer names the few neighbours that between them reach all who are two hops away: multipoint relays, as in
RFC 7181. One of those repeats a message only if the copies that it has heard leave a neighbour of its own out.
"""

import math
from collections import Counter
from collections.abc import Mapping, Set

from agv_comms.frames import Message
from agv_comms.neighbours import Neighbours

MAX_HOPS = 16
COVERAGE = 3  # relays that reach each peer two hops away, where there are as many, so that loss seldom ends a flood
CHOICE_PERIOD = 0.45  # s
REMEMBER_FOR = 30.0  # s, far longer than a message can stay in flight

Label = tuple[int, int]


def choose_relays(reach: Mapping[int, Set[int]]) -> list[int]:
    """A greedy cover. `reach` has, for each neighbour, the peers that it hears and we do not."""
    ways = Counter(peer for peers in reach.values() for peer in peers)
    needs = Counter({peer: min(count, COVERAGE) for peer, count in ways.items()})
    short, candidates, chosen = set(needs), dict(reach), []
    while short:
        chosen.append(max(candidates, key=lambda neighbour: (len(candidates[neighbour] & short), neighbour)))
        covered = candidates.pop(chosen[-1]) & short
        needs.subtract(covered)
        short -= {peer for peer in covered if not needs[peer]}
    return chosen


class Relay:
    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._duties: dict[Label, Message] = {}
        self._senders: dict[Label, list[int] | None] = {}  # of each message's copies; None once we have dealt with it
        self._earlier: Mapping[Label, object] = {}
        self._forget_at = self._choose_at = -math.inf
        self._relays: list[int] = []

    def our_relays(self, now: float) -> list[int]:
        if now >= self._choose_at:
            table, near = self._neighbours.table, {*self._neighbours.table, self._neighbours.identity.id}
            live = filter(self._neighbours.is_live, table)
            self._relays = choose_relays({peer: far for peer in live if (far := table[peer].hears - near)})
            self._choose_at = now + CHOICE_PERIOD
        return self._relays

    def hear(self, sender: int, message: Message) -> bool:
        """Note one copy of a relayed message, and say whether it is the first."""
        label = message.origin, message.number
        if label in self._earlier:
            return False
        is_first = label not in self._senders
        if (senders := self._senders.setdefault(label, [])) is not None:
            senders.append(sender)
            neighbour = self._neighbours.table.get(sender)
            if message.hops_left > 0 and (neighbour is None or neighbour.relies_on_us):
                self._duties[label] = message
        return is_first

    def take_due(self, now: float) -> list[Message]:
        due = []
        for label, message in self._duties.items():
            if self._leaves_someone_out(message.origin, self._senders[label] or []):
                due.append(message._replace(hops_left=min(message.hops_left, MAX_HOPS) - 1))
            self._senders[label] = None
        self._duties = {}
        if now >= self._forget_at:
            self._earlier, self._senders, self._forget_at = self._senders, {}, now + REMEMBER_FOR
        return due

    def _leaves_someone_out(self, origin: int, senders: list[int]) -> bool:
        table = self._neighbours.table
        reached = (table[sender].hears for sender in senders if sender in table)
        return bool(set(table).difference(senders, (origin,), *reached))
