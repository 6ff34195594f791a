from itertools import combinations_with_replacement, pairwise, permutations
from random import Random

import numpy as np
import pytest

from agv_comms.frames import MAX_BODY_BYTES
from agv_comms.wire import WireError, pack
from agv_core.order import Order
from agv_core.vehicle import Vehicle
from agv_sim.warehouse import generate_site
from agv_swarm.allocation.colony import Colony, ColonySettings, Plan, write
from agv_swarm.allocation.costing import Costing, Demands
from agv_swarm.allocation.dispatcher import NO_SHOW_ROUNDS, Dispatcher
from agv_swarm.allocation.plans import END, team_cost
from agv_swarm.allocation.travel import travel_on
from agv_swarm.fleet import Abilities, Availability
from agv_swarm.orders.entry import Entry, tag
from agv_swarm.roadmap import compile_roadmap

ROADMAP = compile_roadmap(generate_site(aisles=6, bays=5), Vehicle())
LOADS = [name for name in ROADMAP.stations if not name.startswith("park")]
USUAL = Abilities.of(Vehicle())
NEAR, FAR = Order("near", "rack_1_2", "rack_1_3"), Order("far", "rack_5_2", "dock_5")


def at(station, **changes):
    return Availability(ROADMAP.stations[station], 0, None, False, USUAL)._replace(**changes)


def demands(*orders, passed_over=0, age=0.0):
    """The first order is the oldest."""
    entries = {order.id: Entry(order, passed_over * bool(i), ()) for i, order in enumerate(orders)}
    return Demands(entries, dict.fromkeys(entries, age), passed_over)


def random_batch(seed, robots, orders):
    rng = Random(seed)
    fleet = {robot: at(rng.choice(LOADS)) for robot in range(robots)}
    return fleet, demands(*(Order(f"o{i}", *rng.sample(LOADS, 2)) for i in range(orders)))


def random_problem(seed, robots, orders):
    return Costing(ROADMAP).problem(*random_batch(seed, robots, orders))


def colony(seed=0):
    return Colony(np.random.default_rng(seed), ColonySettings())


def search(colony, problem, rounds):
    for _ in range(rounds):
        colony.search(problem, colony.update(problem, ()), home=0)
    return colony.update(problem, ())


def cost(problem, table):
    return team_cost(problem, table, np.arange(len(table)))


def told(problem, table):
    return write(problem, table, np.arange(len(table)))


def dispatcher(robot):
    return Dispatcher(robot, ROADMAP, np.random.default_rng(robot))


def choices(fleet, demands):
    """What each robot heads for after one round in which it hears those before it, and a moment's thought."""
    dispatchers = {robot: dispatcher(robot) for robot in fleet}
    for speaker in dispatchers.values():
        speaker.choose(fleet, demands, is_round=True)
        if plan := speaker.take_plan():
            for listener in dispatchers.values():
                listener.hear(plan)
    chosen = (each.choose(fleet, demands, is_round=False) for each in dispatchers.values())
    return [entry and entry.order.id for entry in chosen]


def every_table(problem):
    robots, orders = len(problem.robots), len(problem.orders)
    for sequence in permutations(range(orders)):
        for cuts in combinations_with_replacement(range(orders + 1), robots - 1):
            rows = [sequence[start:end] for start, end in pairwise((0, *cuts, orders))]
            yield np.array([[*row, *[END] * (problem.depth + 1 - len(row))] for row in rows])


@pytest.mark.parametrize("seed", range(6))
def test_a_small_batch_is_solved_exactly(seed):
    problem = random_problem(seed, robots=3, orders=5)
    assert cost(problem, search(colony(), problem, 5)) == min(cost(problem, table) for table in every_table(problem))


def test_every_order_is_planned_once_and_rounds_never_make_it_worse():
    problem, ants = random_problem(0, robots=8, orders=40), colony()
    tables = [search(ants, problem, 1) for _ in range(10)]
    assert all(sorted(table[table != END]) == list(range(40)) for table in tables)
    costs = [cost(problem, table) for table in tables]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < costs[0]


@pytest.mark.parametrize("seed", range(4))
def test_two_colonies_that_trade_plans_end_with_the_same_one_which_is_no_worse_than_either(seed):
    problem, pair = random_problem(seed, robots=30, orders=50), (colony(0), colony(1))
    tables = [search(each, problem, 1) for each in pair]
    one, other = (each.update(problem, [told(problem, table)]) for each, table in zip(pair, tables[::-1], strict=True))
    assert (one == other).all()
    assert cost(problem, one) <= min(cost(problem, table) for table in tables)


def test_a_plan_that_names_strangers_and_repeats_is_put_right():
    problem = random_problem(2, robots=2, orders=3)
    orders = np.array([tag("o1"), tag("o1"), 77, tag("o0"), tag("o2")], "<u4")
    table = colony().update(problem, [Plan(np.array([0, 9], "<u4").tobytes(), bytes([3, 2]), orders.tobytes())])
    assert sorted(table[table != END]) == [0, 1, 2]


