"""What operators tell the fleet. A command is a record on every peer, so it needs no console to stay in force."""
