"""One command, as every peer stores it."""

import json
from enum import IntEnum
from typing import NamedTuple

from agv_comms.records import Record
from agv_comms.wire import WireError, pack, unpack
from agv_core.geometry import Pose
from agv_core.order import MAX_NAME_BYTES

MAX_SERIAL = 2**60


class Verb(IntEnum):
    PAUSE = 0
    DRAIN = 1
    RESUME = 2
    RETIRE = 3
    SET_POSE = 4
    CLOSE_LANE = 5
    REOPEN_LANE = 6
    RAISE_ALARM = 7
    CLEAR_ALARM = 8


class Matter(NamedTuple):
    """Of the commands on one matter and subject, only the latest stands."""

    name: str
    subject_lengths: tuple[int, ...]


MODE, POSE, LANE, ALARM = Matter("mode", (0, 1)), Matter("pose", (1,)), Matter("lane", (2,)), Matter("alarm", (0,))
MATTERS = {
    **dict.fromkeys((Verb.PAUSE, Verb.DRAIN, Verb.RESUME, Verb.RETIRE), MODE),
    Verb.SET_POSE: POSE,
    **dict.fromkeys((Verb.CLOSE_LANE, Verb.REOPEN_LANE), LANE),
    **dict.fromkeys((Verb.RAISE_ALARM, Verb.CLEAR_ALARM), ALARM),
}


class Sighting(NamedTuple):
    """Where an operator saw a robot. It is true only until that robot next moves or restarts."""

    robot: int
    beacon: int  # of the robot's latest status then
    x: int  # mm
    y: int  # mm
    yaw: int  # mrad

    @property
    def pose(self) -> Pose:
        return Pose(self.x / 1000, self.y / 1000, self.yaw / 1000)


class Command(NamedTuple):
    verb: Verb
    subject: tuple[str, ...] = ()  # a robot's name, the nodes of a lane in sorted order, or nothing for the whole fleet
    author: str = ""
    given_at: int = 0  # ms since 1970, by its console's clock
    sighting: Sighting | None = None
    serial: int = 0  # above that of every command that its console had heard of
    refusal: str | None = None  # why its robot did not carry it out

    @property
    def key(self) -> str:
        return key_of(MATTERS[self.verb], self.subject)

    def record(self) -> Record:
        return Record(self.key, 2 * self.serial + bool(self.refusal), pack(self))

    @classmethod
    def of(cls, record: Record) -> "Command":
        command = unpack(cls, record.body)
        is_sound = (
            len(command.subject) in MATTERS[command.verb].subject_lengths
            and all(len(name.encode()) <= MAX_NAME_BYTES for name in (*command.subject, command.author))
            and (command.sighting is not None) == (command.verb is Verb.SET_POSE)
            and 0 < command.serial < MAX_SERIAL
        )
        if not is_sound or command.record() != record:
            raise WireError("a command's record contradicts itself")
        return command


def key_of(matter: Matter, subject: tuple[str, ...] = ()) -> str:
    return json.dumps([matter.name, *subject], ensure_ascii=False)
