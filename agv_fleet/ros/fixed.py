"""A fixed node: a relay, a presence sensor or a call button."""

import sqlite3
import time
from dataclasses import dataclass
from random import Random
from typing import Annotated

from rclpy.node import Node
from std_msgs.msg import Bool, String

from agv_comms.survey import Post
from agv_core.errors import InputError, unknown
from agv_core.files.text import parse_number
from agv_core.geometry import Point
from agv_core.order import Order
from agv_fleet.database import Database
from agv_fleet.keys import KeyFile, read_key
from agv_fleet.ros.diagnostics import ERROR, OK, WARN, Diagnostics, Health, mesh_values
from agv_fleet.ros.parameters import SwarmParameters, declare
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import EVENTS, SENSOR, STATE, Timebase, every_real, finish, run
from agv_swarm.peer import Peer
from agv_swarm.sensing.button import Button
from agv_swarm.sensing.sensor import MAX_RADIUS, RADIUS, Sensor

KINDS = "relay", "sensor", "button"
PERIOD = 0.1  # s
DETECTOR_TIMEOUT = 2.0  # s


@dataclass(frozen=True)
class FixedParameters(SwarmParameters):
    kind: Annotated[str, "relay, sensor or button"] = "relay"
    at: Annotated[str, "A station, or 'x y'. A button is at its pickup by default"] = ""
    radius: Annotated[float, "Of the disc that a sensor watches"] = RADIUS
    pickup: Annotated[str, "Of a button's orders"] = ""
    dropoff: Annotated[str, "Of a button's orders"] = ""
    priority: Annotated[int, "Of a button's orders"] = 0
    weight: Annotated[int, "Of a button's loads, in kg"] = 0
    needs: Annotated[tuple[str, ...], "Capabilities that a button's loads need"] = ()

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(unknown("kind", self.kind, KINDS), place="parameter 'kind'")
        if not 0.1 <= self.radius <= MAX_RADIUS:
            raise InputError(f"must be from 0.1 to {MAX_RADIUS}", place="parameter 'radius'")

    def order(self) -> Order:
        terms = {"priority": self.priority, "weight": self.weight, "needs": tuple(sorted(set(self.needs)))}
        order = Order(self.robot_name, self.pickup, self.dropoff)._replace(**terms)  # type: ignore[arg-type]
        order.check(self.read_site())
        return order

    def place(self) -> Point:
        text, site = self.at or self.pickup, self.read_site() if self.site else None
        if site and text in site.stations:
            return site.point_of(text)
        try:
            x, y = (parse_number(word, -1e7, 1e7) for word in text.replace(",", " ").split())
        except (InputError, ValueError):
            cause = unknown("station", text, site.stations) if site and text else "expected 'x y', or a site's station"
            raise InputError(cause, place="parameter 'at'") from None
        return x, y


class Fixed:
    def __init__(self, node: Node) -> None:
        self._node = node
        parameters = declare(node, FixedParameters)
        key, domain = read_key(parameters.key_file), parameters.domain_apart_from(node)
        order = parameters.order() if parameters.kind == "button" else None
        name, at = parameters.robot_name, parameters.place()
        self._key_file, self._database = KeyFile(parameters.key_file), Database(parameters.store_file)
        basics = name, key, self._database.read(), Random(parameters.entropy)
        self._core: Peer | Sensor | Button
        if order:
            self._core = Button(*basics, at, order)
            self._lamp = node.create_publisher(String, "lamp", STATE)
            node.create_subscription(Bool, "pressed", self._on_pressed, EVENTS)
        elif parameters.kind == "sensor":
            self._core = Sensor(*basics, at, parameters.radius)
            node.create_subscription(Bool, "presence", self._on_presence, SENSOR)
        else:
            self._core = Peer(*basics)
            self._core.survey.post = Post.at("relay", at)
        self._is_pressed = self._detects = self._has_detected = False
        self._detector_at = -DETECTOR_TIMEOUT
        self._radio = Radio(domain, parameters.mesh_on_network)
        self._awake = node.create_publisher(Bool, "radio_awake", STATE)
        every_real(node, PERIOD, self._step)
        Diagnostics(node, Timebase(node), self._health)

    def close(self) -> None:
        self._radio.close()
        self._database.close()

    def _step(self) -> None:
        now, core = time.monotonic(), self._core
        self._key_file.refresh(now, core.mesh.keys)
        for frame in self._radio.receive():
            core.receive(now, frame)
        if isinstance(core, Peer):
            frames, writes = core.step(now)
            if self._database.save(core.orders, writes):
                self._radio.send(frames)
            return
        if isinstance(core, Sensor):
            frames, writes = core.step(now, self._detects or self._has_detected or self._is_blind())
            self._has_detected = False
        else:
            frames, writes = core.step(now)
        try:
            self._database.commit(writes)
        except sqlite3.Error as error:
            self._node.get_logger().fatal(f"its disk has failed: {error}")
            finish(1)
            return
        self._awake.publish(Bool(data=core.is_awake))
        self._radio.send(frames)
        if isinstance(core, Button):
            self._lamp.publish(String(data=core.lamp.value))

    def _is_blind(self) -> bool:
        """It cannot say that its place is clear, then."""
        return isinstance(self._core, Sensor) and time.monotonic() - self._detector_at > DETECTOR_TIMEOUT

    def _on_presence(self, presence: Bool) -> None:
        self._detects, self._detector_at = presence.data, time.monotonic()
        self._has_detected |= presence.data

    def _on_pressed(self, pressed: Bool) -> None:
        assert isinstance(self._core, Button)
        if pressed.data and not self._is_pressed and (order := self._core.press()):
            self._node.get_logger().info(f"raised {order.id}")
        self._is_pressed = pressed.data

    def _health(self) -> Health:
        core = self._core
        values = mesh_values(core.mesh)
        if fault := core.store.fault or core.mesh.keys.trouble:
            return Health(ERROR, fault, values)
        if self._is_blind():
            return Health(ERROR, "waiting for presence", values)
        return Health(WARN if self._key_file.problem else OK, self._key_file.problem or "ready", values)


def main() -> None:
    run("fixed", Fixed)


if __name__ == "__main__":
    main()
