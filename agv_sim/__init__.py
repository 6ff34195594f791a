"""A simulated floor, with its sensors, radio and faults, that drives the same cores as real robots."""
