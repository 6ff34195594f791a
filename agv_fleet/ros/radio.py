"""The radio: the one process of a robot that is on the network. It copies frames between /mesh and a socket.

It has to be a process, because Fast DDS reads its profile and lists the host's addresses once in a process's life.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import closing, suppress

import psutil

from agv_fleet.processes.process import PROFILE_VARIABLES
from agv_fleet.ros.mesh import BACKLOG, MeshTopic

MOST_BYTES = 2048  # more than any frame
POLL_PERIOD = 0.025  # s
ADDRESS_PERIOD = 2.0  # s
ON_THE_NETWORK = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


class Radio:
    """The peer's end. It never waits, whatever the network does."""

    def __init__(self, domain: int, on_network: bool) -> None:
        self._socket, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        unconfined = {name: value for name, value in os.environ.items() if name not in PROFILE_VARIABLES}
        environment = unconfined | ON_THE_NETWORK if on_network else os.environ
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(domain)], stdin=far_end.fileno(), env=environment
            )

    def receive(self) -> list[bytes]:
        return _take(self._socket)

    def send(self, frames: Iterable[bytes]) -> None:
        _give(self._socket, frames)

    def close(self) -> None:
        """What has been sent still goes out."""
        with closing(self._socket), suppress(subprocess.TimeoutExpired):
            self._socket.shutdown(socket.SHUT_WR)
            self._process.wait(2.0)


def _take(link: socket.socket) -> list[bytes]:
    frames: list[bytes] = []
    with suppress(BlockingIOError):
        while len(frames) < BACKLOG and (frame := link.recv(MOST_BYTES, socket.MSG_DONTWAIT)):
            frames.append(frame)
    return frames


def _give(link: socket.socket, frames: Iterable[bytes]) -> None:
    with suppress(BlockingIOError):  # a full queue loses frames, as a radio does
        for frame in frames:  # one of an impossible size stays so, for the peer to count; an empty one would hang up
            link.send(frame[:MOST_BYTES] or b"\0", socket.MSG_DONTWAIT)


def _addresses() -> set[str]:
    running = {name for name, link in psutil.net_if_stats().items() if link.isup}
    entries = (entry for name, entries in psutil.net_if_addrs().items() if name in running for entry in entries)
    return {entry.address for entry in entries if entry.family == socket.AF_INET}


def _relay(peer: socket.socket, mesh: MeshTopic, seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        if select.select([peer], [], [], POLL_PERIOD)[0]:
            if not (frames := _take(peer)):
                raise ConnectionResetError
            mesh.send(frames)
        _give(peer, mesh.receive())


def main(domain: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # it ends with its peer, which has last words to send
        signal.signal(number, signal.SIG_IGN)
    peer, known = socket.socket(fileno=sys.stdin.fileno()), _addresses()
    with suppress(ConnectionError):
        with closing(MeshTopic(domain)) as mesh:
            while _addresses() <= known:
                _relay(peer, mesh, ADDRESS_PERIOD)
        os.execv(sys.executable, sys.orig_argv)  # to hear on the new address


if __name__ == "__main__":
    main(int(sys.argv[1]))
