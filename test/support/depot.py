"""A scripted network whose peers are all robots, with no floor: each is at its station when a story says so."""

from collections import defaultdict

from agv_core.ports import Action, HandlerStatus
from agv_swarm.orders.carrier import Carrier

from support.network import Network


class Depot(Network):
    def __init__(self, names, **options):
        self.carriers, self.moves = {}, []
        self._handlers = defaultdict(lambda: HandlerStatus(loaded=False))
        self._at_station = None
        super().__init__(names, **options)

    def start(self, name):
        super().start(name)
        self.carriers[name] = Carrier(self[name].identity.id, self[name].orders, self[name].store)

    def tick(self):
        for name in self.peers:
            carrier = self.carriers[name]
            if (transfer := carrier.transfer) and not self[name].orders.fault:
                self.moves.append((transfer.action, transfer.station))
                self._handlers[name] = HandlerStatus(transfer.action is Action.PICK, transfer)
            carrier.step(self._handlers[name], self._at_station == (name, carrier.station))
        super().tick()

    def award(self, name, order, within=2, reason=None):
        book = self[name].orders
        self.run(within, lambda: order.id in book.open and book.bid(book.open[order.id], reason))

    def arrive(self, name):
        """At the station that the robot is heading for, where it stays for a second."""
        self._at_station = name, self.carriers[name].station or ""
        self.run(1)
        self._at_station = None

    def unload(self, name):
        self._handlers[name] = HandlerStatus(loaded=False)

    def agreed(self, order):
        (entry,) = set(self.entries(order).values())
        return entry
