"""A scenario's presence sensors and call buttons, with what they detect and who presses them."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable
from random import Random

from agv_core.geometry import Point
from agv_core.order import Order
from agv_sim.floor import Floor
from agv_sim.machines import Disk, commit
from agv_sim.scenario import Scenario
from agv_swarm.sensing.button import Button
from agv_swarm.sensing.sensor import Sensor


class Devices:
    def __init__(self, scenario: Scenario, key: bytes, floor: Floor, rng: Random) -> None:
        self.running: dict[str, Sensor | Button] = {}
        self.ticks: Counter[str] = Counter()
        self.ticks_awake: Counter[str] = Counter()
        self._scenario, self._key, self._floor, self._rng = scenario, key, floor, rng
        self._places = {name: one.at for name, one in (scenario.sensors | scenario.buttons).items()}
        self._disks: dict[str, Disk] = {name: {} for name in self._places}
        self._presses = deque(sorted((at, name) for name, one in scenario.buttons.items() for at in one.presses))

    @property
    def will_be_pressed(self) -> bool:
        return bool(self._presses)

    def positions(self) -> dict[str, Point]:
        return {name: self._places[name] for name in self.running}

    def switch(self, off: Collection[str]) -> None:
        """All the others are on."""
        self.running = {name: self.running.get(name) or self._boot(name) for name in self._places if name not in off}

    def receive(self, now: float, receivers: Iterable[str], frame: bytes) -> None:
        for name in self.running.keys() & receivers if self.running else ():
            self.running[name].receive(now, frame)

    def press_buttons(self, now: float) -> list[Order]:
        """The orders that this raises."""
        orders = []
        while self._presses and self._presses[0][0] <= now:
            button = self.running.get(self._presses.popleft()[1])
            if isinstance(button, Button) and (order := button.press()):
                orders.append(order)
        return orders

    def step(self, now: float) -> dict[str, list[bytes]]:
        """The frames of each that sends any."""
        sent = {}
        for name, device in self.running.items():
            frames, writes = device.step(now, self._detects(name)) if isinstance(device, Sensor) else device.step(now)
            commit(self._disks[name], writes)
            self.ticks[name] += 1
            self.ticks_awake[name] += device.is_awake
            if frames:
                sent[name] = frames
        return sent

    def _detects(self, name: str) -> bool:
        """People and not robots, as by their warmth, and not through walls."""
        at, radius = self._scenario.sensors[name]
        floor = self._floor
        return any(math.dist(at, person) <= radius and floor.is_in_sight(at, person) for person in floor.people())

    def _boot(self, name: str) -> Sensor | Button:
        basics = name, self._key, self._disks[name], Random(self._rng.getrandbits(64))
        if name in self._scenario.sensors:
            return Sensor(*basics, *self._scenario.sensors[name])
        at, order, _ = self._scenario.buttons[name]
        return Button(*basics, at, order)
