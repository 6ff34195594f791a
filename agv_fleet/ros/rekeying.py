"""`agv key switch`: joins the mesh, says who has the next key, and makes the fleet change over."""

from dataclasses import dataclass
from random import Random
from typing import Annotated

from rclpy.node import Node

from agv_comms.frames import Reason
from agv_comms.rekeying import LISTEN_FOR, Rekeying
from agv_fleet.keys import read_keys, rewrite_keys
from agv_fleet.ros.parameters import SwarmParameters, declare
from agv_fleet.ros.radio import Radio
from agv_fleet.ros.runtime import every_real, finish, run
from agv_fleet.ros.visit import PERIOD, UNFINISHED, Visit


@dataclass(frozen=True)
class RekeyingParameters:
    listen: Annotated[float, "Seconds for which to find out who is there"] = LISTEN_FOR
    wait: Annotated[float, "Seconds after which to give up"] = 600.0
    force: Annotated[bool, "Leave behind the peers that lack the next key"] = False


class KeySwitch:
    def __init__(self, node: Node) -> None:
        mesh, parameters = declare(node, SwarmParameters), declare(node, RekeyingParameters)
        self._file = mesh.key_file
        self._rekeying = Rekeying(read_keys(self._file), Random(), parameters.listen, parameters.force)
        radio = Radio(mesh.domain_apart_from(node), mesh.mesh_on_network)
        self._visit = Visit(self._rekeying, radio, parameters.wait)
        every_real(node, PERIOD, self._step)

    def close(self) -> None:
        self._visit.close()
        if self._rekeying.has_changed_over:
            rewrite_keys(self._file, self._rekeying.mesh.keys.held)
            print(f"The old key is retired in {self._file}. Copy that to every peer, first to any that was off.")

    def _step(self) -> None:
        self._visit.step()
        if self._rekeying.is_done:
            finish()
        elif self._visit.is_overdue:
            print(self._why_unfinished())
            finish(UNFINISHED)

    def _why_unfinished(self) -> str:
        mesh = self._rekeying.mesh
        if self._rekeying.has_changed_over:
            return "Not every peer has confirmed the change. Each that has the new key follows once it hears another."
        if self._visit.said:
            return "Nothing was changed: not every peer has shown that it has the new key. Copy it, or use --force."
        if mesh.dropped[Reason.FORGED]:
            return "Nothing was changed: every peer in range has another key."
        return "Nothing was changed: no peer was heard. Check the mesh's domain, and that multicast gets through."


if __name__ == "__main__":
    run("rekeying", KeySwitch)
