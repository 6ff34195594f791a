"""A call button. A press raises one order, which it keeps on disk and offers to whoever passes."""

import math
from collections.abc import Mapping
from enum import StrEnum
from random import Random
from typing import NamedTuple

from agv_comms.store import Writes
from agv_comms.survey import Post
from agv_comms.wire import pack, unpack
from agv_core.errors import InputError
from agv_core.geometry import Point
from agv_core.order import Order
from agv_swarm.orders.entry import tag
from agv_swarm.sensing.calls import Call, Progress, Receipt
from agv_swarm.sensing.leaf import Leaf
from agv_swarm.topics import Topic

KIND = "button"
STORED_AS = "call"
MAX_NAME_BYTES = 90  # which leaves room in its orders' ids
OFFER_PERIOD = 1.0  # s
POLL_PERIOD = 3.0  # s, once the order is accepted
LISTEN_FOR = 0.25  # s after either
COURIER_GONE_AFTER = 5.0  # s


class Lamp(StrEnum):
    OFF = "off"
    CALLED = "called"
    ACCEPTED = "accepted"


class Stored(NamedTuple):
    presses: int = 0
    order: Order | None = None  # until its load has been picked
    is_accepted: bool = False


def check_name(name: str) -> None:
    if len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"a button's name takes {MAX_NAME_BYTES} bytes at most")


class Button(Leaf):
    def __init__(self, name: str, key: bytes, disk: Mapping[str, bytes], rng: Random, at: Point, order: Order) -> None:
        """Each press raises one like `order`, under an id of its own. Check it against the site first."""
        check_name(name)
        super().__init__(name, key, disk, rng, Post.at(KIND, at))
        self._template = order
        self._state = unpack(Stored, self.store.get(STORED_AS) or pack(Stored()))
        self._courier, self._courier_at = 0, -math.inf
        self._called_at = -math.inf
        self.mesh.subscribe(Topic.RECEIPT, Receipt, self._hear_receipt)

    @property
    def lamp(self) -> Lamp:
        if self._state.order is None:
            return Lamp.OFF
        return Lamp.ACCEPTED if self._state.is_accepted else Lamp.CALLED

    def press(self) -> Order | None:
        """The new order. There is none while the last load is still waiting, so impatience orders nothing twice."""
        if self._state.order:
            return None
        presses = self._state.presses + 1
        # With part of our id in it, a button whose disk has been wiped does not repeat old orders' ids.
        order = self._template._replace(id=f"{self.identity.name}-{self.identity.id % 2**32:08x}-{presses}")
        self._keep(Stored(presses, order))
        self._called_at = -math.inf
        return order

    def step(self, now: float) -> tuple[list[bytes], Writes]:
        """Call ten times a second. Commit the writes, and then send the frames."""
        _, order, is_accepted = self._state
        if is_accepted or now - self._courier_at > COURIER_GONE_AFTER:
            self._courier = 0
        if order and now - self._called_at >= (POLL_PERIOD if is_accepted else OFFER_PERIOD):
            self._called_at = now
            self.mesh.send(Topic.CALL, Call(order, self._courier))
        return self._flush(now, self.lamp.value, listen=now - self._called_at < LISTEN_FOR)

    def _hear_receipt(self, now: float, peer: int, receipt: Receipt) -> None:
        if not self._state.order or receipt.order != tag(self._state.order.id):
            return
        if receipt.progress is Progress.OVER:
            self._keep(Stored(self._state.presses))
        elif receipt.progress is Progress.ACCEPTED:
            self._keep(self._state._replace(is_accepted=True))
        elif self._courier in (0, peer) and not self._state.is_accepted:
            if not self._courier:
                self._called_at = -math.inf  # at once: it may be driving past
            self._courier, self._courier_at = peer, now

    def _keep(self, state: Stored) -> None:
        self._state = state
        self.store.put(STORED_AS, pack(state))
