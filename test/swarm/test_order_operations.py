"""What operators and robots can do to an order, told as stories of robots whose handlers always work."""

import pytest

from agv_core.errors import InputError
from agv_core.order import Order
from agv_core.ports import Action
from agv_swarm.orders.book import ATTENTION_AFTER
from agv_swarm.orders.carrier import HAND_BACK_AFTER
from agv_swarm.orders.entry import MAX_RECORD_BYTES, Harm, Kind, Load, Resolution, Stage
from agv_swarm.peer import Peer

from support.depot import Depot
from support.network import Network

ORDER = Order("o/1", "rack", "dock")
PICK = Action.PICK, "rack"


def at(stage, names="abc", order=ORDER):
    """A fleet in which the order has got that far, with robot a."""
    depot = Depot(names)
    assert depot.accept("b", order)
    if stage > Stage.OPEN:
        depot.award("a", order)
    if stage > Stage.AWARDED:
        depot.arrive("a")
    if stage is Stage.ATTENTION:
        depot.unload("a")
    depot.run(1)
    assert depot.agreed(order).stage is stage
    return depot


def kinds(entry):
    return [event.kind for event in entry.timeline]


@pytest.mark.parametrize("stage", [Stage.OPEN, Stage.AWARDED, Stage.ATTENTION])
def test_an_order_with_no_load_aboard_is_cancelled_and_nothing_moves(stage):
    depot = at(stage)
    moves = list(depot.moves)
    depot["c"].orders.cancel(ORDER.id, Load.FINISH)
    depot.run(2)
    depot.arrive("a")
    assert (depot.agreed(ORDER).stage, depot.moves) == (Stage.CANCELLED, moves)


@pytest.mark.parametrize(
    ("load", "station", "ends_at", "stage"),
    [
        (Load.FINISH, None, "dock", Stage.DELIVERED),
        (Load.RETURN, None, "rack", Stage.CANCELLED),
        (Load.DIVERT, "bench", "bench", Stage.CANCELLED),
    ],
)
def test_a_load_that_is_aboard_goes_where_the_latest_cancel_says_even_after_a_restart(load, station, ends_at, stage):
    depot = at(Stage.CARRIED)
    depot["b"].orders.cancel(ORDER.id, Load.DIVERT, "elsewhere")
    depot.run(1)
    depot["c"].orders.cancel(ORDER.id, load, station)
    depot.run(1)
    depot.start("a")
    depot.arrive("a")
    assert depot.moves == [PICK, (Action.DROP, ends_at)]
    assert depot.agreed(ORDER).stage is stage


def test_a_cancel_outlasts_a_split_and_the_peer_that_took_it_and_catches_up_with_the_load():
    depot = at(Stage.AWARDED)
    depot.split("a", "bc")
    depot["c"].orders.cancel(ORDER.id)
    depot.arrive("a")
    depot.crash("c")
    depot.heal()
    depot.run(12)
    depot.arrive("a")
    assert depot.moves == [PICK, (Action.DROP, "rack")]
    assert depot.agreed(ORDER).note == "the load was put down at rack"


