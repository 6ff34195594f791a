"""The mesh: frames, neighbours, relay, replicated records and agreement. Knows nothing of robots."""
