"""What can be set. The defaults serve logs and live robots alike."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class SlamSettings:
    particles: int = 30
    resolution: float = 0.05  # m a cell of the occupancy grid
    max_range: float = 30.0  # m; returns from further off are left out
    keyframe_distance: float = 0.5  # m of travel between steps of the filter
    keyframe_turn: float = 0.35  # rad, likewise
    evidence: float = 0.1  # log-likelihood of a point that fits. Far below 1, as neighbouring points err together.
    resample_below: float = 0.5  # the effective share of the particles
    max_shift: float = 0.01  # m a scan by which a correction may move the reported pose
    max_swing: float = 0.005  # rad, likewise

    def __post_init__(self) -> None:
        for field in fields(self):
            if not getattr(self, field.name) > 0:
                raise ValueError(f"{field.name} must be above 0, not {getattr(self, field.name)}")
        if self.resample_below > 1:
            raise ValueError(f"resample_below must be 1 at most, not {self.resample_below}")
