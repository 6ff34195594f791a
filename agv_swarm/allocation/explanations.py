"""Why an order went to its robot, or why it waits, from what any peer knows."""

from collections.abc import Mapping

from agv_core.order import Order
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Abilities, Activity, Availability, Status
from agv_swarm.orders.entry import Entry, Stage, tag
from agv_swarm.peer import BasePeer
from agv_swarm.roadmap import Roadmap


def explain(entry: Entry, peer: BasePeer, roadmap: Roadmap, now: float) -> str:
    if entry.stage is not Stage.OPEN:
        return entry.note or entry.reason or entry.stage.name.lower()
    order, fleet = entry.order, peer.robots_present(now, roadmap)
    if strange := [station for station in (order.pickup, order.dropoff) if station not in roadmap.stations]:
        return f"this site has no station {strange[0]!r}"
    if not peer.orders.can_be_decided(now, entry):
        return "most of its witnesses are silent, so it cannot be awarded"
    if entry.recall:
        return "its witnesses are cancelling it"
    for robot, status in fleet.items():
        if status.availability and status.availability.target == tag(order.id):
            return explain_choice(order, robot, fleet, roadmap)
    if (wait := order.earliest - peer.orders.ages.of(order.id)) > 0:
        return f"its earliest start is in {wait:.0f} s"
    return _explain_waiting(order, fleet, roadmap)


def explain_choice(order: Order, robot: int, fleet: Mapping[int, Status], roadmap: Roadmap) -> str:
    """How the robot compares with the best placed of the others."""
    arrivals = _arrivals(order, fleet, roadmap)
    if (own := arrivals.pop(robot, None)) is None:
        return f"{fleet[robot].name} set off for it"
    chosen = f"{fleet[robot].name}, {own:.0f} s away,"
    if not arrivals:
        return f"{chosen} was the only robot that could take it"
    rival = min(arrivals, key=arrivals.__getitem__)
    other = f"{fleet[rival].name}, {arrivals[rival]:.0f} s away"
    if arrivals[rival] >= own:
        return f"{chosen} could be there first; next was {other}"
    return f"{chosen} took it, since the fleet's plan had other work for {other}"


def _explain_waiting(order: Order, fleet: Mapping[int, Status], roadmap: Roadmap) -> str:
    in_service = [status.availability for status in fleet.values() if status.availability]
    if not in_service:
        return "no robot is in service"
    if not any(free.abilities.suit(order) for free in in_service):
        return f"no robot in service has {order.wants}"
    if not any(free.abilities.suit(order) and free.abilities.reach(order, roadmap) for free in in_service):
        return "the lanes to its stations are open to no robot in service that could take it"
    if not (arrivals := _arrivals(order, fleet, roadmap)):
        return "no robot that suits it has the charge to finish it and reach a charger"
    first = min(arrivals, key=arrivals.__getitem__)
    soonest = f"the best placed is {fleet[first].name}, {arrivals[first]:.0f} s away"
    if any(fleet[robot].activity is Activity.IDLE for robot in arrivals):
        return f"the plan keeps it for a robot that is not free yet; {soonest}"
    return f"every robot that suits it has other work first; {soonest}"


def _arrivals(order: Order, fleet: Mapping[int, Status], roadmap: Roadmap) -> dict[int, float]:
    """Seconds in which each robot that could serve the order could be at its pickup."""
    travel, speed = travel_on(roadmap), Abilities.of(roadmap.vehicle).speed
    pickup, dropoff = roadmap.stations[order.pickup], roadmap.stations[order.dropoff]
    rest = travel.work(pickup, dropoff) + travel.to_charger(dropoff)

    def time(free: Availability, more: int) -> float:
        return free.delay + (travel.between(free.stop, pickup) + more) * speed / free.abilities.speed

    return {
        robot: time(free, 0) / 10
        for robot, status in fleet.items()
        if (free := status.availability)
        and free.abilities.suit(order)
        and free.abilities.reach(order, roadmap)
        and (free.endurance is None or time(free, rest) <= free.endurance)
    }
