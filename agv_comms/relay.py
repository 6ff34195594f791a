"""Multi-hop flooding that spares the air: a peer repeats a message only if a neighbour may still lack it.

This is self-pruning (Lim and Kim, 2001), with a random wait so that one peer's repeat excuses the others.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from agv_comms.frames import Message
from agv_comms.neighbours import Neighbours

MAX_HOPS = 16
LONGEST_WAIT = 0.12  # s
REMEMBER_FOR = 30.0  # s, far longer than a message can stay in flight


@dataclass
class _Duty:
    message: Message
    due: float
    uncovered: set[int]  # neighbours out of earshot of every copy so far


class Relay:
    def __init__(self, neighbours: Neighbours, rng: Random) -> None:
        self._neighbours = neighbours
        self._rng = rng
        self._duties: dict[tuple[int, int], _Duty] = {}
        self._seen: set[tuple[int, int]] = set()
        self._seen_before: set[tuple[int, int]] = set()
        self._forget_at = 0.0

    def hear(self, now: float, sender: int, message: Message) -> bool:
        """Note one copy of a relayed message, and say whether it is the first."""
        label = message.origin, message.number
        if label in self._seen or label in self._seen_before:
            if duty := self._duties.get(label):
                duty.uncovered = self._out_of_earshot(duty.uncovered, sender)
                if not duty.uncovered:
                    del self._duties[label]
            return False
        self._seen.add(label)
        uncovered = self._out_of_earshot(self._neighbours.table, sender) - {message.origin}
        if message.hops_left > 0 and uncovered:
            self._duties[label] = _Duty(message, now + self._rng.uniform(0, LONGEST_WAIT), uncovered)
        return True

    def take_due(self, now: float) -> list[Message]:
        if now >= self._forget_at:
            self._seen_before, self._seen, self._forget_at = self._seen, set(), now + REMEMBER_FOR
        due = [self._duties.pop(label).message for label, duty in list(self._duties.items()) if duty.due <= now]
        return [message._replace(hops_left=min(message.hops_left, MAX_HOPS) - 1) for message in due]

    def _out_of_earshot(self, peers: Iterable[int], sender: int) -> set[int]:
        neighbour = self._neighbours.table.get(sender)
        return set(peers).difference(neighbour.hears if neighbour else (), (sender,))
