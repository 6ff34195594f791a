"""Who serves which order next. Every robot runs the same ant colony, and they trade their best plans."""
