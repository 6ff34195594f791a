import numpy as np
import pytest

from agv_core.errors import InputError
from agv_core.geometry import Pose
from agv_core.ports import Action, Course, DriveStatus, HandlerStatus, Transfer, Waypoint
from agv_fleet.plain import from_json, to_json


@pytest.mark.parametrize(
    "value",
    [
        Course(),
        Course(7, (Waypoint(0.1, -2.0, 1.5), Waypoint(np.float64(3), 4, 0.5, reverse=np.True_))),
        DriveStatus(Pose(1.0, 2.0, 0.3), -0.25, np.int64(4), blocked=True),
        HandlerStatus(False),
        HandlerStatus(True, Transfer(Action.PICK, "order é", "dock")),
    ],
)
def test_the_ports_come_back_as_they_went(value):
    assert from_json(type(value), to_json(value)) == value


def test_a_default_may_be_left_out():
    assert from_json(HandlerStatus, '{"loaded": true}') == HandlerStatus(True)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        (HandlerStatus, "loaded", "not JSON"),
        (HandlerStatus, "[" * 100_000, "not JSON"),
        (HandlerStatus, "[]", "expected an object"),
        (HandlerStatus, "{}", "missing key 'loaded'"),
        (HandlerStatus, '{"loaded": 1}', "loaded: expected true or false"),
        (HandlerStatus, '{"laoded": true}', "did you mean 'loaded'"),
        (Transfer, '{"action": "lift", "order": "a", "station": "b"}', "action: unknown value 'lift'"),
        (Course, '{"waypoints": [{"x": NaN, "y": 0, "speed": 1}]}', r"waypoints\[0\].x: expected a number"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_is_refused_with_the_place(kind, text, cause):
    with pytest.raises(InputError, match=cause):
        from_json(kind, text)
