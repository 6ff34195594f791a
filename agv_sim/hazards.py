"""Things that a scanner misses and that stop a robot's body."""

import math
from typing import NamedTuple

from agv_core.geometry import Pose
from agv_nav.footprint import gap_to_body

TOUCHING = 0.002  # m


class Hazard(NamedTuple):
    """A disc: by default a low pallet, which only the bumper finds."""

    x: float
    y: float
    radius: float
    echoes: bool = False  # sonar hears it, as it does glass
    trips_bumper: bool = True
    slippery: bool = False  # the wheels spin against it, rather than stall

    def gap(self, pose: Pose, half: tuple[float, float]) -> float:
        x, y, _ = pose.relative(Pose(self.x, self.y))
        return gap_to_body(x, y, *half) - self.radius

    def stop(self, before: Pose, after: Pose, half: tuple[float, float]) -> Pose | None:
        """Where a body that tried this move comes up against the hazard, if it does."""
        if self.gap(after, half) >= min(self.gap(before, half), 0.0):
            return None
        move = before.relative(after)
        corner_travel = math.hypot(move.x, move.y) + abs(move.yaw) * math.hypot(*half)
        share = 0.0
        while (gap := self.gap(pose := before.compose(Pose(*(share * part for part in move))), half)) > TOUCHING / 2:
            share += gap / corner_travel
        return pose
