"""Presence sensors and call buttons, among real robots."""

from random import Random

import pytest

from agv_comms.frames import Frame, Message, seal
from agv_comms.keyring import Keys
from agv_comms.wire import pack
from agv_core.geometry import Pose
from agv_core.order import Order
from agv_core.ports import Placement
from agv_sim.people import Person
from agv_sim.scenario import CallButton, Fault, PresenceSensor, RadioModel, Release, Sensing
from agv_sim.simulation import Simulation
from agv_swarm.sensing.button import Lamp
from agv_swarm.sensing.caution import CAUTIOUS
from agv_swarm.sensing.leaf import SAMPLE_TICKS
from agv_swarm.sensing.sensor import Sensor
from agv_swarm.topics import Topic

from support.sites import make_scenario, make_site

AISLE = make_site({"p": (-2, 0), "a": (0, 0), "b": (24, 0)}, ["pab"], loads="ab", parking="p", walls=[(5, 1, 11, 1.2)])
SENSOR = {"eye": PresenceSensor((12.0, 0.0), 2.5)}


def run(simulation, until, each_tick=lambda: None):
    while simulation.now < until:
        each_tick()
        simulation.step()


def speeds_along(simulation, robot="p", until=45.0):
    """The highest, in each metre of the aisle."""
    speeds = [0.0] * 25

    def note():
        metre = max(int(simulation.floor.pose(robot).x), 0)
        speeds[metre] = max(speeds[metre], simulation.floor.twist(robot).speed)

    run(simulation, until, note)
    return speeds


def passing(person, **changes):
    simulation = Simulation(make_scenario(AISLE, "p", ["ab"], sensors=SENSOR, **changes), seed=1)
    simulation.floor.people = lambda: [person]
    return simulation


def test_a_robot_slows_down_only_where_a_sensor_sees_somebody():
    speeds = speeds_along(passing((12.0, 1.8)))
    assert max(speeds[10:14]) <= CAUTIOUS + 0.01
    assert min(speeds[4], speeds[19]) > 1.4


@pytest.mark.parametrize("person", [(12.0, 3.0), (10.4, 1.6)], ids=["too far", "behind a wall"])
def test_it_keeps_its_speed_where_the_sensor_says_that_all_is_clear(person):
    assert min(speeds_along(passing(person))[8:16]) > 1.4


def test_it_slows_down_at_a_sensor_that_does_not_answer():
    speeds = speeds_along(passing((12.0, 3.0), faults=(Fault(3.0, power_off=("eye",)),)))
    assert max(speeds[10:14]) <= CAUTIOUS + 0.01


def test_a_sensor_sleeps_but_for_a_robot_that_approaches():
    simulation, awake = passing((12.0, 3.0), radio=RadioModel()), []

    def note():
        is_near = bool(simulation.floor.twist("p").speed) and 0 < simulation.floor.pose("p").x < 23
        awake.append((is_near, simulation.devices.running["eye"].is_awake))

    simulation.step()
    run(simulation, 80, note)
    near, away = ([is_awake for is_near, is_awake in awake if is_near is wanted] for wanted in (True, False))
    assert 1 / SAMPLE_TICKS <= sum(away) / len(away) < sum(near) / len(near) < 0.2


def test_a_sleeping_radio_hears_nothing():
    sensor = Sensor("eye", bytes(32), {}, Random(1), (0.0, 0.0))
    heard, listening = [], []
    sensor.mesh.subscribe(99, int, lambda now, sender, tick: heard.append(tick))
    for tick in range(1, 100):
        sensor.step(tick / 10, detects=False)
        listening += [tick] * sensor.is_awake
        sensor.receive(tick / 10, seal(Frame(5, tick, (Message(99, pack(tick)),)), bytes(32)))
    assert heard == listening
    assert 0 < len(heard) < 12


def test_a_sensor_is_on_the_survey_but_is_no_witness_or_neighbour():
    simulation = passing((12.0, 1.8))
    run(simulation, 15)
    peer = simulation.machines["p"].peer
    assert peer.survey.posts(simulation.now)["eye"] == ("sensor", 12000, 0, 2500, "occupied")
    assert peer.orders.entries["0_ab"].witnesses == (peer.identity.id,)
    assert not peer.mesh.neighbours.table


TWO_LANES = make_site(
    {"p": (-2, 0), "a": (0, 0), "b": (24, 0), "q": (14, 3.4), "c": (24, 3.4)}, ["pabcq"], loads="ab", parking="pq"
)


