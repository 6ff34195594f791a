"""The embedded simulator: every peer's real cores, a floor and a radio, stepped together. A seed replays a run."""

from collections import deque
from dataclasses import replace
from random import Random

import numpy as np

from agv_core.geometry import Point
from agv_core.order import Order
from agv_sim.batteries import Batteries
from agv_sim.devices import Devices
from agv_sim.floor import Floor
from agv_sim.loads import Loads
from agv_sim.machines import Disk, RelayMachine, RobotMachine
from agv_sim.radio import Radio
from agv_sim.report import Report, Scorer
from agv_sim.scenario import Fault, Release, Scenario
from agv_sim.trace import Trace
from agv_swarm.editions.packing import pack_site
from agv_swarm.orders.entry import Stage

TICK = 0.1  # s
TICKS_A_ROLL_CALL = 10  # between looks at one peer's order book
LATELY = 30.0  # s
RETRY_ELSEWHERE = 20.0  # s after which an order that a peer has not accepted is taken to another


class Simulation:
    def __init__(self, scenario: Scenario, seed: int = 0, trace: Trace | None = None, key: bytes = b"") -> None:
        """With a `key`, its frames can be joined to a real mesh."""
        site = scenario.site
        self.scenario = scenario
        self.roadmap = scenario.roadmap
        self._rng = Random(seed)
        self._vehicles = scenario.fleet()
        noise = np.random.default_rng(abs(seed))
        self.floor = Floor(site.grid, scenario.vehicle, scenario.starting_poses(), noise, vehicles=scenario.vehicles)
        self.floor.add_people(scenario.people, [(site.nodes[lane.start], site.nodes[lane.end]) for lane in site.lanes])
        self.radio = Radio(scenario.radio, Random(self._rng.getrandbits(64)))
        self.loads = Loads(site, {name: vehicle.handling_time for name, vehicle in self._vehicles.items()})
        self.batteries = Batteries(
            [site, *(later.site for later in scenario.publish)], self._vehicles, scenario.charges
        )
        self.scorer = Scorer(self.loads, trace)
        self.machines: dict[str, RobotMachine | RelayMachine] = {}  # those that are switched on
        self.disks: dict[str, Disk] = {name: {} for name in (*scenario.robots, *scenario.relays)}
        self._key = key or self._rng.randbytes(32)
        self.devices = Devices(scenario, self._key, self.floor, Random(seed))
        self.faults = list(scenario.faults)
        self._active_faults: list[Fault] | None = None
        self._coming = deque(scenario.orders)
        self._unpublished = deque(enumerate(scenario.publish, start=1))
        self._orders = len(scenario.orders)
        self._unaccepted: dict[Order, tuple[str, float]] = {}  # which peer has each, and since when
        self._troubles: dict[str, tuple[float, str]] = {}
        self._ticks = 0
        self.scorer.observe(self.now, self.floor.poses(), self.floor.people())

    @property
    def now(self) -> float:
        return self.floor.now

    @property
    def is_over(self) -> bool:
        """Whether the time is up, or every order has ended and no running robot still has a load."""
        if self.now >= self.scenario.duration:
            return True
        if self._coming or self.devices.will_be_pressed or len(self.scorer.open) > len(self.scorer.attention):
            return False
        return not any(map(self.loads.is_busy, self.machines))

    def run(self) -> Report:
        while not self.is_over:
            self.step()
        return self.report()

    def step(self) -> None:
        now, machines = self.now, self.machines
        self._apply_faults()
        for receivers, frame in self.radio.arrivals(now):
            for name in receivers:
                if name in machines:
                    machines[name].peer.receive(now, frame)
            self.devices.receive(now, receivers, frame)
        self._hand_out_orders()
        self._publish_sites()
        frames = {name: sent for name, machine in machines.items() if (sent := machine.step(now))}
        self.radio.broadcast(now, frames | self.devices.step(now), self.positions() | self.devices.positions())
        self.floor.advance(TICK)
        self._use_batteries()
        self.scorer.observe(self.now, self.floor.poses(), self.floor.people())
        self._ticks += 1
        if machines and self._ticks % TICKS_A_ROLL_CALL == 0:
            self._look_for_attention()
            self._look_for_trouble()

    def add_order(self, order: Order) -> None:
        """Release one more order, now."""
        self._coming.appendleft(Release(self.now, order))
        self._orders += 1

    def expect(self, order: Order) -> None:
        """Set a load down for an order that one of the peers has been given directly."""
        self.loads.place(order)
        if order.id not in self.scorer.open:
            self.scorer.release(Release(self.now, order))

    def add_fault(self, fault: Fault) -> None:
        self.faults.append(fault)

    def positions(self) -> dict[str, Point]:
        return {name: machine.position for name, machine in self.machines.items()}

    def report(self) -> Report:
        frames, volume = self.radio.frames_sent.total(), self.radio.bytes_sent.total()
        peers = len(self.disks)
        report = self.scorer.report(self._orders, self.floor.closest_approach, frames / peers, volume / peers)
        troubles = {name: trouble for name, (time, trouble) in self._troubles.items() if self.now - time < LATELY}
        return replace(report, lowest_charge=self.batteries.lowest, troubles=troubles)

    def _use_batteries(self) -> None:
        for name in self.batteries.charges:
            if name in self.machines:
                is_working = any(self.floor.twist(name)) or self.loads.is_handling(name)
                self.batteries.use(name, TICK, self.floor.pose(name).point, is_working)
                if not self.batteries.charges[name]:
                    self.add_fault(Fault(self.now, power_off=(name,)))

    def _apply_faults(self) -> None:
        active = [fault for fault in self.faults if fault.is_active(self.now)]
        if active == self._active_faults:
            return
        self._active_faults = active
        self.floor.obstacles = [fault.obstacle for fault in active if fault.obstacle]
        self.radio.partitions = [set(fault.partition) for fault in active if fault.partition]
        removed = {name for fault in active for name in fault.remove}
        off = removed.union(*(fault.power_off for fault in active))
        self.devices.switch(off)
        for name in self.disks:
            if name in off and name in self.machines:
                self.machines.pop(name).switch_off()
            elif name not in off and name not in self.machines:
                self.machines[name] = self._boot(name)
        for name in removed & self.floor.poses().keys():
            self.floor.remove(name)

    def _boot(self, name: str) -> RobotMachine | RelayMachine:
        scenario, disk, rng = self.scenario, self.disks[name], Random(self._rng.getrandbits(64))
        if name in scenario.relays:
            return RelayMachine(name, self._key, disk, rng, scenario.relays[name])
        world = self.floor, self.loads, self.batteries
        return RobotMachine(
            name, self._key, disk, rng, scenario.roadmaps[self._vehicles[name]], scenario.sensing, *world
        )

    def _hand_out_orders(self) -> None:
        now, machines = self.now, self.machines
        for order in self.devices.press_buttons(now):
            self.expect(order)
            self._orders += 1
        while self._coming and self._coming[0].time <= now:
            release = self._coming.popleft()
            self.loads.place(release.order)
            self.scorer.release(release)
            self._unaccepted[release.order] = "", now
        for order, (name, since) in list(self._unaccepted.items()) if machines else ():
            if name not in machines or now - since > RETRY_ELSEWHERE:
                name = self._rng.choice(list(machines))
                self._unaccepted[order] = name, now
            if machines[name].peer.is_accepted(order.id):
                del self._unaccepted[order]
            else:
                machines[name].peer.submit(now, order)

    def _publish_sites(self) -> None:
        while self._unpublished and self._unpublished[0][1].at <= self.now and self.machines:
            version, publication = self._unpublished.popleft()
            peer = self._rng.choice(list(self.machines.values())).peer
            for blob in pack_site(publication.site, version):
                peer.blobs.publish(blob)

    def _look_for_trouble(self) -> None:
        for name, machine in self.machines.items():
            if isinstance(machine, RobotMachine) and machine.peer.status and machine.peer.status.trouble:
                self._troubles[name] = self.now, machine.peer.status.trouble

    def _look_for_attention(self) -> None:
        machines = list(self.machines.values())
        entries = machines[self._ticks // TICKS_A_ROLL_CALL % len(machines)].peer.orders.entries
        for order in self.scorer.open:
            if (entry := entries.get(order)) and entry.stage is Stage.ATTENTION:
                self.scorer.flag(order, entry.note or "")
