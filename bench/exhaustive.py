"""Every way in which one order can go, within small bounds, on the real order book and carrier.

Any message that was ever sent may reach any peer, at any time, any number of times or never. That covers loss, delay,
reordering, duplication and partition, and a peer that is back after a month. Each story says what its peers may do.
"""

import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple
from unittest.mock import patch

import click

from agv_swarm.orders import ledger
from agv_swarm.orders.entry import Stage
from bench.exhaustive_peer import ORDER, Message, Running, State, describe


class Story(NamedTuple):
    deeds: tuple[str, ...]  # for each peer from 1, between commas. Any peer may also send, work and compact.
    rounds: int = 1  # of ballots, for each peer and start
    witnesses: tuple[int, ...] = (1, 2, 3)


STORIES = {
    "rivals": Story(("bid", "bid", ""), rounds=2),
    "restarts": Story(("bid, restart, bid", "bid, restart", "restart")),
    "cancel": Story(("bid", "cancel", ""), rounds=2),
    "hand-back": Story(("bid, hand-back", "bid", ""), rounds=2),
    "silence": Story(("bid", "retire, bid", ""), rounds=2),
    "reopen": Story(("bid", "reopen 3", "bid")),
    "newcomer": Story(("bid", "reopen 2 4", "", "bid")),
}

Sent = int  # a set of messages, with a bit for each
World = tuple[int, ...]  # the number of each peer's state


class Step(NamedTuple):
    cause: str | int  # a deed, or the number of a message
    state: int
    sent: Sent


class Search:
    """A world with more messages in it can do all that the same one with fewer can, so only the fullest are kept."""

    def __init__(self, story: Story) -> None:
        self.visited = self.steps_run = 0
        self.endings: set[tuple[Stage | None, int]] = set()  # a peer's stage, with the lifts so far
        self._story = story
        self._states: list[State] = []
        self._messages: list[Message] = []
        self._numbers: dict[State | Message, int] = {}
        self._steps: list[list[Step]] = []  # for each state, those that change something
        self._tried: list[Sent] = []
        self._fullest: dict[World, list[Sent]] = {}

    def run(self) -> list[str]:
        """The way to the first broken promise, if there is one."""
        with patch.multiple(ledger, KEPT=0, BATCH=1):
            queue = deque([(*self._start(), None)])
            while queue:
                world, sent, _ = node = queue.popleft()
                if sent not in self._fullest.setdefault(world, [sent]):
                    continue
                self.visited += 1
                if complaint := self._judge([self._states[number] for number in world]):
                    return [*self._retrace(node[2]), complaint]
                for index, number in enumerate(world):
                    for step in self._steps_from(number, sent):
                        after = (*world[:index], step.state, *world[index + 1 :]), sent | step.sent
                        if self._is_new(*after):
                            queue.append((*after, (node[2], index + 1, step.cause)))
        return []

    def _start(self) -> tuple[World, Sent]:
        """The first peer has the order. The others come by it as any record."""
        steps = []
        for peer, deeds in enumerate(self._story.deeds, start=1):
            running = Running(State(peer, tuple(filter(None, deeds.split(", ")))))
            if peer == 1:
                running.give(self._story.witnesses)
            steps.append(self._finish(running, "start"))
        return tuple(step.state for step in steps), steps[0].sent

    def _is_new(self, world: World, sent: Sent) -> bool:
        known = self._fullest.setdefault(world, [])
        if any(sent | other == other for other in known):
            return False
        known[:] = [sent, *(other for other in known if other | sent != sent)]
        return True

    def _steps_from(self, number: int, sent: Sent) -> Iterator[Step]:
        state, steps = self._states[number], self._steps[number]
        if not self._tried[number]:
            for deed in dict.fromkeys((*state.deeds, "send", "work", "compact")):
                if (running := Running(state)).do(deed):
                    self._keep(number, self._finish(running, deed))
        while untried := sent & ~self._tried[number]:
            index = untried.bit_length() - 1
            self._tried[number] |= 1 << index
            if self._messages[index].origin != state.peer:
                (running := Running(state)).hear(self._messages[index])
                self._keep(number, self._finish(running, index))
        for step in steps:
            if (type(step.cause) is str or sent >> step.cause & 1) and (step.state != number or step.sent & ~sent):
                yield step

    def _keep(self, number: int, step: Step) -> None:
        if self._states[step.state].round <= self._story.rounds:
            self._steps[number].append(step)

    def _finish(self, running: Running, cause: str | int) -> Step:
        self.steps_run += 1
        state, messages = running.finish()
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
            self._steps.append([])
            self._tried.append(0)
        for message in messages:
            if message not in self._numbers:
                self._numbers[message] = len(self._messages)
                self._messages.append(message)
        return Step(cause, self._numbers[state], sum({1 << self._numbers[message] for message in messages}))

    def _judge(self, states: list[State]) -> str | None:
        lifts, stages = sum(state.lifts for state in states), {state.stage for state in states}
        self.endings.update((stage, lifts) for stage in stages)
        places = {state.load_at for state in states}
        if lifts > 1:
            return "the load was lifted twice"
        if Stage.DELIVERED in stages and ORDER.dropoff not in places:
            return "the order is delivered, and its load is not"
        if Stage.CANCELLED in stages and places != {ORDER.pickup}:
            return "the order is cancelled, and its load is not at its pickup"
        return next(filter(None, (state.complaint for state in states)), None)

    def _retrace(self, trail: tuple | None) -> list[str]:
        if trail is None:
            return []
        earlier, peer, cause = trail
        what = cause if type(cause) is str else f"hears {describe(self._messages[cause])}"
        return [*self._retrace(earlier), f"peer {peer}: {what}"]


@click.command(help=__doc__)
@click.argument("names", metavar="[STORY]...", nargs=-1, type=click.Choice(list(STORIES)))
def main(names: tuple[str, ...]) -> None:
    for name in names or STORIES:
        search, started = Search(STORIES[name]), time.process_time()
        if trail := search.run():
            raise click.ClickException("\n".join([f"in {name!r}:", *trail]))
        took = time.process_time() - started
        click.echo(f"{name:<12}{search.visited:>9} worlds, {search.steps_run:>7} steps of real code, {took:.0f} s")


if __name__ == "__main__":
    main()
