"""Run processes as `ros2 launch` would, where there is none: all stop when any one does."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from agv_core.errors import InputError
from agv_fleet.processes.process import Process

GRACE = 10.0  # s from SIGINT to SIGKILL
INTERRUPTED = 128 + signal.SIGINT
SPARE_DOMAINS = range(20, 70, 2)


def run(processes: Sequence[Process]) -> int:
    """The exit status of the first to end."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with started(processes) as children:
        try:
            first = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        except KeyboardInterrupt:
            return INTERRUPTED
        name, child = next((name, child) for name, child in children.items() if first and child.pid == first.si_pid)
        if child.wait() < 0:
            print(f"error: {name} died of {signal.Signals(-child.returncode).name}", file=sys.stderr)
        return abs(child.returncode)


@contextmanager
def started(processes: Sequence[Process]) -> Iterator[Mapping[str, subprocess.Popen[bytes]]]:
    children: dict[str, subprocess.Popen[bytes]] = {}
    try:
        for name, command, environment in processes:
            # Each leads a process group, because `gz` has children of its own.
            children[name] = subprocess.Popen(
                command, env={**os.environ, **environment}, stdin=subprocess.DEVNULL, process_group=0
            )
        yield children
    finally:
        _stop(list(children.values()))


@contextmanager
def spare_domain() -> Iterator[int]:
    """A ROS domain that, with the next, no other simulation on this host is using."""
    for domain in SPARE_DOMAINS:
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0agv_fleet/domain/{domain}")  # a name with no file, which ends with this process
            except OSError:
                continue
            yield domain
            return
    raise InputError(f"{len(SPARE_DOMAINS)} simulations are running on this host already")


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    try:
        _signal(children, signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            for child in children:
                child.wait(GRACE)
    finally:
        _signal(children, signal.SIGKILL)
        for child in children:
            child.wait()


def _signal(children: Sequence[subprocess.Popen[bytes]], number: signal.Signals) -> None:
    for child in children:
        if child.poll() is None:
            os.killpg(child.pid, number)