def test_a_robot_tells_of_a_person_whom_it_sees_and_not_of_another_robot():
    scenario = make_scenario(TWO_LANES, "pq", ["ab"], sensing=Sensing.LIDAR, people=1)
    simulation, spots = Simulation(scenario, seed=1), []
    person = simulation.floor._crowds[0].people[0] = Person((-3.5, 5.0), [(-3.5, 5.0)] * 500)
    simulation.step()
    simulation.machines["p"].peer.mesh.subscribe(
        Topic.PEOPLE, tuple[tuple[int, ...], ...], lambda *m: spots.extend(m[2])
    )
    seen = []
    run(simulation, 36, lambda: seen.extend(simulation.machines["q"].navigator.status().movers))
    assert seen
    assert not spots
    x, _ = simulation.floor.pose("q").point
    person.position, person.route = (x - 1.5, 4.9), [(x + 1.0, 4.9)]
    run(simulation, 37.5)
    assert spots
    assert all(abs(y - 4900) < 600 for _, y in spots)


def test_a_robot_slows_down_for_a_person_whom_only_another_sees():
    simulation = Simulation(make_scenario(TWO_LANES, "pq", ["ab"]), seed=1)
    simulation.step()
    witness = simulation.machines["q"].navigator
    status = witness.status
    witness.status = lambda: status()._replace(movers=((12.0, 1.6),))
    speeds = speeds_along(simulation, until=35.0)
    assert max(speeds[11:13]) <= CAUTIOUS + 0.01 < 1.4 < speeds[5]


def calling(at, presses, orders=(), **changes):
    buttons = {"bell": CallButton(at, Order("bell", "b", "a", priority=3), presses)}
    return Simulation(make_scenario(AISLE, "p", orders, buttons=buttons, **changes), seed=1)


def test_a_button_raises_one_order_for_each_load_however_often_it_is_pressed():
    simulation = calling((24.0, 1.0), (5.0, 6.0, 15.0, 45.0))
    run(simulation, 15)
    assert simulation.devices.running["bell"].lamp is Lamp.ACCEPTED
    report = simulation.run()
    assert (report.orders, report.delivered) == (2, 2)
    assert simulation.devices.running["bell"].lamp is Lamp.OFF
    assert {entry.order.priority for entry in simulation.machines["p"].peer.orders.entries.values()} == {3}


def test_a_call_from_out_of_reach_outlives_a_power_cut_and_is_carried_by_a_robot_that_passes():
    radio, cut = RadioModel(range=8.0, loss=0.2), Fault(3.0, 2.0, power_off=("bell",))
    simulation = calling((24.0, 1.0), (2.0,), radio=radio, faults=(cut,), relays={"near": (-2, 1), "far": (24, -1)})
    run(simulation, 20)
    assert simulation.devices.running["bell"].lamp is Lamp.CALLED
    assert not any(machine.peer.orders.entries for machine in simulation.machines.values())
    simulation.loads.place(order := Order("errand", "a", "b"))
    simulation.scorer.release(Release(simulation.now, order))
    run(simulation, 25, lambda: simulation.machines["p"].peer.submit(simulation.now, order))
    assert simulation.run().delivered == 2
    assert "errand" in simulation.machines["far"].peer.orders.entries


def test_a_robot_that_was_off_during_a_change_of_key_stands_until_it_has_the_new_one():
    cut = Fault(16.0, 3.0, power_off=("p",))
    simulation = Simulation(make_scenario(AISLE, "p", ["ab"], relays={"relay": (5, 1)}, faults=(cut,)), seed=1)
    run(simulation, 17)
    keyring = simulation.machines["relay"].peer.mesh.keys
    keyring.install(keys := Keys(keyring.current, b"n" * 32).changed_over())
    run(simulation, 19.1)
    stood = simulation.floor.pose("p")
    run(simulation, 30)
    assert simulation.floor.pose("p") == pytest.approx(stood, abs=0.01)
    assert "changed its key" in simulation.machines["p"].peer.status.trouble
    simulation.machines["p"].peer.mesh.keys.install(keys)
    assert simulation.run().delivered == 1


def test_a_pose_that_an_operator_gives_reaches_the_drive():
    simulation = Simulation(make_scenario(AISLE, "p", [], sensing=Sensing.LIDAR), seed=1)
    run(simulation, 1)
    simulation.floor.carry("p", pose := Pose(8.0, 0.0, 0.0))
    machine = simulation.machines["p"]
    machine._place(Placement(1, pose))
    run(simulation, 2)
    assert machine.navigator.status().pose == pytest.approx(pose, abs=0.1)
