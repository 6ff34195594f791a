"""How far a robot has got with the latest published site, as it tells the fleet."""

from enum import IntEnum
from typing import NamedTuple


class Step(IntEnum):
    WAITING = 0  # it cannot go on, for now or for good
    READY = 1  # it has compiled the site, and works on as before
    SETTLED = 2  # it stands at a stop that both versions have
    RUNNING = 3


class Progress(NamedTuple):
    version: int
    digest: int  # of the blob, as two may have been published at once
    step: Step
    reason: str | None = None  # why it is waiting
