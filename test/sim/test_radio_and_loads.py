from random import Random

import pytest

from agv_core.order import Order
from agv_core.ports import Action, HandlerStatus, Transfer
from agv_sim.loads import Loads
from agv_sim.radio import Radio
from agv_sim.scenario import RadioModel

from support.sites import make_site

POSITIONS = {"a": (0, 0), "b": (9, 0), "c": (0, 9), "far": (11, 0)}
SITE = make_site({"a": (0, 0), "b": (5, 0)}, ["ab"], loads="ab")
PICK = Transfer(Action.PICK, "o1", "a")


def test_a_frame_reaches_those_in_range_on_its_side_of_a_split_after_the_delay():
    radio = Radio(RadioModel(range=10, delay=0.3), Random(0))
    radio.broadcast(0.0, {"a": [b"1"]}, POSITIONS)
    radio.partitions = [{"a", "c"}]
    radio.broadcast(0.1, {"a": [b"2"]}, POSITIONS)
    assert [list(radio.arrivals(now)) for now in (0.2, 0.3, 0.4)] == [[], [(["b", "c"], b"1")], [(["c"], b"2")]]


def test_each_receiver_loses_frames_on_its_own():
    radio = Radio(RadioModel(range=10, loss=0.3), Random(0))
    radio.broadcast(0.0, {"a": [b""] * 4000}, POSITIONS)
    heard_by_both = sum(receivers == ["b", "c"] for receivers, _ in radio.arrivals(0.0))
    assert heard_by_both / 4000 == pytest.approx(0.7**2, abs=0.03)


def lift(loads, robot, position=(0, 0), until=4.0):
    for now in (0.0, until):
        loads.work(now, robot, position, PICK)
    return loads.status(robot)


def test_a_load_can_be_picked_once_at_its_station_and_it_takes_time():
    loads = Loads(SITE, dict.fromkeys(("early", "astray", "hasty", "first", "second"), 4.0))
    assert lift(loads, "early") == HandlerStatus(False, PICK)
    loads.place(Order("o1", "a", "b"))
    assert lift(loads, "astray", position=(1, 0)) == HandlerStatus(False, PICK)
    assert lift(loads, "hasty", until=3.9) == HandlerStatus(False, None)
    assert lift(loads, "first") == HandlerStatus(True, PICK)
    assert lift(loads, "second") == HandlerStatus(False, PICK)
    assert loads.handovers == [(4.0, Action.PICK, "o1", "first")]
