"""The vehicle's rectangle, for compiled code."""

import math

from agv_core.compiled import kernel


@kernel
def gap_to_body(x: float, y: float, half_length: float, half_width: float) -> float:
    """The distance from a point in the robot's frame to its body; 0 inside it."""
    along, across = max(abs(x) - half_length, 0.0), max(abs(y) - half_width, 0.0)
    return math.sqrt(along * along + across * across)


@kernel
def seen_from(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """An offset, in a frame that is turned by the angle with this cosine and sine."""
    return cos * x + sin * y, cos * y - sin * x
