"""The robots' batteries, for the vehicles that describe one."""

import math
from collections.abc import Iterable, Mapping

from agv_core.geometry import Point
from agv_core.ports import BatteryStatus
from agv_core.site import Site, StationKind
from agv_core.vehicle import Vehicle
from agv_sim.loads import REACH


class Batteries:
    def __init__(self, sites: Iterable[Site], vehicles: Mapping[str, Vehicle], charges: Mapping[str, float]) -> None:
        self._models = {name: vehicle.battery for name, vehicle in vehicles.items() if vehicle.battery}
        self._chargers = [
            site.nodes[s.node] for site in sites for s in site.stations.values() if s.kind is StationKind.CHARGER
        ]
        self.charges = {name: charges.get(name, 1.0) for name in self._models}
        self.lowest = min(self.charges.values(), default=None)  # so far

    def status(self, robot: str) -> BatteryStatus | None:
        return BatteryStatus(self.charges[robot]) if robot in self.charges else None

    def use(self, robot: str, seconds: float, position: Point, is_working: bool) -> None:
        battery = self._models[robot]
        if is_working:
            power = -battery.working_power
        elif any(math.dist(position, charger) <= REACH for charger in self._chargers):
            power = battery.charging_power
        else:
            power = -battery.idle_power
        charge = self.charges[robot] = min(max(self.charges[robot] + battery.share(power, seconds), 0.0), 1.0)
        self.lowest = charge if self.lowest is None else min(self.lowest, charge)
