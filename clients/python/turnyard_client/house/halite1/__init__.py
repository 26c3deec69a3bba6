"""House bots for Halite I."""
