"""What a peer costs as the orders that it has seen pile up, and how soon a new peer has caught up with them.

Three peers take, award and deliver 100 orders a second, through the real mesh and order book.
"""

import gc
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from itertools import count, islice
from random import Random
from types import FunctionType, ModuleType

import click
import psutil

from agv_core.order import Order
from agv_swarm.orders.entry import Kind, Stage
from agv_swarm.peer import Peer

TICK = 0.1  # s
ORDERS_A_TICK = 10
LONGEST_WAIT = 120.0  # s
SAMPLE = 6000  # orders before each checkpoint, over which it is measured
SNAPSHOTS = 12  # of memory in that time, since the mesh forgets old floods in bulk
REASON = "agv_12, 14 s away, could be there first; next was agv_7, 19 s away"


class Fleet:
    def __init__(self, ids: Iterator[str], rng: Random) -> None:
        self.peers: list[Peer] = []
        self.now = self.loss = 0.0
        self.frames = self.bytes = 0
        self._ids, self._rng = ids, rng
        for _ in range(3):
            self.add_peer()
        self.run_until(lambda: self.now > 5)

    def add_peer(self) -> Peer:
        self.peers.append(Peer(f"agv_{len(self.peers)}", bytes(32), {}, Random(self._rng.random())))
        return self.peers[-1]

    def serve(self, orders: int) -> None:
        coming, waiting = islice(self._ids, orders), list[Order]()
        desk, robot = self.peers[0].orders, self.peers[1].orders
        while (
            waiting := waiting + [Order(id, "rack", "dock") for id in islice(coming, ORDERS_A_TICK)]
        ) or desk.unfinished:
            for order in waiting:
                desk.submit(self.now, order)
            waiting = [order for order in waiting if not desk.is_accepted(order.id)]
            for entry in list(robot.unfinished.values()):
                if entry.stage is Stage.OPEN:
                    robot.bid(entry, REASON)
                else:
                    robot.report(entry, Kind.LIFTED if entry.stage is Stage.AWARDED else Kind.DELIVERED)
            self._tick()

    def run_until(self, is_done: Callable[[], bool]) -> float:
        started_at = self.now
        while not is_done() and self.now - started_at < LONGEST_WAIT:
            self._tick()
        return self.now - started_at

    def _tick(self) -> None:
        self.now += TICK
        for sender, frames in [(peer, peer.step(self.now).frames) for peer in self.peers]:
            self.frames, self.bytes = self.frames + len(frames), self.bytes + sum(map(len, frames))
            for peer in self.peers:
                for frame in frames if peer is not sender else ():
                    if not self.loss or self._rng.random() >= self.loss:
                        peer.receive(self.now, frame)


def size_of(root: object) -> int:
    """Bytes in all the data that it leads to."""
    seen, layer, size = set(), [root], 0
    while layer := [it for it in layer if id(it) not in seen and not seen.add(id(it))]:
        layer = [it for it in layer if not isinstance(it, type | ModuleType | FunctionType)]
        size += sum(map(sys.getsizeof, layer))
        layer = gc.get_referents(*layer) + [key for it in layer if isinstance(it, dict) for key in it]
    return size


def measure(fleet: Fleet) -> str:
    peer, took, size, fleet.frames, fleet.bytes = fleet.peers[2], 0.0, 0.0, 0, 0
    for _ in range(SNAPSHOTS):
        started = time.process_time()
        fleet.serve(SAMPLE // SNAPSHOTS)
        took += (time.process_time() - started) / SAMPLE / len(fleet.peers)
        size += size_of(peer) / SNAPSHOTS
    return (
        f"{peer.orders.ended[Stage.DELIVERED]:>7} delivered: a peer holds {size / 1e6:.2f} MB, "
        f"{sum(map(len, peer.store.values(''))) / 1e6:.2f} MB on disk; "
        f"the process {psutil.Process().memory_info().rss / 1e6:.0f} MB; frames {fleet.bytes / fleet.frames:.0f} B; "
        f"an order {fleet.bytes / SAMPLE:.0f} B and {1000 * took:.2f} ms a peer"
    )


def catch_up(fleet: Fleet, loss: float) -> float:
    """Seconds until a new peer holds every record that the first does."""
    peer, fleet.loss = fleet.add_peer(), loss
    return fleet.run_until(lambda: peer.store.values("record/") == fleet.peers[0].store.values("record/"))


@click.command(help=__doc__)
@click.option("--ids", type=click.Choice(["counted", "random"]), default="counted", show_default=True)
@click.option("--orders", default=100_000, type=click.IntRange(min=10_000 + SAMPLE), show_default=True)
def main(ids: str, orders: int) -> None:
    rng = Random(0)
    names = (f"order_{n}" if ids == "counted" else str(uuid.UUID(int=rng.getrandbits(128))) for n in count(1))
    fleet = Fleet(names, rng)
    for more in (10_000, orders - 10_000):
        fleet.serve(more - SAMPLE)
        click.echo(measure(fleet))
    for loss in (0.0, 0.1, 0.3):
        click.echo(f"At {loss:.0%} loss, a new peer catches up in {catch_up(fleet, loss):.1f} s")


if __name__ == "__main__":
    main()
