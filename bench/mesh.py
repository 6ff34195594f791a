"""How far and how fast floods get in a working fleet, and what they cost, as seen on the air and in the order books.

Plain flooding is where every peer repeats each of the same messages once.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import click
import networkx as nx
import numpy as np

from agv_comms.frames import Label, unseal
from agv_comms.wire import pack
from agv_core.geometry import Point
from agv_sim.scenario import RadioModel, Scenario
from agv_sim.simulation import Simulation
from bench.campus import campus

WITHIN = 2.0  # s


class TappedSimulation(Simulation):
    """Counts from `since` to `until`, and follows what began by then to its end."""

    def __init__(self, scenario: Scenario, seed: int, since: float, until: float) -> None:
        super().__init__(scenario, seed)
        self.sizes: dict[Label, int] = {}  # of each flood's message
        self.repeats: Counter[Label] = Counter()
        self.for_one: set[Label] = set()
        self.sent_at_work: Counter[str] = Counter()  # bytes
        self.ticks_at_work: Counter[str] = Counter()
        self.reach: list[float] = []  # for each order, the share of the other peers that had it in time
        self._since, self._until = since, until
        self._earlier: set[Label] = set()
        self._born: dict[str, float] = {}
        self._broadcast, self.radio.broadcast = self.radio.broadcast, self._tap

    def _tap(self, now: float, frames: Mapping[str, Sequence[bytes]], positions: Mapping[str, Point]) -> None:
        self._broadcast(now, frames, positions)
        is_counted = self._since <= now < self._until
        for name, machine in self.machines.items():
            for data in frames.get(name, ()):
                self._note_floods(data, is_counted)
            if is_counted and machine.peer.status.order:
                self.sent_at_work[name] += sum(map(len, frames.get(name, ())))
                self.ticks_at_work[name] += 1
        self._note_orders(now)

    def _note_floods(self, data: bytes, is_counted: bool) -> None:
        frame = unseal(data, self._key)
        for message in frame.messages:
            label = message.origin, message.number
            if label in self.sizes:
                self.repeats[label] += message.origin != frame.sender
            elif is_counted and message.origin and label not in self._earlier:
                self.sizes[label] = len(pack(message))
                self.for_one.update([label] * bool(message.target))
            else:
                self._earlier.add(label)

    def _note_orders(self, now: float) -> None:
        books = [machine.peer.orders.entries for machine in self.machines.values()]
        for release, order in self.scenario.orders:
            if self._since <= release <= min(now, self._until):
                holders = sum(order.id in book for book in books)
                if holders and round(now - self._born.setdefault(order.id, now), 1) == WITHIN:
                    self.reach.append((holders - 1) / (len(books) - 1))

    def share_of_plain_flooding(self, labels: set[Label]) -> float:
        relayed = sum(self.sizes[label] * self.repeats[label] for label in labels)
        return relayed / sum(self.sizes[label] * (len(self.machines) - 1) for label in labels)


@click.command(help=__doc__)
@click.option("--robots", default=100, show_default=True)
@click.option("--range", "reach", default=32.0, show_default=True, help="Of the radio, in metres.")
@click.option("--loss", default=0.3, show_default=True)
@click.option("--warm-up", default=20.0, show_default=True, help="Seconds before measuring.")
@click.option("--seconds", default=40.0, show_default=True)
@click.option("--seeds", default=3, show_default=True)
def main(robots: int, reach: float, loss: float, warm_up: float, seconds: float, seeds: int) -> None:
    click.echo(
        f"| Seed | In range | Hops across | Orders | Reached in {WITHIN:.0f} s: mean, worst "
        "| A working robot sends: mean, most | Fewer relay bytes | Without the replies to one peer |"
    )
    for seed in range(1, seeds + 1):
        until = warm_up + seconds
        scenario = replace(campus(robots, until, seed), radio=RadioModel(reach, loss, 0.02))
        run = TappedSimulation(scenario, seed, warm_up, until)
        while run.now < until + WITHIN + 1:
            run.step()
        graph = nx.random_geometric_graph(robots, reach, pos=dict(enumerate(run.positions().values())))
        rates = [run.sent_at_work[name] / ticks / 100 for name, ticks in run.ticks_at_work.items() if ticks >= 100]
        floods = set(run.sizes)
        click.echo(
            f"| {seed} | {2 * graph.size() / robots:.0f} | {nx.diameter(graph)} | {len(run.reach)} "
            f"| {fmean(run.reach):.2%}, {min(run.reach):.0%} | {np.mean(rates):.1f}, {max(rates):.1f} kB/s "
            f"| {1 / run.share_of_plain_flooding(floods):.1f} times "
            f"| {1 / run.share_of_plain_flooding(floods - run.for_one):.1f} times |"
        )


if __name__ == "__main__":
    main()
