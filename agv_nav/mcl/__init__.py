"""Monte Carlo localisation on a known map."""

from agv_nav.mcl.filter import MonteCarlo
from agv_nav.mcl.settings import MonteCarloSettings

__all__ = ["MonteCarlo", "MonteCarloSettings"]
