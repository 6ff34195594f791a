"""The shared vocabulary: geometry, maps, the site, the vehicle and the ports."""
