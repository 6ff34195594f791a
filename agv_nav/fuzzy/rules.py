"""The fuzzy sets and rules, as data."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

from agv_core.errors import unknown

Shape = tuple[tuple[float, float], ...]  # corners of a membership function, as (value, degree); level beyond its ends

RANGE = 3.0  # m; anything further is as good as nothing


class Rule(NamedTuple):
    left: str
    front: str
    right: str
    speed: str
    left_wheel: str
    right_wheel: str


@dataclass(frozen=True, eq=False)
class RuleBase:
    distances: Mapping[str, Shape]  # m from the body
    speeds: Mapping[str, Shape]  # as a share of the vehicle's top speed
    accelerations: Mapping[str, Shape]  # as a share of the vehicle's acceleration, or of its braking
    rules: tuple[Rule, ...]

    def __post_init__(self) -> None:
        if not all(self.columns):
            raise ValueError("distances, speeds and accelerations each need a set or more")
        for name, shape in (*self.distances.items(), *self.speeds.items(), *self.accelerations.items()):
            if (
                len(shape) < 2
                or any(a[0] >= b[0] for a, b in pairwise(shape))
                or any(not 0 <= d <= 1 for _, d in shape)
            ):
                raise ValueError(f"set {name} needs two corners or more, with rising values and degrees from 0 to 1")
        for rule in self.rules:
            for name, sets in zip(rule, self.columns, strict=True):
                if name not in sets:
                    raise ValueError(f"rule '{' '.join(rule)}': {unknown('set', name, sets)}")
        if missing := set(product(*self.columns[:4])) - {rule[:4] for rule in self.rules}:
            raise ValueError(f"no rule for {' '.join(min(missing))}")

    @property
    def columns(self) -> tuple[Mapping[str, Shape], ...]:
        """The sets that each of a rule's fields chooses from."""
        return self.distances, self.distances, self.distances, self.speeds, self.accelerations, self.accelerations


def parse_rules(table: str) -> tuple[Rule, ...]:
    """A rule a line, in the order of `Rule`'s fields. `#` starts a comment."""
    rows = [words for line in table.splitlines() if (words := line.partition("#")[0].split())]
    for words in rows:
        if len(words) != len(Rule._fields):
            raise ValueError(f"rule '{' '.join(words)}': expected {', '.join(Rule._fields)}")
    return tuple(Rule(*words) for words in rows)


# A fast robot brakes and turns hard for what is in front. A slow one presses on, and lets what is beside it be, so it
# threads gaps. Rules are written for something in front that is nearer on the left; the other case is mirrored.
DEFAULT = RuleBase(
    distances={
        "NEAR": ((0.1, 1), (2.0, 0)),
        "FAR": ((0.1, 0), (2.0, 1)),
    },
    speeds={
        "SLOW": ((0, 1), (0.5, 0)),
        "MIDDLE": ((0, 0), (0.5, 1), (1, 0)),
        "FAST": ((0.5, 0), (1, 1)),
    },
    accelerations={
        "DECELERATE": ((-1.5, 0), (-1, 1), (-0.5, 0)),
        "EASE": ((-1, 0), (-0.5, 1), (0, 0)),
        "HOLD": ((-0.5, 0), (0, 1), (0.5, 0)),
        "NUDGE": ((0, 0), (0.5, 1), (1, 0)),
        "ACCELERATE": ((0.5, 0), (1, 1), (1.5, 0)),
    },
    rules=parse_rules("""
        # left  front  right  speed     left wheel  right wheel
          FAR   FAR    FAR    SLOW      ACCELERATE  ACCELERATE
          FAR   FAR    FAR    MIDDLE    ACCELERATE  ACCELERATE
          FAR   FAR    FAR    FAST      ACCELERATE  ACCELERATE

          NEAR  FAR    FAR    SLOW      NUDGE       NUDGE
          NEAR  FAR    FAR    MIDDLE    ACCELERATE  HOLD
          NEAR  FAR    FAR    FAST      NUDGE       HOLD

          FAR   FAR    NEAR   SLOW      NUDGE       NUDGE
          FAR   FAR    NEAR   MIDDLE    HOLD        ACCELERATE
          FAR   FAR    NEAR   FAST      HOLD        NUDGE

          NEAR  FAR    NEAR   SLOW      ACCELERATE  ACCELERATE
          NEAR  FAR    NEAR   MIDDLE    ACCELERATE  ACCELERATE
          NEAR  FAR    NEAR   FAST      HOLD        HOLD

          FAR   NEAR   FAR    SLOW      NUDGE       HOLD
          FAR   NEAR   FAR    MIDDLE    NUDGE       HOLD
          FAR   NEAR   FAR    FAST      NUDGE       DECELERATE

          NEAR  NEAR   FAR    SLOW      ACCELERATE  DECELERATE
          NEAR  NEAR   FAR    MIDDLE    ACCELERATE  DECELERATE
          NEAR  NEAR   FAR    FAST      NUDGE       DECELERATE

          FAR   NEAR   NEAR   SLOW      DECELERATE  ACCELERATE
          FAR   NEAR   NEAR   MIDDLE    DECELERATE  ACCELERATE
          FAR   NEAR   NEAR   FAST      DECELERATE  NUDGE

          NEAR  NEAR   NEAR   SLOW      ACCELERATE  ACCELERATE
          NEAR  NEAR   NEAR   MIDDLE    ACCELERATE  NUDGE
          NEAR  NEAR   NEAR   FAST      HOLD        DECELERATE
    """),
)
