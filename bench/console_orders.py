"""Orders at a steady rate through one console, whether or not the earlier ones have been answered."""

import asyncio
import multiprocessing
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import psutil

from agv_fleet.database import Database
from agv_fleet.keys import read_key
from agv_sim.scenario import Sensing
from agv_sim.warehouse import generate_warehouse, order_stream
from agv_swarm.peer import Peer
from bench.console_fleet import fleet_on_this_host

SLOW_CLIENTS = 40
STALLED_READ = b"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAccept: text/event-stream\r\n\r\n"
STALLED_WRITE = (
    b"POST /api/orders HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
)


def measure(rate, seconds):
    scenario, accepted = generate_warehouse(robots=3, orders=0, sensing=Sensing.IDEAL), []
    orders = (release.order for release in order_stream(scenario.site, 1.0, Random(0)))
    spawning = multiprocessing.get_context("spawn")
    # In the working folder, since /tmp may be in memory.
    with TemporaryDirectory(dir=".") as folder, ProcessPoolExecutor(1, spawning) as client:
        with fleet_on_this_host(scenario, Path(folder).resolve()) as fleet:
            (address,) = fleet.start_consoles(1)
            fleet.start_robots()
            console = psutil.Process(fleet.consoles[0].pid)
            client.submit(_give_all, address, [next(orders) for _ in range(5)], 1).result()  # until all have met
            for slow in (0, SLOW_CLIENTS):
                batch = [next(orders) for _ in range(rate * seconds)]
                with ExitStack() as stack:
                    for number in range(slow):
                        stack.enter_context(_stall(address, (STALLED_READ, STALLED_WRITE)[number % 2]))
                    before, started = sum(console.cpu_times()[:2]), time.monotonic()
                    waits = client.submit(_give_all, address, batch, rate).result()
                    cpu, elapsed = sum(console.cpu_times()[:2]) - before, time.monotonic() - started
                accepted += waits
                median, worst = np.percentile(list(waits.values()), [50, 99]) * 1000
                print(
                    f"{slow} slow clients: {len(waits)} of {len(batch)} orders accepted in {elapsed:.1f} s; median"
                    f" {median:.0f} ms, 99th percentile {worst:.0f} ms;"
                    f" {1000 * cpu / len(batch):.2f} ms of the console's CPU each"
                )
        books = [_book(file, read_key(fleet.files["key"])) for file in Path(folder).glob("*.db")]
        copies = min(sum(book.stage_of(order) is not None for book in books) for order in accepted)
        print(f"After the console was killed, every accepted order was on at least {copies} of {len(books)} disks.")


def _give_all(address, orders, rate):
    """Seconds from when each accepted order was due to be sent."""

    async def give(session, order, due):
        await asyncio.sleep(due - time.monotonic())
        async with session.post(f"{address}api/orders", json=order._asdict()) as response:
            await response.read()
            return (order.id, time.monotonic() - due) if response.ok else None

    async def give_all():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            start = time.monotonic() + 0.1
            return await asyncio.gather(*(give(session, it, start + i / rate) for i, it in enumerate(orders)))

    return dict(filter(None, asyncio.run(give_all())))


def _stall(address, request):
    client, place = socket.socket(), urlsplit(address)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.connect((place.hostname, place.port))
    client.sendall(request)
    return client


def _book(file, key):
    with closing(Database(file)) as database:
        return Peer("reader", key, database.read(), Random()).orders
