"""What can be tuned in localisation. Spreads are standard deviations."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class MonteCarloSettings:
    min_particles: int = 200
    max_particles: int = 2000
    beams: int = 60  # that weigh the particles, and that are checked against the map
    matched_beams: int = 180  # that refine the estimate
    update_distance: float = 0.25  # m of travel between updates of the particles
    update_angle: float = 0.2  # rad
    start_spread: float = 0.15  # m round the pose given
    start_yaw_spread: float = 0.08  # rad
    travel_noise: float = 0.1  # m after one metre, as a random walk
    turn_noise: float = 0.1  # rad after one radian, or two metres
    lost_below: float = 0.35  # agreement of scan and map
    lost_after: float = 0.5  # s of poor agreement
    sudden_drop: float = 0.12  # in agreement from one scan to the next, which starts a search for a better place
    found_above: float = 0.8  # agreement

    def __post_init__(self) -> None:
        if min(astuple(self)) <= 0 or self.min_particles > self.max_particles:
            raise ValueError(f"out of range: {self}")
        if not self.lost_below < self.found_above < 1:
            raise ValueError("lost_below must be less than found_above, and that less than 1")