def test_a_plan_whose_rows_do_not_add_up_is_refused():
    with pytest.raises(WireError):
        dispatcher(0).hear(Plan(bytes(4), bytes([2]), bytes(4)))


def test_a_plan_for_hundreds_of_robots_fits_a_frame():
    speaker = dispatcher(0)
    assert speaker.choose(*random_batch(0, robots=400, orders=1000), is_round=True)
    assert MAX_BODY_BYTES / 2 < len(pack(speaker.take_plan())) <= MAX_BODY_BYTES


def test_no_two_robots_head_for_one_order():
    assert len(set(choices(*random_batch(0, robots=20, orders=100))) - {None}) == 20


def test_the_newest_of_a_thousand_orders_is_taken_if_it_is_the_best():
    backlog = [FAR._replace(id=f"o{i}") for i in range(999)]
    assert choices({0: at("rack_1_1")}, demands(*backlog, NEAR)) == ["near"]


@pytest.mark.parametrize("rivals", [1, 200])
def test_an_order_that_is_passed_over_again_and_again_goes_first_in_the_end(rivals):
    orders = FAR, *(NEAR._replace(id=f"o{i}") for i in range(rivals))
    assert choices({0: at("rack_1_1")}, demands(*orders)) != ["far"]
    assert choices({0: at("rack_1_1")}, demands(*orders, passed_over=100 * rivals)) == ["far"]


@pytest.mark.parametrize("terms", [{"priority": 9}, {"due": 60}])
def test_an_urgent_order_goes_before_a_handy_one(terms):
    assert choices({0: at("rack_1_1")}, demands(FAR._replace(**terms), NEAR)) == ["far"]


def test_a_due_time_that_is_far_off_changes_nothing():
    assert choices({0: at("rack_1_1")}, demands(FAR._replace(due=3600), NEAR)) == ["near"]


def test_a_robot_sets_off_for_an_order_with_an_earliest_start_only_when_it_has_to():
    order = FAR._replace(earliest=300)
    chosen = [choices({0: at("rack_1_1")}, demands(order, age=age)) for age in (0, 220, 290)]
    assert chosen == [[None], [None], ["far"]]


def test_an_order_waits_for_a_busy_robot_that_will_end_beside_it():
    assert choices({0: at("dock_5"), 1: at("rack_1_1", delay=20, is_busy=True)}, demands(NEAR)) == [None, "near"]


def test_a_robot_keeps_its_order_against_a_rival_that_is_only_a_little_nearer():
    fleet = {0: at("rack_1_1", delay=10), 1: at("rack_1_1")}
    assert choices(fleet, demands(NEAR)) == [None, "near"]
    assert choices(fleet | {0: fleet[0]._replace(target=tag("near"))}, demands(NEAR)) == ["near", None]


def test_an_order_for_a_dock_with_a_queue_is_put_off():
    orders = demands(Order("one", "rack_2_1", "dock_1"), Order("two", "rack_2_1", "dock_2"))

    def first_with_a_queue_at(dock):
        queue = {robot: at(dock, delay=3000, is_busy=True) for robot in range(1, 7)}
        return choices({0: at("rack_2_2")} | queue, orders)[0]

    assert [first_with_a_queue_at(dock) for dock in ("dock_1", "dock_2")] == ["two", "one"]


@pytest.mark.parametrize(
    ("terms", "nearer"),
    [
        ({"weight": 501}, {"abilities": USUAL._replace(payload=500)}),
        ({"needs": ("fork",)}, {}),
        ({}, {"abilities": USUAL._replace(speed=100)}),
        ({}, {"endurance": travel_on(ROADMAP).work(ROADMAP.stations["rack_1_2"], ROADMAP.stations["rack_1_3"])}),
    ],
)
def test_the_nearer_robot_leaves_an_order_that_does_not_suit_it(terms, nearer):
    fleet = {0: at("rack_1_1", **nearer), 1: at("dock_5", abilities=USUAL._replace(capabilities=("fork",)))}
    assert choices(fleet, demands(NEAR._replace(**terms))) == [None, "near"]


def test_an_order_that_suits_nobody_holds_up_no_other():
    orders = NEAR._replace(needs=("wings",)), Order("lost", "moon", "dock_1"), FAR
    assert choices({0: at("rack_1_1")}, demands(*orders)) == ["far"]


def test_an_order_that_a_better_placed_robot_leaves_alone_is_taken_over():
    fleet, second_best = {0: at("dock_5"), 1: at("rack_1_1")}, dispatcher(0)
    chosen = [second_best.choose(fleet, demands(NEAR), is_round=True) for _ in range(NO_SHOW_ROUNDS + 3)]
    assert [bool(entry) for entry in chosen] == [False] * NO_SHOW_ROUNDS + [True] * 3
