"""Operations on a simulation or a replay, and not on the fleet in it."""

from typing import TYPE_CHECKING

from agv_fleet.console.api.call import Call
from agv_fleet.console.api.problems import ApiError, refusing_with
from agv_fleet.console.replay import Replay
from agv_fleet.console.views import Json

if TYPE_CHECKING:
    from agv_fleet.console.sandbox import Sandbox


async def get_simulation(call: Call) -> Json:
    return _sandbox(call).settings._asdict()


async def change_simulation(call: Call) -> Json:
    with refusing_with(422):
        _sandbox(call).change(**call.body)
    return await get_simulation(call)


async def get_replay(call: Call) -> Json:
    return _replay(call).view()


async def change_replay(call: Call) -> Json:
    _replay(call).play(**call.body)
    return await get_replay(call)


def _sandbox(call: Call) -> "Sandbox":
    if call.console.sandbox is None:
        raise ApiError(404, "this console does not show a simulation")
    return call.console.sandbox


def _replay(call: Call) -> Replay:
    if not isinstance(call.source, Replay):
        raise ApiError(404, "this console does not replay a trace")
    return call.source
