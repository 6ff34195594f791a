import io

import pytest

from agv_core.errors import InputError
from agv_fleet.console.api.call import Console
from agv_fleet.console.recording import Recording
from agv_fleet.console.replay import Replay
from agv_sim.simulation import Simulation
from agv_sim.trace import Trace

from support.console import RING, serving
from support.sites import make_scenario

SCENARIO = make_scenario(RING, "p", ["ad"])


@pytest.fixture(scope="module")
def run():
    simulation = Simulation(SCENARIO, trace=Trace(stream := io.StringIO()))
    simulation.run()
    return simulation, stream.getvalue()


def test_a_replay_shows_any_moment_and_takes_no_orders(run, tmp_path):
    simulation, trace = run
    (file := tmp_path / "trace.jsonl").write_text(trace + '{"type": "pos')  # as a run that was killed leaves it
    pick, drop = simulation.loads.handovers
    with serving(Console(Replay(SCENARIO, Recording(file)))) as api:

        def at(time):
            api.send("PATCH", "/api/replay", {"time": time, "speed": 0})
            (robot,) = api.get("/api/robots")
            return robot["state"], api.state("0_ad"), round(robot["pose"]["x"]), round(robot["pose"]["y"])

        assert at(drop.time) == ("idle", "delivered", 0, 6)
        assert api.get("/api/orders/0_ad")["history"][-1]["at"] == round(drop.time, 1)
        assert at(0) == ("fetching", "open", -2, 0)
        assert at(pick.time) == ("delivering", "carried", 0, 0)
        assert api.give("new", "a", "b").status == api.send("PUT", "/api/alarm", {"raised": True}).status == 409


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no poses"),
        ("id,pickup\n", "line 1: not a line of a trace"),
        ('{"type": "trace", "format": 1}\n{"type": "poses", "t": 0, "robots": {"p": [NaN, 0, 0]}}\n', "line 2"),
        ('{"type": "trace", "format": 2}\n', "newer release"),
    ],
)
def test_a_bad_trace_is_explained(tmp_path, text, cause):
    (file := tmp_path / "trace.jsonl").write_text(text)
    with pytest.raises(InputError, match=cause):
        Recording(file)
