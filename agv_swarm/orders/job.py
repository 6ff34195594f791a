"""What a robot has on disk before it acts, so that after a restart it can be checked against the load sensor."""

from enum import IntEnum
from typing import NamedTuple

from agv_core.order import Order

KEY = "job"


class Phase(IntEnum):
    LIFTING = 0
    CARRYING = 1
    LOWERING = 2


class Job(NamedTuple):
    order: Order  # its dropoff is where the load is going, which a recall may change
    phase: Phase
    term: int  # in which it was awarded
    is_recalled: bool = False
    attempt: int = 0  # of its transfers
