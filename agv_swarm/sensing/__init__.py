"""Fixed nodes that sleep (presence sensors and call buttons), and what robots do with their news."""
