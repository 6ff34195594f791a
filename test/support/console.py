"""A console in a thread of the test's own process, on loopback, over a small simulated fleet."""

import asyncio
import http.client
import json
import math
import time
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit

from agv_fleet.console.access import Access
from agv_fleet.console.sandbox import Settings
from agv_fleet.console.server import serve
from agv_fleet.demo import Demo
from agv_sim.scenario import RadioModel
from agv_swarm.warmup import compile_kernels

from support.sites import make_scenario, make_site

PATIENCE = 120  # s
FAST, SLOW = 40, 0.2  # times real time
NODES = {"a": (0, 0), "m": (10, 0), "b": (20, 0), "c": (20, 6), "d": (0, 6), "p": (-2, 0), "q": (-2, 6)}
RING = make_site(NODES, ["ambcda", "ap", "dq"], loads="abcd", parking="pq")


class Reply(NamedTuple):
    status: int
    body: object
    headers: object


class Client:
    def __init__(self, address):
        self.address = address

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)

    def send(self, method, path, body=None, **headers):
        """A body of bytes goes as it is. Underscores in a header's name stand for hyphens."""
        headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): it for name, it in headers.items()}
        connection = self.connect()
        try:
            connection.request(method, path, body if body is None or type(body) is bytes else json.dumps(body), headers)
            response = connection.getresponse()
            data = response.read()
        finally:
            connection.close()
        is_json = "json" in response.headers.get("Content-Type", "")
        return Reply(response.status, json.loads(data) if is_json else data, response.headers)

    def get(self, path):
        reply = self.send("GET", path)
        assert reply.status == 200, reply.body
        return reply.body

    def give(self, name, pickup, dropoff, **terms):
        return self.send("POST", "/api/orders", {"id": name, "pickup": pickup, "dropoff": dropoff, **terms})

    def state(self, order):
        return self.get(f"/api/orders/{order}")["state"]


class World(Demo):
    """It can slow down at an exact moment, so that no test depends on how quickly its client acts."""

    slow_down_when = None

    def step(self):
        super().step()
        if self.slow_down_when and self.slow_down_when():
            self.slow_down_when = None
            self.sandbox.change(speed=SLOW)

    @property
    def is_slow(self):
        return self.sandbox.settings.speed == SLOW

    def hurry(self):
        self.sandbox.settings = self.sandbox.settings._replace(speed=FAST)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return result


@contextmanager
def serving(console, run=None, **access):
    started, loop = Future(), asyncio.new_event_loop()

    async def main():
        async with serve(console, Access(**access)) as address:
            started.set_result(address)
            await (run() if run else asyncio.Event().wait())

    def spin():
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(task)
        loop.close()

    task = loop.create_task(main())
    (thread := Thread(target=spin)).start()
    try:
        yield Client(started.result(PATIENCE))
    finally:
        if thread.is_alive():
            loop.call_soon_threadsafe(task.cancel)
        thread.join()
        assert task.cancelled(), task.exception()


@contextmanager
def running_fleet(scenario=None, **access):
    """Yields a client, and the world behind its console."""
    scenario = scenario or make_scenario(RING, "pq", [], radio=RadioModel(math.inf, 0.05, 0.02))
    compile_kernels(scenario.roadmap)
    world = World(scenario, Settings(FAST, random_orders=False))
    while world.simulation.now < 5:
        world.step()
    with serving(world.console, world.run, **access) as client:
        yield client, world
