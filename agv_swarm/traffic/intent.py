"""What a robot tells the others about its use of the lanes."""

from typing import NamedTuple

# With these limits, a beacon fits one frame.
MAX_HOLDS = 20
MAX_ROUTE = 72
MAX_PUSHERS = 12
MAX_AWAITED = 4

# Ages of robots with no work. A working robot's is the Lamport time at which its trip began, which is far less.
PARKING = 2**40
RESTING = PARKING + 1


class Priority(NamedTuple):
    """The least goes first. No two robots ever have the same, or both could be granted one move."""

    age: int
    owner: int  # the robot whose age it is
    pushes: int = 0  # minus the number of pushes that passed it on, so that the pushed go before their pushers
    heir: int = 0  # the robot that it was last passed to

    def passed_to(self, robot: int) -> "Priority":
        return self._replace(pushes=self.pushes - 1, heir=robot)


class Intent(NamedTuple):
    roadmap: int  # its digest: places mean nothing on another
    priority: Priority
    holds: tuple[int, ...]  # the moves that it has been granted and not yet finished, or the stop that it stands at
    frontier: int  # the stop where those end
    route: tuple[int, ...] = ()  # its plan from there on
    asks: int = 0  # how many moves of the route it wants now
    waits_for: tuple[int, ...] = ()  # the robots in its way
    pushers: tuple[int, ...] = ()  # the robots that its priority came through, the owner first
    unanswered: tuple[int, ...] = ()  # `short_id` of each peer whose echo it lacks
    look_ahead: int = 0  # whole metres, rounded up, for which it asks
    is_paused: bool = False  # by an operator, so it makes room for nobody
