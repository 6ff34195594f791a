"""Keeps the map's blobs alike in a robot's two nodes, either of which may restart."""

import os
from array import array
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rclpy.node import Node
from std_msgs.msg import UInt8MultiArray

from agv_comms.wire import WireError, pack, unpack
from agv_core.blob import MAP_PREFIX, Blob
from agv_core.errors import InputError
from agv_fleet.ros.runtime import STATE

FROM_NAVIGATION, FROM_SWARM = "maps/made", "maps/heard"
HEARTBEAT = 10  # steps between parcels while there is nothing to say


class Parcel(NamedTuple):
    run: int  # new at each start, and so the other side knows to offer everything again
    received: int  # the digest of the latest blob to arrive
    blob: Blob | None


class BlobLink:
    """One blob at a time, repeated until it is acknowledged, so that a backlog cannot swamp the control loop."""

    def __init__(
        self, node: Node, out: str, back: str, held: Iterable[Blob], on_arrival: Callable[[Blob], None]
    ) -> None:
        self._node, self._on_arrival = node, on_arrival
        self._held = {blob.name: blob for blob in held if blob.name.startswith(MAP_PREFIX)}
        self._owed: dict[str, None] = {}
        self._run = int.from_bytes(os.urandom(7))
        self._their_run: int | None = None
        self._received = self._quiet_steps = 0
        self._publisher = node.create_publisher(UInt8MultiArray, out, STATE)
        node.create_subscription(UInt8MultiArray, back, self._receive, STATE)

    def send(self, blob: Blob) -> None:
        if blob.name.startswith(MAP_PREFIX) and blob.replaces(self._held.get(blob.name)):
            self._held[blob.name], self._owed[blob.name] = blob, None

    def step(self) -> None:
        """Call ten times a second."""
        self._quiet_steps -= 1
        blob = self._held[next(iter(self._owed))] if self._owed and self._their_run is not None else None
        if blob or self._quiet_steps <= 0:
            self._quiet_steps = HEARTBEAT
            self._publisher.publish(UInt8MultiArray(data=array("B", pack(Parcel(self._run, self._received, blob)))))

    def _receive(self, message: UInt8MultiArray) -> None:
        try:
            self._take(unpack(Parcel, bytes(message.data)))
        except (WireError, InputError) as error:
            self._node.get_logger().error(f"ignored a part of the map: {error}", throttle_duration_sec=1)

    def _take(self, parcel: Parcel) -> None:
        if parcel.run != self._their_run:
            self._their_run, self._owed = parcel.run, dict.fromkeys(self._held)
        if self._owed and self._held[first := next(iter(self._owed))].digest == parcel.received:
            del self._owed[first]
        if blob := parcel.blob:
            self._received, self._quiet_steps = blob.digest, 0
            if blob.replaces(self._held.get(blob.name)):
                self._held[blob.name] = blob
                self._owed.pop(blob.name, None)
                self._on_arrival(blob)
