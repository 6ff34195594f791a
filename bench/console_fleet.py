"""Real `agv console` processes on a Fast DDS mesh on this host, with simulated robots whose frames join that mesh."""

import gc
import math
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from threading import Event, Thread
from unittest.mock import patch

from agv_fleet.database import Database
from agv_fleet.keys import read_key
from agv_fleet.processes import runner
from agv_fleet.processes.process import ON_THIS_HOST
from agv_fleet.processes.simulation import write_files
from agv_fleet.ros.radio import Radio
from agv_sim.simulation import TICK, Simulation
from agv_swarm.warmup import compile_kernels


class Disk(dict):
    """A simulated robot's, with SQLite behind it."""

    def __init__(self, database):
        self._database, self._writes = database, {}

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        self._writes[key] = value

    def pop(self, key, default=None):
        self._writes[key] = None
        return super().pop(key, default)

    def commit(self):
        self._database.commit(self._writes)
        self._writes = {}


class Fleet:
    def __init__(self, stack, scenario, folder, domain):
        self.folder, self.speed, self.consoles = folder, 1.0, []
        self.files = write_files(scenario, folder)[1]
        self.simulation = Simulation(replace(scenario, duration=math.inf), key=read_key(self.files["key"]))
        self._stack, self._domain = stack, domain or stack.enter_context(runner.spare_domain())
        self._stopping = Event()
        compile_kernels(scenario.roadmap)

    def start_consoles(self, count):
        """Their addresses."""
        options = {"--vehicle": self.files["vehicle"], "--key": self.files["key"], "--mesh-domain": self._domain + 1}
        environment = os.environ | {"ROS_DOMAIN_ID": str(self._domain), "ROS_LOG_DIR": str(self.folder)}
        for number in range(count):
            words = [word for pair in (options | {"--store": self.folder / f"{number}.db"}).items() for word in pair]
            command = [
                sys.executable,
                "-m",
                "agv_fleet",
                "console",
                self.files["site"],
                "--this-host",
                "--port",
                0,
                *words,
            ]
            console = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, env=environment)
            self._stack.enter_context(console)
            self._stack.callback(console.kill)
            self.consoles.append(console)
        return [re.search(r"http://\S+/", console.stdout.readline())[0] for console in self.consoles]

    def start_robots(self):
        gc.freeze()  # as a robot's own node does
        (thread := Thread(target=self._run)).start()
        self._stack.callback(thread.join)
        self._stack.callback(self._stopping.set)

    def _run(self):
        simulation = self.simulation
        with ExitStack() as stack:
            link = stack.enter_context(closing(Radio(self._domain + 1, on_network=False)))
            for name in simulation.disks:
                simulation.disks[name] = Disk(stack.enter_context(closing(Database(self.folder / f"{name}.db"))))
            broadcast = simulation.radio.broadcast

            def send(now, frames, positions):
                for disk in simulation.disks.values():
                    disk.commit()
                broadcast(now, frames, positions)
                link.send(frame for sent in frames.values() for frame in sent)

            simulation.radio.broadcast, due = send, time.monotonic()
            while not self._stopping.wait(due - time.monotonic()):
                for frame in link.receive():
                    for machine in simulation.machines.values():
                        machine.peer.receive(simulation.now, frame)
                simulation.step()
                due = max(due + TICK / self.speed, time.monotonic())


@contextmanager
def fleet_on_this_host(scenario, folder, domain=None):
    with patch.dict(os.environ, ON_THIS_HOST), ExitStack() as stack:
        yield Fleet(stack, scenario, folder, domain)
