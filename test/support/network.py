"""Peers on a scripted network, for telling stories about the mesh."""

from itertools import pairwise
from random import Random

from agv_swarm.peer import Peer

KEY = b"k" * 32


class Network:
    """Everyone hears everyone, until `links` says otherwise. A link is (sender, receiver)."""

    def __init__(self, names, loss=0.0, seed=0, make=Peer):
        self.now, self.loss, self.rng, self.make = 0.0, loss, Random(seed), make
        self.disks = {name: {} for name in names}
        self.peers, self.sent = {}, []
        self.heal()
        for name in names:
            self.start(name)

    def __getitem__(self, name):
        return self.peers[name]

    def start(self, name):
        self.peers[name] = self.make(name, KEY, self.disks[name], Random(self.rng.random()))

    def crash(self, name):
        del self.peers[name]

    def heal(self):
        self.split(self.disks)

    def split(self, *groups):
        self.links = {(a, b) for group in groups for a in group for b in group}

    def line_up(self):
        self.split(*pairwise(self.disks))

    def run(self, seconds, each_tick=lambda: None):
        for _ in range(round(10 * seconds)):
            each_tick()
            self.tick()

    def tick(self):
        self.now += 0.1
        in_flight = []
        for name, peer in self.peers.items():
            frames, writes = peer.step(self.now)
            if self.commit(name, writes):
                in_flight += [(name, frame) for frame in frames]
        self.sent += in_flight
        for sender, frame in in_flight:
            for name, peer in self.peers.items():
                if (sender, name) in self.links and self.rng.random() >= self.loss:
                    peer.receive(self.now, frame)

    def commit(self, name, writes):
        """Whether the step's frames may be sent."""
        if writes:
            self.disks[name] = {key: value for key, value in (self.disks[name] | writes).items() if value is not None}
        return True

    def accept(self, name, order, within=30):
        """Submit an order at one peer, as a client does, and say whether it was accepted."""
        for _ in range(10 * within):
            if self[name].is_accepted(order.id):
                return True
            self[name].submit(self.now, order)
            self.tick()
        return False

    def entries(self, order):
        return {name: peer.orders.entries.get(order.id) for name, peer in self.peers.items()}
