from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agv_comms import ranges
from agv_comms.mesh import Mesh
from agv_comms.ranges import RangeSet
from agv_comms.replica import Record, Replica, Shelf
from agv_comms.store import Identity, Store
from agv_comms.wire import WireError, pack
from agv_core.errors import InputError
from agv_core.order import Order
from agv_swarm.orders import ledger
from agv_swarm.orders.archive import number_of
from agv_swarm.orders.entry import Stage

from support.depot import Depot
from support.network import KEY

OLD, DROPPED = Order("älter/x", "rack", "dock"), Order("order_0", "rack", "dock")


@pytest.fixture(autouse=True)
def short_memory(monkeypatch):
    monkeypatch.setattr(ledger, "KEPT", 2)
    monkeypatch.setattr(ledger, "BATCH", 2)


def serve(depot, *orders):
    for order in orders:
        assert depot.accept("a", order)
        depot.award("a", order, within=1)
        depot.arrive("a")
        depot.arrive("a")


def numbered(*numbers):
    return [Order(f"order_{number}", "rack", "dock") for number in numbers]


@pytest.fixture
def depot():
    """The old order is delivered and compacted. d and e were switched off while it was open."""
    depot = Depot("abc")
    assert depot.accept("a", OLD)
    assert depot.accept("a", DROPPED)
    for name in "de":
        depot.disks[name] = {}
        depot.heal()
        depot.start(name)
    depot.run(3)
    assert OLD.id in depot["e"].orders.open
    depot.crash("d")
    depot.crash("e")
    depot["b"].orders.cancel(DROPPED.id)
    serve(depot, OLD, *numbered(1, 2, 3, 4))
    assert depot.agreed(OLD) is depot.agreed(DROPPED) is None
    depot.moves.clear()
    return depot


def test_a_compacted_order_still_answers_how_it_ended_after_a_restart_and_at_a_new_peer(depot):
    depot.disks["c"] = {}
    for name in "bc":
        depot.start(name)
    depot.run(3)
    for book in (depot["b"].orders, depot["c"].orders):
        stages = [book.stage_of(order) for order in (OLD.id, DROPPED.id, "order_5", "order_01")]
        assert stages == [Stage.DELIVERED, Stage.CANCELLED, None, None]
        assert book.ended == {Stage.DELIVERED: 5, Stage.CANCELLED: 1}
        with pytest.raises(InputError, match="which is delivered"):
            book.cancel(OLD.id)


def test_an_old_id_sent_again_is_no_new_delivery(depot):
    depot["b"].submit(depot.now, OLD)
    depot.award("a", OLD)
    assert depot["b"].is_accepted(OLD.id)
    assert (depot.agreed(OLD), depot.carriers["a"].awards) == (None, [])


def test_peers_back_after_a_month_revive_nothing(depot):
    depot.now += 30 * 86400
    for name in "de":
        depot.start(name)
    depot.award("d", OLD, within=5)
    depot.arrive("d")
    assert (depot.agreed(OLD), depot.moves) == (None, [])
    assert depot["d"].store.values("record/") == depot["a"].store.values("record/")


def test_ids_that_count_up_leave_nothing_that_grows(depot):
    def stored():
        return len(depot.disks["b"]), len(depot["b"].orders.entries)

    before = stored()
    serve(depot, *numbered(5, 6, 7, 8))
    assert stored() == before


def test_ids_that_differ_anywhere_have_numbers_that_differ():
    ids = ["", "a", "7", "07", "8", "a7", "7a", "a7b", "ab7", "1-2", "2-1", "12", "9" * 40, "9" * 41, "\u0667", "7\n"]
    assert len(set(map(number_of, ids))) == len(ids)
    assert number_of("WMS-2027-0042/b") + 1 == number_of("WMS-2027-0043/b")


def range_set(store=None):
    store = store or Store({})
    replica = Replica(Mesh(Identity("a", 1, 1), KEY), store, Random(0), print, Shelf())
    return RangeSet(replica, "set/"), replica, store


@settings(max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 120) | st.integers(0, 2**63 - 1), max_size=150), st.randoms(use_true_random=False))
def test_the_pages_of_a_set_depend_on_its_numbers_alone(numbers, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranges, "PAGE_BYTES", 24)
        (at_once, first, store), (singly, second, _), (copied, third, _) = range_set(), range_set(), range_set()
        at_once.add(numbers)
        for number in rng.sample(numbers, len(numbers)):
            singly.add([number])
        for page in first.records():
            copied.absorb(page)
        assert list(first.records()) == list(second.records()) == list(third.records())
        for found in (singly, range_set(store)[0]):
            assert found.size == len(set(numbers))
            assert all((number in found) == (number in numbers) for number in [*numbers, *range(125)])


@pytest.mark.parametrize(
    ("page", "steps"), [("2", [0, 1]), ("", [1]), ("", []), ("", [5, 0]), ("", [-1, 2]), ("0", [2**62, 1])]
)
def test_a_page_that_makes_no_sense_is_refused(page, steps):
    numbers, _, _ = range_set()
    with pytest.raises(WireError):
        numbers.absorb(Record(f"set/{page}", 0, pack(steps)))
    assert numbers.size == 0
