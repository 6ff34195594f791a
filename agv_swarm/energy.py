"""A robot's battery: how long it may still work, and its turn at the chargers that the fleet shares."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from agv_core.ports import BatteryStatus
from agv_core.site import StationKind
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Activity, Status
from agv_swarm.roadmap import Roadmap

# In % of the capacity.
RESERVE = 10  # never planned with: it is for the queue at the chargers
LOW = 25  # below this a robot takes no more orders,
RECOVERED = 50  # until it has this much
TOP_UP = 80  # below this an idle robot looks for a charger,
FULL = 98  # and stays until it has this much, or work comes
MUCH_LESS = 30
TRAFFIC = 2.0  # times that a trip may take longer than on an empty floor


class Claim(NamedTuple):
    """One robot's on one charger."""

    charge: int
    distance: int
    robot: int

    def displaces(self, other: "Claim") -> bool:
        """Only a far greater need does, since changing places costs both robots time."""
        return other.charge > self.charge + min(self.charge, MUCH_LESS)

    def beats(self, other: "Claim") -> bool:
        return self.displaces(other) or (not other.displaces(self) and self[1:] < other[1:])


class Energy:
    def __init__(self, robot: int, roadmap: Roadmap) -> None:
        self.charge: int | None = None  # %. None if the vehicle describes no battery, or until it has reported.
        self.is_low = False
        self._robot = robot
        self._battery = roadmap.vehicle.battery
        self._roadmap = roadmap
        self._travel = travel_on(roadmap)
        stations = roadmap.site.stations.items()
        self._all_chargers = {roadmap.stations[name] for name, one in stations if one.kind is StationKind.CHARGER}

    def note(self, status: BatteryStatus | None) -> None:
        if self._battery and status and 0 <= status.charge <= 1:
            self.charge = int(100 * status.charge)
            self.is_low = self.charge < (RECOVERED if self.is_low else LOW)

    @property
    def trouble(self) -> str | None:
        if self._battery and self._all_chargers and not self._travel.chargers:
            return "no charger is on lanes that are open to it"
        return "its battery has not reported its charge" if self._battery and self.charge is None else None

    @property
    def endurance(self) -> int | None:
        """Tenths of a second of work on an empty floor that it can take on, the way to a charger included."""
        if self._battery is None:
            return None
        if self.charge is None or self.is_low:
            return 0
        seconds = (self.charge - RESERVE) / 100 / self._battery.share(self._battery.working_power, TRAFFIC)
        return min(int(10 * seconds), 2**31)

    def choose_charger(
        self, frontier: int, present: int | None, fleet: Mapping[int, Status], unfit: Collection[int] = ()
    ) -> int | None:
        """For a robot with no work: the charger to go to or stay at, if it needs one and its turn has come."""
        chargers = [stop for stop in self._travel.chargers if stop not in unfit]
        if self.charge is None or self.charge >= (FULL if present in chargers else TOP_UP):
            return None
        own = {stop: Claim(self.charge, self._travel.between(frontier, stop), self._robot) for stop in chargers}
        rivals = self._rivals(fleet)
        if present in own and all(map(own[present].beats, rivals[present])):
            return present
        free = [stop for stop in chargers if not rivals[stop]]
        needier = sum(self._is_waiting(status) and (status.charge or 0) < self.charge for status in fleet.values())
        if len(free) > needier:
            return min(free, key=own.__getitem__)
        held = [stop for stop in chargers if rivals[stop] and all(map(own[stop].displaces, rivals[stop]))]
        return None if needier else max(held, key=lambda stop: min(rivals[stop]), default=None)

    def _rivals(self, fleet: Mapping[int, Status]) -> dict[int, list[Claim]]:
        rivals: dict[int, list[Claim]] = {stop: [] for stop in self._travel.chargers}
        for robot, status in fleet.items():
            if robot == self._robot or status.activity in (Activity.STUCK, Activity.LEFT):
                continue
            if status.parking in rivals and status.charge is not None and status.intent:
                distance = self._travel.between(status.intent.frontier, status.parking)
                rivals[status.parking].append(Claim(status.charge, distance, robot))
        return rivals

    def _is_waiting(self, status: Status) -> bool:
        """For one of the chargers that are open to us."""
        if status.activity is not Activity.IDLE or status.charge is None or not (free := status.availability):
            return False
        is_open = free.abilities.places(self._roadmap)
        return status.parking not in self._all_chargers and any(is_open[stop] for stop in self._travel.chargers)
