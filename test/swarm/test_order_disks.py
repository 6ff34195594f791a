"""A robot whose SQLite file cannot grow, among others whose disks work."""

import pytest

from agv_core.order import Order
from agv_core.ports import Action
from agv_fleet.database import Database
from agv_sim.simulation import Simulation
from agv_swarm.orders.entry import Stage

from support.depot import Depot
from support.sites import make_scenario, make_site

ORDER, NEXT = Order("1", "rack", "dock"), Order("2", "rack", "dock")


class Fleet(Depot):
    """Robot a is on a real database."""

    def __init__(self, names, file):
        self.database, self._ballast = Database(file), {}
        super().__init__(names)

    def start(self, name):
        if name == "a":
            self.disks[name] = self.database.read()
        super().start(name)

    def commit(self, name, writes):
        if name != "a":
            return super().commit(name, writes)
        return self.database.save(self[name].orders, writes and writes | self._ballast)

    def fill_disk(self, is_full=True):
        self._ballast = {"ballast": bytes(50_000)} if is_full else {}  # so that any commit needs more pages
        self.database._connection.execute(f"PRAGMA max_page_count = {1 if is_full else 10**6}")


@pytest.fixture
def fleet(tmp_path):
    fleet = Fleet("abcd", tmp_path / "a.db")
    assert fleet.accept("a", ORDER)
    yield fleet
    fleet.database.close()


def test_it_accepts_nothing_says_why_and_is_no_witness_until_there_is_room(fleet):
    fleet.fill_disk()
    assert not fleet.accept("a", NEXT, within=20)
    assert fleet["b"].orders.unfit == {fleet["a"].identity.id: "its disk has failed: database or disk is full"}
    assert NEXT.id not in fleet["b"].orders.entries
    others = [ORDER._replace(id=str(number)) for number in range(3, 9)]
    assert all(fleet.accept("b", order, within=1) for order in others)
    assert not any(fleet["a"].identity.id in entry.witnesses for entry in fleet["b"].orders.entries.values())
    fleet.fill_disk(False)
    assert fleet.accept("a", NEXT)
    fleet.run(15)
    assert not fleet["b"].orders.unfit
    fleet.start("a")
    assert fleet["a"].orders.entries == fleet["b"].orders.entries


def test_a_vote_that_is_not_on_disk_never_counts(tmp_path):
    fleet = Fleet("ab", tmp_path / "a.db")
    assert fleet.accept("a", ORDER)
    fleet.run(3)
    fleet.fill_disk()
    fleet.award("b", ORDER, within=10)
    assert fleet["b"].orders.stage_of(ORDER.id) is Stage.OPEN
    fleet.fill_disk(False)
    fleet.run(5)
    assert fleet["b"].orders.stage_of(ORDER.id) is Stage.AWARDED
    fleet.database.close()


@pytest.mark.parametrize("moves_before", [0, 1])
def test_it_handles_no_load_that_it_cannot_write_down_and_goes_on_afterwards(fleet, moves_before):
    fleet.award("a", ORDER)
    for _ in range(moves_before):
        fleet.arrive("a")
    fleet.fill_disk()
    fleet.arrive("a")
    carrier = fleet.carriers["a"]
    assert (len(fleet.moves), carrier.station) == (moves_before, None)
    assert "disk is full" in carrier.trouble
    fleet.fill_disk(False)
    for _ in range(4):
        fleet.arrive("a")
    assert fleet.moves == [(Action.PICK, "rack"), (Action.DROP, "dock")]
    assert fleet.agreed(ORDER).stage is Stage.DELIVERED


def test_one_that_cannot_count_its_start_stays_silent(fleet):
    fleet.fill_disk()
    fleet.start("a")
    fleet.sent.clear()
    fleet.run(3)
    assert {sender for sender, _ in fleet.sent} == set("bcd")


def test_a_robot_whose_disk_fails_with_a_load_aboard_says_so_and_parks_out_of_the_others_way():
    nodes = {"p": (0, 3), "q": (3, 3), "r": (6, 3), "a": (0, 0), "m": (3, 0), "n": (6, 0), "b": (9, 0)}
    site = make_site(nodes, ["pamnb", "qm", "rn"], loads="ab", parking="pqr")
    simulation = Simulation(make_scenario(site, "pqr", ["ab", "ab", "ba"], duration=170.0), seed=1)
    while not (loaded := [name for name in "pqr" if simulation.loads.carried_by(name)]) and not simulation.is_over:
        simulation.step()
    simulation.machines[loaded[0]].peer.orders.set_fault("its disk has failed")
    while len(simulation.scorer.service_times) < 2 and not simulation.is_over:
        simulation.step()
    report = simulation.report()
    assert (report.delivered, report.troubles) == (2, {loaded[0]: "its disk has failed"})
    assert simulation.floor.pose(loaded[0]).y > 2.9