@pytest.mark.parametrize(
    ("stage", "call", "cause"),
    [
        (Stage.OPEN, lambda book: book.cancel("nothing"), "there is no order"),
        (Stage.OPEN, lambda book: book.cancel(ORDER.id, Load.DIVERT), "a station is needed"),
        (Stage.OPEN, lambda book: book.cancel(ORDER.id, Load.DIVERT, "x" * 200), "120 bytes"),
        (Stage.OPEN, lambda book: book.set_priority(ORDER.id, 10), "from 0 to 9"),
        (Stage.OPEN, lambda book: book.force(ORDER.id), "its witnesses are heard"),
        (Stage.CARRIED, lambda book: book.force(ORDER.id), "which is carried"),
        (Stage.CARRIED, lambda book: book.resolve(ORDER.id, Resolution.AGAIN), "which is carried"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(stage, call, cause):
    book = at(stage, "ab")["b"].orders
    before = dict(book.entries)
    with pytest.raises(InputError, match=cause):
        call(book)
    assert book.entries == before


def test_a_robot_in_lasting_trouble_hands_its_award_back_and_another_serves_it():
    depot = at(Stage.AWARDED)
    depot.run(HAND_BACK_AFTER + 1, lambda: depot.carriers["a"].note_trouble(depot.now, "it is blocked"))
    depot.award("c", ORDER)
    for name in "acac":
        depot.arrive(name)
    entry = depot.agreed(ORDER)
    assert (entry.robot_name, depot.moves) == ("c", [PICK, (Action.DROP, "dock")])
    story = [(Kind.AWARDED, "a"), (Kind.HANDED_BACK, "it is blocked"), (Kind.AWARDED, "c")]
    assert [(event.kind, event.text) for event in entry.timeline[1:4]] == story


def test_a_load_that_is_aboard_is_not_handed_back():
    depot = at(Stage.CARRIED)
    depot.carriers["a"].hand_back("it is drained")
    depot.run(1)
    assert depot.agreed(ORDER).stage is Stage.CARRIED


def test_a_robot_that_was_given_up_as_silent_hands_back_what_it_never_lifted():
    depot = at(Stage.AWARDED)
    depot.crash("a")
    depot.run(ATTENTION_AFTER + 5)
    assert depot.agreed(ORDER).stage is Stage.ATTENTION
    depot.start("a")
    depot.run(10)
    assert depot.agreed(ORDER).stage is Stage.OPEN


@pytest.mark.parametrize("stage", [Stage.AWARDED, Stage.CARRIED])
@pytest.mark.parametrize(
    ("resolution", "outcome"), list(zip(Resolution, (Stage.DELIVERED, Stage.CANCELLED, Stage.OPEN), strict=True))
)
def test_a_retired_robots_order_waits_for_an_operator_who_may_answer_twice(stage, resolution, outcome):
    depot = at(stage)
    robot = depot["a"].identity.id
    depot.crash("a")
    depot["b"].orders.retire(robot)
    depot.run(1)
    assert depot.agreed(ORDER).note == "its robot was retired"
    for name in "bcc":
        depot[name].orders.resolve(ORDER.id, resolution)
    depot.run(12)
    assert depot.agreed(ORDER).stage is outcome


def test_a_robot_that_turns_up_with_the_load_stops_an_order_from_being_tried_again():
    depot = at(Stage.CARRIED)
    depot.split("a", "bc")
    depot["b"].orders.retire(depot["a"].identity.id)
    depot["b"].orders.resolve(ORDER.id, Resolution.AGAIN)
    depot.heal()
    depot.run(12)
    assert depot.agreed(ORDER).stage is Stage.ATTENTION
    depot.arrive("a")
    assert depot.agreed(ORDER)[4:7:2] == (Stage.DELIVERED, "a")


def witnesses_and_others(depot):
    ids = depot.agreed(ORDER).witnesses
    witnesses = [name for name, peer in depot.peers.items() if peer.identity.id in ids]
    return witnesses, [name for name in depot.peers if name not in witnesses]


def test_an_order_whose_witnesses_are_gone_waits_until_it_is_forced():
    depot = at(Stage.OPEN, "abcde")
    witnesses, (robot, _) = witnesses_and_others(depot)
    for name in witnesses[:2]:
        depot.crash(name)
    depot.award(robot, ORDER, within=30)
    assert depot.agreed(ORDER).stage is Stage.OPEN
    depot[robot].orders.force(ORDER.id)
    depot.award(robot, ORDER)
    for name in witnesses[:2]:
        depot.start(name)
    depot.run(10)
    assert (depot.agreed(ORDER).robot_name, depot.agreed(ORDER).twin) == (robot, None)


def test_forcing_an_order_whose_witnesses_were_only_cut_off_is_reported():
    depot = at(Stage.OPEN, "abcde")
    witnesses, others = witnesses_and_others(depot)
    depot.split(witnesses, others)
    depot.run(6)
    depot[others[0]].orders.force(ORDER.id)
    for side in (witnesses, others):
        depot.award(side[0], ORDER)
    depot.heal()
    depot.run(12)
    assert (depot.agreed(ORDER).stage, depot.agreed(ORDER).harm) == (Stage.ATTENTION, Harm.AWARDED_TWICE)


def test_a_change_of_priority_survives_an_award_elsewhere_and_leaves_it_the_same_order():
    depot = at(Stage.OPEN, "abc")
    depot.split("ab", "c")
    depot["c"].orders.set_priority(ORDER.id, 7)
    depot.award("a", ORDER)
    depot.heal()
    depot.run(12)
    assert depot.agreed(ORDER)[::4][:2] == (ORDER._replace(priority=7), Stage.AWARDED)
    depot["b"].submit(depot.now, ORDER)
    with pytest.raises(InputError, match="on other terms"):
        depot["b"].submit(depot.now, ORDER._replace(priority=7))


def test_a_peer_that_joins_later_shows_an_orders_history_with_its_timings():
    depot = at(Stage.OPEN, "abc")
    given_at = depot.now - depot["b"].orders.age(ORDER.id)
    depot.run(10)
    depot.award("a", ORDER)
    depot.arrive("a")
    depot.run(20)
    service_time = depot.now - given_at
    depot.arrive("a")
    depot.disks["c"] = {}
    depot.start("c")
    depot.run(3)
    entry = depot["c"].orders.entries[ORDER.id]
    assert kinds(entry) == [Kind.GIVEN, Kind.AWARDED, Kind.LIFTED, Kind.DELIVERED]
    assert entry.timeline[-1].at == pytest.approx(service_time, abs=0.5)


def test_the_largest_order_with_the_longest_story_still_fits_a_frame():
    order = Order("i" * 120, "p" * 120, "d" * 120, 9, 0, 10**8, 10**6, tuple(str(n) * 15 for n in range(8)))
    depot = at(Stage.OPEN, ["a", "b", robot := "r" * 120], order)
    for _ in range(8):
        depot.award(robot, order, reason="é" * 300)
        depot.carriers[robot].hand_back("w" * 300)
    depot.award(robot, order, reason="é" * 300)
    depot.arrive(robot)
    depot["a"].orders.set_priority(order.id, 1)
    depot["b"].orders.cancel(order.id, Load.DIVERT, "s" * 120)
    depot.run(1)
    depot.arrive(robot)
    entry = depot.agreed(order)
    assert (entry.stage, depot.moves[-1]) == (Stage.CANCELLED, (Action.DROP, "s" * 120))
    assert len(entry.record().body) < MAX_RECORD_BYTES


def twins(other):
    depot = Depot("abcdef")
    depot.split("abc", "def")
    assert depot.accept("a", ORDER)
    assert depot.accept("d", other)
    return depot


def meet(depot):
    depot.heal()
    depot.run(15)
    return depot.agreed(ORDER)


def test_twins_that_meet_in_time_are_served_once():
    depot = twins(ORDER)
    depot.award("a", ORDER)
    assert (meet(depot).robot_name, depot.agreed(ORDER).twin.harm) == ("a", Harm.NONE)
    assert not depot["d"].orders.conflicts


def test_a_twin_with_other_stations_is_reported_until_an_operator_has_seen_it():
    depot = twins(ORDER._replace(dropoff="bench"))
    depot.award("a", ORDER)
    assert meet(depot).order == ORDER
    assert "from 'rack' to 'bench', was dropped" in depot["f"].orders.conflicts[ORDER.id].twin.text
    depot["f"].orders.acknowledge(ORDER.id)
    depot.run(1)
    assert not depot["a"].orders.conflicts


@pytest.mark.parametrize(("arrivals", "stage"), [(0, Stage.ATTENTION), (2, Stage.DELIVERED)])
def test_twins_that_were_both_awarded_are_reported_and_lifted_no_more(arrivals, stage):
    depot = twins(ORDER)
    for robot in "ad":
        depot.award(robot, ORDER)
        for _ in range(arrivals):
            depot.arrive(robot)
    entry = meet(depot)
    assert (entry.stage, entry.twin.text) == (stage, "it was awarded twice over, to a and d")
    assert [depot.carriers[robot].station for robot in "ad"] == [None, None]


@pytest.mark.parametrize("number", range(6))
def test_only_one_side_of_a_short_split_accepts_an_id(number):
    network, order = Network("abcdef"), ORDER._replace(id=str(number))
    network.run(4)
    network.split("abc", "def")
    network.run(6)
    assert sorted(network.accept(name, order, within=5) for name in "ad") == [False, True]


def with_consoles(names):
    return Network(names, make=lambda name, *rest: Peer(name, *rest, comes_and_goes=name.isupper()))


@pytest.mark.parametrize("names", ["aXY", "abX", "abcX"])
def test_orders_are_still_accepted_at_once_when_any_one_peer_has_stopped(names):
    network = with_consoles(names)
    network.run(4)
    network.crash("a")
    network.run(7)
    assert all(network.accept("X", ORDER._replace(id=str(number)), within=1) for number in range(4))


def test_closing_every_console_stalls_no_order():
    network = with_consoles("abcXY")
    orders = [ORDER._replace(id=str(number)) for number in range(8)]
    assert all(network.accept("X", order) for order in orders)
    network.crash("X")
    network.crash("Y")
    network.run(6)
    assert len(network["a"].orders.to_be_served(network.now)) == len(orders)


def test_the_lesser_side_of_a_split_takes_no_new_id_even_at_a_peer_that_knows_no_better():
    network = Network("abcdefgh")
    network.crash("h")
    network.run(4)
    network.split("abcde", "fgh")
    network.run(40)
    network.start("h")
    assert [network.accept(name, ORDER, within=5) for name in "fha"] == [False, False, True]


def test_a_clock_that_jumps_takes_nobody_for_silent():
    depot = at(Stage.CARRIED)
    before = depot.agreed(ORDER)
    depot.now += 10**6
    depot.split("a", "bc")
    depot.run(10)
    assert depot.agreed(ORDER) == before
