"""One robot: SLAM, localisation, sensor fusion, avoidance and driving. Knows nothing of fleets."""
