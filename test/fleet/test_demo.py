import re
import signal
import subprocess
import sys
from functools import partial

from support.console import Client, until


def test_the_demo_delivers_its_own_orders_and_a_client_s_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "agv_fleet", "demo", "--port", "0", "--robots", "3", "--speed", "20"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as demo:
        try:
            api = Client(re.search(r"http://127\.0\.0\.1:\d+/", demo.stdout.readline())[0])
            pickup, dropoff = [it["name"] for it in api.get("/api/stations") if it["kind"] == "load"][:2]
            assert api.give("mine", pickup, dropoff, priority=9).status == 201
            until(lambda: api.state("mine") == api.state("order_001") == "delivered")
            assert [robot["name"] for robot in api.get("/api/robots")] == ["agv_1", "agv_2", "agv_3"]
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
