"""The board: one peer's copy of the commands that stand, and what it knows of who else holds them.

A robot's status carries a digest of its board. That acknowledges every command on it at once, and shows a neighbour
that one of the two has missed something.
"""

import zlib
from collections.abc import Callable, Mapping
from random import Random

from agv_comms.mesh import Mesh
from agv_comms.records import Record, Records, Shelf
from agv_comms.store import Store
from agv_comms.wire import WireError, pack, unpack
from agv_core.errors import InputError
from agv_core.order import MAX_NAME_BYTES
from agv_swarm.commands.command import ALARM, MODE, Command, Verb, key_of
from agv_swarm.fleet import Member

SHELF = Shelf("command/", news=32, repairs=33, summaries=34)
NAME = "name/"  # starts the key of a record that says which robot has an id
DIGESTS_KEPT = 1000
SETTLING = 1.0  # s after a change in which digests may differ only because it is still on its way


class Board:
    def __init__(self, mesh: Mesh, store: Store, fleet: Mapping[int, Member]) -> None:
        self.standing: dict[str, Command] = {}
        self.retired: set[int] = set()  # the ids of those robots
        self.digest = 0
        self.changes = 0
        self.on_change: Callable[[Command], None] = lambda command: None
        self._mesh = mesh
        self._fleet = fleet
        self._names: dict[int, str] = {}
        self._checksums: dict[str, int] = {}
        self._posted: dict[str, int] = {}  # the change that brought each command
        self._digests: dict[int, int] = {}  # the change after which the board had each
        self._caught_up: dict[int, int] = {}  # the latest change that each robot is known to hold
        self._reviewed = 0, 0
        self._now = self._changed_at = 0.0
        self._records = Records(mesh, store, Random(mesh.identity.id), self._adopt, SHELF)

    def give(self, command: Command) -> Command:
        """Serials keep up with the clock, so that a console that has missed a command can still overrule it."""
        for name in (*command.subject, command.author):
            if len(name.encode()) > MAX_NAME_BYTES:
                raise InputError(f"{name[:40]!r}... is longer than the {MAX_NAME_BYTES} bytes that a command can name")
        latest = max((other.serial for other in self.standing.values()), default=0)
        command = command._replace(serial=max(latest + 1, command.given_at))
        self._records.publish(command.record())
        return command

    def refuse(self, command: Command, reason: str) -> None:
        self._records.publish(command._replace(refusal=reason).record())

    def mode_command(self, robot: str) -> Command | None:
        """The later of its own and the whole fleet's, but a robot that was retired by name returns only by name."""
        own, general = (self.standing.get(key_of(MODE, subject)) for subject in ((robot,), ()))
        if own and general and self.is_in_service(robot):
            return max(own, general, key=lambda command: command.serial)
        return own or general

    def mode(self, robot: str) -> Verb:
        command = self.mode_command(robot)
        return command.verb if command else Verb.RESUME

    def is_in_service(self, robot: str) -> bool:
        """False for one that was retired by name, from which no acknowledgement is to be expected."""
        command = self.standing.get(key_of(MODE, (robot,)))
        return command is None or command.verb is not Verb.RETIRE

    @property
    def is_alarm_raised(self) -> bool:
        command = self.standing.get(key_of(ALARM))
        return command is not None and command.verb is Verb.RAISE_ALARM

    @property
    def closed_lanes(self) -> frozenset[tuple[str, ...]]:
        return frozenset(command.subject for command in self.standing.values() if command.verb is Verb.CLOSE_LANE)

    def is_acknowledged(self, command: Command, robot: int) -> bool:
        """Whether the robot has said that it has this standing command on disk."""
        return self._caught_up.get(robot, 0) >= self._posted[command.key]

    def hear_digest(self, now: float, robot: int, digest: int) -> None:
        if digest in self._digests:
            self._caught_up[robot] = max(self._caught_up.get(robot, 0), self._digests[digest])
        if digest != self.digest and now - self._changed_at > SETTLING and robot in self._mesh.neighbours.table:
            self._records.disagree(now, robot)

    def step(self, now: float) -> None:
        self._now = now
        if self.changes and self._reviewed != (self.changes, len(self._fleet)):
            self._find_retired()
            self._reviewed = self.changes, len(self._fleet)
        self._records.step(now)

    def _find_retired(self) -> None:
        """Traffic knows a silent robot by its id alone, so whoever knows the name that goes with it tells all."""
        for robot, (status, _) in self._fleet.items():
            if robot not in self._names and self.mode(status.name) is Verb.RETIRE:
                self._records.publish(Record(f"{NAME}{robot}", 0, pack(status.name)))
        self.retired = {robot for robot, name in self._names.items() if self.mode(name) is Verb.RETIRE}

    def _adopt(self, record: Record) -> None:
        if not record.key.startswith(NAME):
            command = self.standing[record.key] = Command.of(record)
            self._count(record)
            self._posted[record.key] = self.changes
            self.on_change(command)
        elif (robot := record.key.removeprefix(NAME)).isdecimal():
            self._names[int(robot)] = unpack(str, record.body)
            self._count(record)
        else:
            raise WireError("not a robot's id")

    def _count(self, record: Record) -> None:
        replaced, self._checksums[record.key] = self._checksums.get(record.key, 0), zlib.crc32(pack(record))
        self.digest = (self.digest - replaced + self._checksums[record.key]) % 2**32
        self.changes, self._changed_at = self.changes + 1, self._now
        self._digests[self.digest] = self.changes
        if len(self._digests) > DIGESTS_KEPT:
            del self._digests[next(iter(self._digests))]
