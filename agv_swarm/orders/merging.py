"""Making one entry of two for the same order. The one that has got further wins, and nobody's wishes are lost."""

from agv_comms.wire import pack
from agv_swarm.orders.entry import Entry, Harm, Stage, Twin, clip


def merge(one: Entry, other: Entry) -> Entry:
    loser, winner = sorted((one, other), key=_progress)
    twin = max(filter(None, (one.twin, other.twin, _as_twin(loser, winner))), default=None)
    recall = max(filter(None, (one.recall, other.recall)), default=None)
    if ranking := max(filter(None, (one.ranking, other.ranking)), default=None):
        order, ranking = winner.order._replace(priority=ranking.priority), ranking._replace(given=winner.given.priority)
        winner = winner._replace(order=order, ranking=ranking)
    return winner._replace(recall=recall, twin=twin)


def awarded_twice(*robots: str | None) -> Twin:
    names = " and ".join(sorted({name for name in robots if name}))
    return Twin(Harm.AWARDED_TWICE, text=clip("it was awarded twice over" + (f", to {names}" if names else "")))


def _progress(entry: Entry) -> tuple[object, ...]:
    """A total order, in which each question is open over one unbroken stretch. So one that has closed stays closed."""
    finality = entry.stage if entry.stage.is_final else Stage.OPEN
    question = entry.epoch, entry.stage, entry.lineage, entry.witnesses
    # Whatever the robot said of its load outranks a report that it is silent.
    details = not entry.awaits_its_robot, entry.changes, pack((entry.given, *entry[1:-3]))
    return finality, entry.was_awarded, *question, *details


def _as_twin(loser: Entry, winner: Entry) -> Twin | None:
    if loser.lineage == winner.lineage:
        return awarded_twice(loser.robot_name, winner.robot_name) if _was_served_again(loser, winner) else None
    if _led_to(loser, winner) or _led_to(winner, loser):
        return None
    if loser.was_awarded and winner.was_awarded:
        return awarded_twice(loser.robot_name, winner.robot_name)
    if (lost := loser.given) != winner.given:
        text = f"another order with this id, from {lost.pickup!r} to {lost.dropoff!r}, was dropped"
        return Twin(Harm.OTHER_TERMS, text=clip(text))
    return Twin(Harm.NONE)


def _led_to(earlier: Entry, forced: Entry) -> bool:
    is_before_fork = (earlier.epoch, earlier.stage) <= (forced.lineage.forked_at, Stage.OPEN)
    is_same_copy = earlier.lineage.copy == forced.lineage.copy
    return bool(forced.lineage.branch) and is_same_copy and is_before_fork and not earlier.stage.is_final


def _was_served_again(loser: Entry, winner: Entry) -> bool:
    """As when an operator has an order tried again that its robot, out of earshot, had delivered."""
    first, second = sorted((loser, winner), key=lambda entry: entry.epoch)
    was_lifted = second.stage in (Stage.CARRIED, Stage.DELIVERED)
    return first.stage is Stage.DELIVERED and first.epoch < second.epoch and first.robot != second.robot and was_lifted
