import pytest

from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_swarm.orders.carrier import Carrier
from agv_swarm.orders.entry import Resolution, Stage

from support.network import Network

ORDER = Order("o1", "rack", "dock")
PICK, DROP = Transfer(Action.PICK, "o1", "rack"), Transfer(Action.DROP, "o1", "dock")
EMPTY, LOADED = HandlerStatus(loaded=False), HandlerStatus(loaded=True)
# What the handler says at each step of a job that goes well, with the robot always where it should be.
GOES_WELL = [EMPTY, EMPTY, HandlerStatus(True, PICK), HandlerStatus(True, PICK), HandlerStatus(False, DROP)]
AWARDED, LIFTING, CARRYING, LOWERING, DONE = range(1, 6)


class Robot:
    def __init__(self, steps):
        self.network = Network("a")
        self.network.accept("a", ORDER)
        self.network["a"].orders.bid(self.entry)
        self.network.run(1)
        self.restart()
        for handler in GOES_WELL[:steps]:
            self.step(handler)

    @property
    def entry(self):
        return self.network["a"].orders.entries[ORDER.id]

    def restart(self):
        self.network.start("a")
        peer = self.network["a"]
        self.carrier = Carrier(peer.identity.id, peer.orders, peer.store)

    def step(self, handler, is_at_station=True):
        self.carrier.step(handler, is_at_station and self.carrier.station is not None)
        self.network.tick()


def test_a_job_is_one_pick_and_one_drop():
    assert [Robot(steps).carrier.transfer for steps in range(1, 6)] == [None, PICK, None, DROP, None]
    assert Robot(DONE).entry.stage is Stage.DELIVERED


@pytest.mark.parametrize(
    ("steps", "sensor", "stage", "goes_to"),
    [
        (AWARDED, EMPTY, Stage.AWARDED, "rack"),
        (AWARDED, LOADED, Stage.AWARDED, None),
        (LIFTING, EMPTY, Stage.ATTENTION, None),
        (LIFTING, LOADED, Stage.CARRIED, "dock"),
        (CARRYING, EMPTY, Stage.ATTENTION, None),
        (CARRYING, LOADED, Stage.CARRIED, "dock"),
        (LOWERING, EMPTY, Stage.DELIVERED, None),
        (LOWERING, LOADED, Stage.CARRIED, "dock"),
    ],
)
def test_after_a_restart_it_carries_on_only_if_its_record_and_its_sensor_agree(steps, sensor, stage, goes_to):
    robot = Robot(steps)
    robot.restart()
    for _ in range(2):
        robot.step(sensor, is_at_station=False)
    assert (robot.entry.stage, robot.carrier.station, robot.carrier.transfer) == (stage, goes_to, None)


@pytest.mark.parametrize(
    ("steps", "handler", "note"),
    [(LIFTING, HandlerStatus(False, PICK), "lifted"), (LOWERING, HandlerStatus(True, DROP), "put down")],
)
def test_a_transfer_that_fails_is_not_tried_again(steps, handler, note):
    robot = Robot(steps)
    for _ in range(3):
        robot.step(handler)
    assert (robot.entry.stage, robot.carrier.transfer) == (Stage.ATTENTION, None)
    assert note in robot.entry.note


def test_a_pick_that_an_operator_has_tried_again_is_not_taken_for_the_one_that_failed():
    robot, failed = Robot(LIFTING), HandlerStatus(False, PICK)
    robot.step(failed)
    book = robot.network["a"].orders
    book.resolve(ORDER.id, Resolution.AGAIN)
    book.bid(robot.entry)
    for _ in range(10):
        robot.step(failed)
    assert (robot.entry.stage, robot.carrier.transfer) == (Stage.AWARDED, PICK._replace(attempt=1))
